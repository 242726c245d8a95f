package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.api.Binding;
import io.mysqlqueue.api.ExchangeDefinition;
import io.mysqlqueue.api.NotDeclaredException;
import io.mysqlqueue.api.Topology;
import io.mysqlqueue.internal.rules.Envelope;
import io.mysqlqueue.internal.rules.Router;
import io.mysqlqueue.internal.store.QueueRow;
import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.TopologySql;
import io.mysqlqueue.internal.store.Transactions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** This node's copy of the topology, and of the database's clock. Routing a message needs no query. */
final class Catalog {

    /** The topology at one version. */
    record Snapshot(long version, Topology topology, Map<String, QueueRow> queues, Router router) {

        static Snapshot of(
                long version, List<QueueRow> queues, List<ExchangeDefinition> exchanges, List<Binding> bindings) {
            Topology topology =
                    new Topology(queues.stream().map(QueueRow::toDefinition).toList(), exchanges, bindings);
            return new Snapshot(
                    version,
                    topology,
                    queues.stream().collect(Collectors.toUnmodifiableMap(QueueRow::name, queue -> queue)),
                    new Router(topology));
        }

        QueueRow queueOrUndeclared(String name) {
            QueueRow queue = queues.get(name);
            return queue != null ? queue : QueueRow.undeclared(name);
        }

        List<QueueRow> route(Envelope envelope, Map<String, @Nullable Object> headers) {
            return router.route(envelope.exchange(), envelope.routingKey(), headers).stream()
                    .map(this::queueOrUndeclared)
                    .toList();
        }
    }

    private final Transactions transactions;
    private final AtomicReference<Snapshot> current =
            new AtomicReference<>(Snapshot.of(-1, List.of(), List.of(), List.of()));
    private volatile long clockOffset;

    Catalog(Transactions transactions) {
        this.transactions = transactions;
    }

    Snapshot snapshot() {
        return requireNonNull(current.get());
    }

    @Nullable
    QueueRow queue(String name) {
        return snapshot().queues().get(name);
    }

    /** Returns a queue, asking the database before it gives up, since another node may just have declared it. */
    QueueRow require(String name) {
        QueueRow queue = queue(name);
        if (queue == null) {
            queue = refresh().queues().get(name);
        }
        if (queue == null) {
            throw NotDeclaredException.queue(name);
        }
        return queue;
    }

    /** Returns the database's time in epoch microseconds, erring early by a round trip. */
    long now() {
        return clockOffset + System.nanoTime() / 1000;
    }

    Snapshot refresh() {
        return transactions.read(this::refresh);
    }

    /** Brings the copy up to date on a connection that is already in hand. */
    Snapshot refresh(Sql sql) {
        Snapshot before = snapshot();
        if (sql.isJoined()) {
            // A caller's transaction may see an old topology.
            return before;
        }
        TopologySql.Pulse pulse = TopologySql.pulse(sql);
        clockOffset = pulse.now() - System.nanoTime() / 1000;
        transactions.setLimits(pulse.limits());
        if (pulse.version() == before.version()) {
            return snapshot();
        }
        Snapshot loaded = Snapshot.of(
                pulse.version(),
                TopologySql.queues(sql),
                TopologySql.exchanges(sql),
                TopologySql.bindings(sql).stream()
                        .map(TopologySql.BindingRow::binding)
                        .toList());
        // A failover can lower the version; a slower refresh beside this one must not.
        return requireNonNull(current.updateAndGet(
                held -> held.version() == before.version() || held.version() < loaded.version() ? loaded : held));
    }
}

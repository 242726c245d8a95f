package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.mysqlqueue.api.Binding;
import io.mysqlqueue.api.ExchangeDefinition;
import io.mysqlqueue.api.ExchangeType;
import io.mysqlqueue.api.NotDeclaredException;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.api.Topology;
import io.mysqlqueue.internal.rules.HeadersPattern;
import io.mysqlqueue.internal.rules.Texts;
import io.mysqlqueue.internal.store.LengthSql;
import io.mysqlqueue.internal.store.Position;
import io.mysqlqueue.internal.store.QueueRow;
import io.mysqlqueue.internal.store.SearchSql;
import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.TopologySql;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Changes the topology. Every change holds one lock, so nodes that declare at the same moment agree. */
public final class Declarations {
    private static final String DEFAULT_EXCHANGE = "default";

    private interface Change {
        /** Returns whether anything changed. */
        boolean apply(Sql sql, long version);
    }

    private final Core core;

    Declarations(Core core) {
        this.core = core;
    }

    /** Returns a queue as it stands now, or throws {@link NotDeclaredException}. */
    public QueueRow require(String queue) {
        return core.catalog().require(queue);
    }

    /** Answers from this node's copy of the topology, with no query. */
    public boolean isDeclared(String queue) {
        return core.catalog().queue(queue) != null;
    }

    /** Throws {@link NotDeclaredException} unless the exchange exists. */
    public void requireExchange(String exchange) {
        if (!core.catalog().snapshot().router().hasExchange(exchange)
                && !core.catalog().refresh().router().hasExchange(exchange)) {
            throw NotDeclaredException.exchange(exchange);
        }
    }

    /**
     * Declares a queue.
     *
     * @param arguments null to take the queue as it is, or to create an implicit one
     */
    public void declareQueue(String name, @Nullable QueueArguments arguments) {
        change(declaringQueue(name, arguments));
    }

    private static Change declaringQueue(String name, @Nullable QueueArguments arguments) {
        Texts.name("A queue's name", name);
        return (sql, version) -> {
            QueueRow present = TopologySql.queue(sql, name).orElse(null);
            if (present == null) {
                QueueRow implicit = QueueRow.undeclared(name);
                TopologySql.saveQueue(sql, arguments == null ? implicit : revised(implicit, arguments, version));
                LengthSql.create(sql, name);
                return true;
            }
            if (arguments != null && present.implicit()) {
                TopologySql.saveQueue(sql, revised(present, arguments, version));
                return true;
            }
            if (arguments != null && !arguments.equals(present.arguments())) {
                throw Conflicts.of(name, present.arguments(), arguments);
            }
            TopologySql.touchQueue(sql, name);
            return false;
        };
    }

    /**
     * Declares an exchange.
     *
     * @param type null, with no alternate, to take the exchange as it is or to create an implicit direct one
     */
    public void declareExchange(String name, @Nullable ExchangeType type, @Nullable String alternate) {
        change(declaringExchange(name, type, alternate));
    }

    private static Change declaringExchange(String name, @Nullable ExchangeType type, @Nullable String alternate) {
        refuseDefault(name, "declared");
        Texts.name("An exchange's name", name);
        ExchangeDefinition wanted = new ExchangeDefinition(
                name,
                requireNonNullElse(type, ExchangeType.DIRECT),
                alternate == null ? null : Texts.key("alternateExchange", alternate),
                type == null && alternate == null);
        return (sql, version) -> {
            ExchangeDefinition present = TopologySql.exchange(sql, name).orElse(null);
            if (present == null || (present.implicit() && !wanted.implicit())) {
                TopologySql.saveExchange(sql, wanted);
                return true;
            }
            if (!wanted.implicit() && !wanted.equals(present)) {
                throw Conflicts.of(present, wanted);
            }
            return false;
        };
    }

    public void bind(Binding binding) {
        change(adding(binding));
    }

    private static Change adding(Binding binding) {
        refuseDefault(binding.exchange(), "bound: it reaches every queue by name");
        Texts.key("A binding key", binding.routingKey());
        return (sql, version) -> {
            ExchangeDefinition exchange = TopologySql.exchange(sql, binding.exchange())
                    .orElseThrow(() -> NotDeclaredException.exchange(binding.exchange()));
            existing(sql, binding.queue());
            if (exchange.type() == ExchangeType.HEADERS || exchange.implicit()) {
                HeadersPattern.check(binding.arguments());
            }
            boolean added = equalTo(sql, binding).isEmpty();
            if (added) {
                TopologySql.insertBinding(sql, binding);
            }
            return added;
        };
    }

    /** Declares everything in one transaction. */
    void declareAll(Topology topology) {
        List<Change> changes = new ArrayList<>();
        topology.queues().forEach(queue -> changes.add(declaringQueue(queue.name(), queue.arguments())));
        topology.exchanges()
                .forEach(exchange ->
                        changes.add(declaringExchange(exchange.name(), exchange.type(), exchange.alternateExchange())));
        topology.bindings().forEach(binding -> changes.add(adding(binding)));
        change((sql, version) -> {
            boolean changed = false;
            for (Change next : changes) {
                changed |= next.apply(sql, version);
            }
            return changed;
        });
    }

    void unbind(Binding binding) {
        refuseDefault(binding.exchange(), "unbound: it reaches every queue by name");
        change((sql, version) -> {
            List<Long> ids = equalTo(sql, binding);
            ids.forEach(id -> TopologySql.deleteBinding(sql, id));
            return !ids.isEmpty();
        });
    }

    void updateQueue(String name, QueueArguments arguments) {
        change((sql, version) -> {
            TopologySql.saveQueue(sql, revised(existing(sql, name), arguments, version));
            return true;
        });
    }

    void updateExchange(String name, ExchangeType type, @Nullable String alternate) {
        refuseDefault(name, "changed");
        ExchangeDefinition wanted = new ExchangeDefinition(
                name, type, alternate == null ? null : Texts.key("alternateExchange", alternate), false);
        change((sql, version) -> {
            if (TopologySql.exchange(sql, name).isEmpty()) {
                throw NotDeclaredException.exchange(name);
            }
            if (type == ExchangeType.HEADERS) {
                TopologySql.bindings(sql).stream()
                        .map(TopologySql.BindingRow::binding)
                        .filter(binding -> binding.exchange().equals(name))
                        .forEach(binding -> HeadersPattern.check(binding.arguments()));
            }
            TopologySql.saveExchange(sql, wanted);
            return true;
        });
    }

    void setPaused(String name, boolean paused) {
        change((sql, version) -> {
            QueueRow queue = existing(sql, name);
            TopologySql.saveQueue(
                    sql, new QueueRow(name, queue.arguments(), queue.implicit(), paused, queue.revision()));
            return true;
        });
        core.signals().due(name, Position.HEAD);
    }

    /** Checks that a queue exists, and puts off its expiry. */
    void use(String name) {
        if (require(name).arguments().queueExpires() != null && !touch(name)) {
            core.catalog().refresh();
            throw NotDeclaredException.queue(name);
        }
    }

    boolean touch(String name) {
        return core.transactions().own(sql -> TopologySql.touchQueue(sql, name));
    }

    /**
     * Removes a queue and its bindings if a condition holds under the lock.
     *
     * @return the highest task id at that moment, since later tasks belong to a successor; empty if it stays
     */
    OptionalLong removeQueue(String name, Predicate<Sql> condition) {
        AtomicReference<OptionalLong> lastId = new AtomicReference<>();
        change((sql, version) -> {
            boolean remove = condition.test(sql);
            lastId.set(remove ? OptionalLong.of(SearchSql.lastId(sql)) : OptionalLong.empty());
            if (remove) {
                TopologySql.deleteQueue(sql, name);
            }
            return remove;
        });
        return requireNonNull(lastId.get());
    }

    /** Drops what is kept about a removed queue, once its tasks are gone. */
    void forgetQueue(String name) {
        change((sql, version) -> {
            LengthSql.drop(sql, name);
            return false;
        });
    }

    void deleteExchange(String name) {
        refuseDefault(name, "deleted");
        change((sql, version) -> {
            TopologySql.deleteExchange(sql, name);
            return true;
        });
    }

    private void change(Change change) {
        core.transactions().run(sql -> {
            long version = TopologySql.lockVersion(sql);
            if (change.apply(sql, version)) {
                TopologySql.setVersion(sql, version);
            }
        });
        core.catalog().refresh();
    }

    private static QueueRow existing(Sql sql, String name) {
        return TopologySql.queue(sql, name).orElseThrow(() -> NotDeclaredException.queue(name));
    }

    private static QueueRow revised(QueueRow queue, QueueArguments arguments, long version) {
        boolean needsFiling = queue.revision() > 0
                || arguments.messageTtl() != null
                || arguments.maxPriority() != null
                || arguments.maxLength() != null
                || arguments.maxLengthBytes() != null;
        return new QueueRow(queue.name(), arguments, false, queue.paused(), needsFiling ? version : 0);
    }

    private static List<Long> equalTo(Sql sql, Binding binding) {
        return TopologySql.bindingsLike(sql, binding).stream()
                .filter(row -> HeadersPattern.same(row.binding().arguments(), binding.arguments()))
                .map(TopologySql.BindingRow::id)
                .toList();
    }

    private static void refuseDefault(String exchange, String action) {
        if (exchange.isEmpty() || exchange.equals(DEFAULT_EXCHANGE)) {
            throw new IllegalArgumentException(
                    "The default exchange cannot be %s. Use an exchange with a name of its own.".formatted(action));
        }
    }
}

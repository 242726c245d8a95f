package io.mysqlqueue.internal.engine;

import io.mysqlqueue.api.NotDeclaredException;
import io.mysqlqueue.api.UnroutableException;
import io.mysqlqueue.internal.rules.Envelope;
import io.mysqlqueue.internal.rules.Texts;
import io.mysqlqueue.internal.store.Letter;
import io.mysqlqueue.internal.store.QueueRow;
import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.TaskInserts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;

/** Routes messages, and picks the cheapest way of storing them that keeps every promise. */
public final class Sender {
    private static final int LARGEST_SHARED = 64 * 1024;

    private final Core core;
    private final Admission admission;
    // Apart, so that a wait for one queue's lock does not hold up sends that need none.
    private final SharedSends free;
    private final SharedSends limited;

    Sender(Core core) {
        this.core = core;
        admission = new Admission(core);
        free = new SharedSends(sends -> storeInOwn(sends, false));
        limited = new SharedSends(sends -> storeInOwn(sends, false));
    }

    /** Sends one message. Outside a transaction, it is committed when this returns. */
    public Receipt send(Outgoing message) {
        Routed routed = route(message);
        // A dedupKey may have to wait for a caller's open transaction, which must not stall other senders.
        boolean shared = message.letter().dedupKey() == null
                && message.letter().size() <= LARGEST_SHARED
                && !routed.queues().isEmpty()
                && !core.transactions().canJoin();
        Admission.Verdict verdict = shared
                ? (routed.meetsLimit() ? limited : free).send(routed)
                : store(List.of(routed), false).get(0);
        return verdict.receipt();
    }

    /** Sends all of the messages or none. */
    public List<Receipt> sendAll(List<Outgoing> messages) {
        return store(messages.stream().map(this::route).toList(), true).stream()
                .map(Admission.Verdict::receipt)
                .toList();
    }

    private Routed route(Outgoing message) {
        TaskInserts.checkFits(message.letter(), core.transactions().limits());
        Envelope recorded = message.letter().envelope();
        Envelope envelope = recorded.readdressed(recorded.exchange(), message.routingKey());
        Catalog.Snapshot topology = core.catalog().snapshot();
        List<QueueRow> queues = topology.route(envelope, message.headers());
        if (queues.isEmpty() && (message.mandatory() || !topology.router().hasExchange(envelope.exchange()))) {
            // The send is about to fail, which is worth a look at what other nodes have just declared.
            topology = core.catalog().refresh();
            queues = topology.route(envelope, message.headers());
            if (!topology.router().hasExchange(envelope.exchange())) {
                throw NotDeclaredException.exchange(envelope.exchange());
            }
            if (queues.isEmpty() && message.mandatory()) {
                throw new UnroutableException(envelope.exchange(), Texts.oneLine(envelope.routingKey()));
            }
        }
        return new Routed(message, queues);
    }

    private List<Admission.Verdict> store(List<Routed> sends, boolean allOrNone) {
        if (sends.stream().allMatch(send -> send.queues().isEmpty())) {
            return Collections.nCopies(sends.size(), Admission.Verdict.UNROUTED);
        }
        if (!core.transactions().canJoin()) {
            return storeInOwn(sends, allOrNone);
        }
        return core.transactions()
                .joinOrOwn(sql -> isOneInsert(sends)
                        ? admission.admit(sql, sends, allOrNone)
                        : sql.atomically(() -> admission.admit(sql, sends, allOrNone)));
    }

    private List<Admission.Verdict> storeInOwn(List<Routed> sends, boolean allOrNone) {
        Function<Sql, List<Admission.Verdict>> work = sql -> admission.admit(sql, sends, allOrNone);
        return isOneInsert(sends)
                ? core.transactions().oneWrite(work)
                : core.transactions().own(work);
    }

    private boolean isOneInsert(List<Routed> sends) {
        List<Letter> rows = new ArrayList<>();
        for (Routed send : sends) {
            if (send.letter().dedupKey() != null || send.meetsLimit()) {
                return false;
            }
            send.queues().forEach(queue -> rows.add(send.letter()));
        }
        return TaskInserts.fitOneStatement(rows, core.transactions().limits());
    }
}

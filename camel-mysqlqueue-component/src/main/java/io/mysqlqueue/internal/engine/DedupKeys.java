package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.internal.store.DedupSql;
import io.mysqlqueue.internal.store.DedupSql.QueueKey;
import io.mysqlqueue.internal.store.DedupSql.Win;
import io.mysqlqueue.internal.store.QueueRow;
import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.Transactions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The dedup keys of one transaction's sends, locked. A key is taken until its task is gone and its window is over. */
final class DedupKeys {
    private final Sql sql;
    private final Map<QueueKey, Deposit.Slot> winners = new HashMap<>();
    private final Map<QueueKey, Duration> won = new TreeMap<>();

    private DedupKeys(Sql sql) {
        this.sql = sql;
    }

    static DedupKeys lock(Sql sql, List<Routed> sends) {
        DedupKeys keys = new DedupKeys(sql);
        byQueue(sends).forEach((queue, names) -> Batches.of(names).forEach(batch -> keys.lock(queue, batch)));
        return keys;
    }

    /** Fails at once if another transaction holds any of the keys. One can still take a new key just after. */
    static void requireFree(Sql sql, List<Routed> sends) {
        byQueue(sends).forEach((queue, keys) -> DedupSql.lockWithoutWaiting(sql, queue, keys));
    }

    private static Map<String, Set<String>> byQueue(List<Routed> sends) {
        Map<String, Set<String>> byQueue = new TreeMap<>();
        for (Routed send : sends) {
            String key = send.letter().dedupKey();
            if (key != null) {
                for (QueueRow queue : send.queues()) {
                    byQueue.computeIfAbsent(queue.name(), name -> new TreeSet<>())
                            .add(key);
                }
            }
        }
        return byQueue;
    }

    /** Removes a batch of the keys that are free again, and returns whether there may be more. */
    static boolean sweep(Transactions transactions) {
        List<QueueKey> due = transactions.read(sql -> DedupSql.due(sql, Batches.SIZE));
        int swept = 0;
        for (Map.Entry<String, List<String>> queue : due.stream()
                .collect(Collectors.groupingBy(QueueKey::queue, Collectors.mapping(QueueKey::key, Collectors.toList())))
                .entrySet()) {
            swept += transactions.own(sql -> sweep(sql, queue.getKey(), queue.getValue()));
        }
        return due.size() == Batches.SIZE && swept > 0;
    }

    /** Returns the task that holds this message's key in a queue, if one does. */
    Deposit.@Nullable Slot winner(QueueRow queue, Outgoing message) {
        String key = message.letter().dedupKey();
        return key == null ? null : winners.get(new QueueKey(queue.name(), key));
    }

    void win(QueueRow queue, Outgoing message, Deposit.Slot slot) {
        String key = message.letter().dedupKey();
        if (key != null) {
            winners.put(new QueueKey(queue.name(), key), slot);
            won.put(new QueueKey(queue.name(), key), message.dedupWindow());
        }
    }

    /** Stores the wins, once their tasks have ids. */
    void record() {
        List<Win> wins = new ArrayList<>();
        won.forEach((key, window) ->
                wins.add(new Win(key, requireNonNull(winners.get(key)).id(), window)));
        Batches.of(wins).forEach(batch -> DedupSql.record(sql, batch));
    }

    private void lock(String queue, List<String> keys) {
        List<DedupSql.Entry> used = DedupSql.lock(sql, queue, keys).stream()
                .filter(entry -> entry.taskId() != 0)
                .toList();
        Map<String, Long> gone = DedupSql.gone(sql, queue, pastWindow(used));
        for (DedupSql.Entry entry : used) {
            if (!Objects.equals(gone.get(entry.key().key()), entry.taskId())) {
                winners.put(entry.key(), new Deposit.Slot(entry.taskId()));
            }
        }
    }

    private static int sweep(Sql sql, String queue, List<String> keys) {
        List<String> pastWindow = pastWindow(DedupSql.tryLock(sql, queue, keys));
        Set<String> free = DedupSql.gone(sql, queue, pastWindow).keySet();
        DedupSql.delete(sql, queue, free);
        DedupSql.postpone(
                sql,
                queue,
                pastWindow.stream().filter(key -> !free.contains(key)).toList());
        return pastWindow.size();
    }

    private static List<String> pastWindow(List<DedupSql.Entry> entries) {
        return entries.stream()
                .filter(entry -> !entry.inWindow())
                .map(entry -> entry.key().key())
                .toList();
    }
}

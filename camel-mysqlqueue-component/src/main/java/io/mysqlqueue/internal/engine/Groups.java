package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.api.MySqlQueueException;
import io.mysqlqueue.internal.store.GroupSql;
import io.mysqlqueue.internal.store.GroupSql.Group;
import io.mysqlqueue.internal.store.GroupSql.Head;
import io.mysqlqueue.internal.store.Position;
import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.TaskRow;
import io.mysqlqueue.internal.store.TaskRows;
import io.mysqlqueue.internal.store.Transactions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs each group's tasks one at a time. Producers only insert; a claim lets the group's holder run and blocks the
 * rest. When a task leaves, a short transaction of its own wakes the next, and {@link #mend} makes up for any that a
 * crash prevented.
 */
final class Groups {
    private static final Logger LOG = LoggerFactory.getLogger(Groups.class);

    private final Transactions transactions;
    private final Signals signals;
    private final Set<Group> vacated = ConcurrentHashMap.newKeySet();
    private final Pacer search = new Pacer(Duration.ofSeconds(1), 20);

    Groups(Transactions transactions, Signals signals) {
        this.transactions = transactions;
        this.signals = signals;
    }

    static @Nullable Group of(TaskRow row) {
        String key = row.envelope().groupKey();
        return key == null ? null : new Group(row.queue(), key);
    }

    /** Blocks those of the locked rows that are not their group's head, and returns the others. */
    List<TaskRow> admit(Sql sql, String queue, List<TaskRow> rows) {
        SortedSet<String> keys = rows.stream()
                .map(row -> row.envelope().groupKey())
                .filter(Objects::nonNull)
                .collect(Collectors.toCollection(TreeSet::new));
        if (keys.isEmpty()) {
            return rows;
        }
        Set<Long> holders = elect(sql, queue, keys);
        Map<Boolean, List<TaskRow>> mayRun = rows.stream()
                .collect(Collectors.partitioningBy(
                        row -> row.envelope().groupKey() == null || holders.contains(row.id())));
        GroupSql.setBlocked(sql, TaskRow.ids(requireNonNull(mayRun.get(false))), true);
        return requireNonNull(mayRun.get(true));
    }

    /** Notes that these rows have left their queues. */
    void left(Sql sql, List<TaskRow> rows) {
        vacate(sql, rows.stream().map(Groups::of).filter(Objects::nonNull).toList());
    }

    void vacate(Sql sql, List<Group> groups) {
        if (groups.isEmpty()) {
            return;
        }
        // The caller still has its connection, so taking another here could exhaust the pool.
        sql.afterCommit(sql.isJoined() ? () -> vacated.addAll(groups) : () -> advanceQuietly(groups));
    }

    /** Wakes the next task of groups vacated in callers' transactions. */
    void advanceVacated() {
        if (!vacated.isEmpty()) {
            List<Group> taken = List.copyOf(vacated);
            taken.forEach(vacated::remove);
            advanceQuietly(taken);
        }
    }

    /** Finds and wakes groups that have been left without a head that can run. */
    void mend() {
        advanceVacated();
        if (search.isDue()) {
            advance(transactions.read(sql -> search.measure(() -> GroupSql.stalled(sql, 20 * Batches.SIZE))));
        }
    }

    private void advanceQuietly(List<Group> groups) {
        try {
            advance(groups);
        } catch (MySqlQueueException failure) {
            LOG.debug("Could not wake a group; the next search will", failure);
        }
    }

    private void advance(List<Group> groups) {
        Map<String, Set<String>> byQueue = groups.stream()
                .collect(Collectors.groupingBy(Group::queue, Collectors.mapping(Group::key, Collectors.toSet())));
        byQueue.forEach((queue, keys) ->
                Batches.of(keys).forEach(batch -> transactions.own(sql -> elect(sql, queue, new TreeSet<>(batch)))));
    }

    /** Locks the groups, settles who holds each, wakes holders that are blocked, and returns the holders' ids. */
    private Set<Long> elect(Sql sql, String queue, SortedSet<String> keys) {
        GroupSql.lock(sql, queue, keys);
        List<Head> heads = GroupSql.heads(sql, queue, keys);
        GroupSql.setHolders(
                sql, queue, heads.stream().filter(head -> !head.isHolder()).toList());
        Set<String> empty = new TreeSet<>(keys);
        heads.forEach(head -> empty.remove(head.key()));
        GroupSql.delete(sql, queue, empty);

        List<TaskRow> woken = TaskRows.tryLockWaiting(
                sql, heads.stream().filter(Head::blocked).map(Head::id).toList());
        GroupSql.setBlocked(sql, TaskRow.ids(woken), false);
        woken.stream().map(TaskRow::before).reduce(Position::min).ifPresent(first -> signals.due(sql, queue, first));
        return heads.stream().map(Head::id).collect(Collectors.toSet());
    }
}

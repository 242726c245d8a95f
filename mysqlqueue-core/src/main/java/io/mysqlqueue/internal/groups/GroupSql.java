package io.mysqlqueue.internal.groups;

import io.mysqlqueue.internal.jdbc.RowValues;
import io.mysqlqueue.internal.jdbc.Sql;
import io.mysqlqueue.internal.lifecycle.Admission.HolderChange;
import io.mysqlqueue.internal.task.TaskRow;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The group table: one row, and so one lock, for each group that has had a task come due. */
public final class GroupSql {

    /** One group of one queue. */
    public record Group(String queue, String key) {
        public static @Nullable Group of(TaskRow row) {
            String key = row.envelope().groupKey();
            return key == null ? null : new Group(row.queue(), key);
        }
    }

    /**
     * A group's row.
     *
     * @param stalled whether its first holder has gone or was never woken
     * @param holders how many tasks it lists
     */
    public record State(Group group, boolean stalled, int holders) {}

    private GroupSql() {}

    /** Locks groups in the order given, creating their rows if need be. Galera's other servers see only a lock that writes. */
    public static void lock(Sql sql, String queue, SortedSet<String> keys) {
        sql.update(
                "INSERT INTO mysqlqueue_group (worker, group_key, holder) VALUES %s ON DUPLICATE KEY UPDATE %s"
                        .formatted(
                                Sql.repeat("(?, ?, 0)", ",", keys.size()),
                                sql.limits().galera() ? "locks = locks + 1" : "holder = holder"),
                keys.stream().flatMap(key -> Stream.of(queue, key)).toArray());
    }

    /**
     * Returns the ids that each group's row lists, in order.
     *
     * @param controlled is given the keys that have a {@link GroupControl}, so that the others cost no statement for that
     */
    static Map<String, List<Long>> listed(Sql sql, String queue, Collection<String> keys, Consumer<String> controlled) {
        return sql
                .query(
                        """
                SELECT g.group_key, CONCAT_WS(',', holder, other_holders), c.worker IS NOT NULL
                  FROM mysqlqueue_group g
                  LEFT JOIN mysqlqueue_group_control c FORCE INDEX (PRIMARY) ON c.worker = g.worker AND c.group_key = g.group_key
                 WHERE g.worker = ? AND g.group_key IN (%s)""".formatted(Sql.repeat("?", ",", keys.size())),
                        (row, n) -> {
                            if (row.getBoolean(3)) {
                                controlled.accept(row.getString(1));
                            }
                            return Map.entry(
                                    row.getString(1),
                                    Stream.of(row.getString(2).split(",", 0))
                                            .map(Long::valueOf)
                                            .filter(id -> id != 0)
                                            .distinct()
                                            .sorted()
                                            .toList());
                        },
                        Sql.flat(queue, keys))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Stores the ids that locked groups are to list. */
    static void save(Sql sql, String queue, Map<String, List<Long>> lists) {
        List<@Nullable Object> arguments = new ArrayList<>();
        lists.forEach((key, ids) -> arguments.addAll(List.of(queue, key, ids.get(0), others(ids))));
        if (!lists.isEmpty()) {
            sql.update("""
                    INSERT INTO mysqlqueue_group (worker, group_key, holder, other_holders) VALUES %s
                    ON DUPLICATE KEY UPDATE holder = VALUES(holder), other_holders = VALUES(other_holders)""".formatted(Sql.repeat("(?, ?, ?, ?)", ",", lists.size())), arguments.toArray());
        }
    }

    /** Gives groups other holders, and returns false if any is held back or lists other ids than expected. That locks their rows. */
    static boolean replace(Sql sql, String queue, List<HolderChange> groups) {
        return groups.size()
                == new RowValues<>("group_key", groups, HolderChange::groupKey)
                        .value(group -> group.after().get(0))
                        .value(group -> others(group.after()))
                        .value(group -> queue)
                        .value(group -> group.before().get(0))
                        .value(group -> others(group.before()))
                        .update(sql, """
                        UPDATE mysqlqueue_group FORCE INDEX (PRIMARY) SET holder = ?, other_holders = ?
                         WHERE worker = ? AND holder = ? AND COALESCE(other_holders, '0') = ?
                           AND NOT EXISTS (SELECT 1 FROM mysqlqueue_group_control c
                                            WHERE c.worker = mysqlqueue_group.worker AND c.group_key = mysqlqueue_group.group_key)
                           AND""");
    }

    /** Returns the holders after the first as the row stores them, behind a 0 that stands for no task. */
    private static String others(List<Long> ids) {
        return ids.stream().skip(1).map(id -> "," + id).collect(Collectors.joining("", "0", ""));
    }

    /**
     * Deletes the locked rows of empty groups. If the key covers the WHERE, MySQL and MariaDB may scan all of it, and
     * wait for other groups' locks. The condition on the holder is always true, and keeps them to a range. See WorkaroundsTest.
     */
    public static void delete(Sql sql, String queue, Collection<String> keys) {
        if (!keys.isEmpty()) {
            sql.update("""
                    DELETE mysqlqueue_group FROM mysqlqueue_group FORCE INDEX (PRIMARY)
                     WHERE worker = ? AND group_key IN (%s) AND holder >= 0""".formatted(Sql.repeat("?", ",", keys.size())), Sql.flat(queue, keys));
        }
    }

    /** Lists the groups that have a row, in the table's order. */
    public static List<State> page(Sql sql, Group after, int limit) {
        return sql.query(
                """
                SELECT g.worker, g.group_key,
                       t.queue_id IS NULL OR (t.status = 'blocked' AND (
                         SELECT paused FROM mysqlqueue_group_control c
                          WHERE c.worker = g.worker AND c.group_key = g.group_key) IS NOT TRUE),
                       1 + COALESCE(LENGTH(g.other_holders) - LENGTH(REPLACE(g.other_holders, ',', '')), 0)
                  FROM mysqlqueue_group g FORCE INDEX (PRIMARY)
                  LEFT JOIN mysqlqueue_task t FORCE INDEX (PRIMARY)
                    ON t.queue_id = g.holder AND t.worker = g.worker AND t.group_key = g.group_key
                 WHERE g.worker > ? OR (g.worker = ? AND g.group_key > ?) ORDER BY g.worker, g.group_key LIMIT ?""",
                (row, n) -> new State(new Group(row.getString(1), row.getString(2)), row.getBoolean(3), row.getInt(4)),
                after.queue(),
                after.queue(),
                after.key(),
                limit);
    }
}

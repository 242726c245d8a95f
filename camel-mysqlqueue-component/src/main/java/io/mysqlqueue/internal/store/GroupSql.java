package io.mysqlqueue.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.SortedSet;
import java.util.stream.Stream;

/** The group table: one row, and so one lock, for each group that has had a task come due. */
public final class GroupSql {

    /** One group of one queue. */
    public record Group(String queue, String key) {}

    /** The task that holds a group, or is next in it. */
    public record Head(String key, long id, boolean blocked) {}

    private GroupSql() {}

    /** Locks groups in the order given, creating their rows if need be. */
    public static void lock(Sql sql, String queue, SortedSet<String> keys) {
        sql.update(
                "INSERT INTO mysqlqueue_group (worker, group_key, holder) VALUES %s ON DUPLICATE KEY UPDATE holder = holder"
                        .formatted(Sql.repeat("(?, ?, 0)", ",", keys.size())),
                keys.stream().flatMap(key -> Stream.of(queue, key)).toArray());
    }

    /** Returns the holders that have begun their work, and so keep their group even if a lower id commits late. */
    public static List<Head> begun(Sql sql, String queue, Collection<String> keys) {
        return sql.query("""
                SELECT g.group_key, t.queue_id, t.status = 'blocked'
                  FROM mysqlqueue_group g
                  STRAIGHT_JOIN mysqlqueue_task t FORCE INDEX (PRIMARY)
                    ON t.queue_id = g.holder AND t.worker = g.worker AND t.group_key = g.group_key
                 WHERE g.worker = ? AND g.group_key IN (%s)
                   AND (t.status = 'running' OR t.attempts > 0 OR t.stepped OR t.first_due_time IS NOT NULL)""".formatted(Sql.repeat("?", ",", keys.size())), GroupSql::head, Sql.flat(queue, keys));
    }

    /** Returns the lowest committed id of each group that has any task. */
    public static List<Head> lowest(Sql sql, String queue, Collection<String> keys) {
        if (keys.isEmpty()) {
            return List.of();
        }
        return sql.query(
                Sql.repeat("""
                        (SELECT group_key, queue_id, status = 'blocked' FROM mysqlqueue_task FORCE INDEX (grouped)
                          WHERE group_key = ? AND worker = ? ORDER BY queue_id LIMIT 1)""", " UNION ALL ", keys.size()),
                GroupSql::head,
                keys.stream().flatMap(key -> Stream.of(key, queue)).toArray());
    }

    public static void setHolders(Sql sql, String queue, List<Head> heads) {
        if (!heads.isEmpty()) {
            sql.update(
                    """
                    INSERT INTO mysqlqueue_group (worker, group_key, holder) VALUES %s
                        ON DUPLICATE KEY UPDATE holder = VALUES(holder)""".formatted(Sql.repeat("(?, ?, ?)", ",", heads.size())),
                    heads.stream()
                            .flatMap(head -> Stream.of(queue, head.key(), head.id()))
                            .toArray());
        }
    }

    /** Deletes the locked rows of empty groups. Naming the holder rules out a scan of the index, which would wait for others. */
    public static void delete(Sql sql, String queue, Collection<String> keys) {
        if (!keys.isEmpty()) {
            sql.update("""
                    DELETE mysqlqueue_group FROM mysqlqueue_group FORCE INDEX (PRIMARY)
                     WHERE worker = ? AND group_key IN (%s) AND holder >= 0""".formatted(Sql.repeat("?", ",", keys.size())), Sql.flat(queue, keys));
        }
    }

    /** Blocks or unblocks locked rows. They stay filed: both states wait, expire and count alike. */
    public static void setBlocked(Sql sql, List<Long> ids, boolean blocked) {
        if (!ids.isEmpty()) {
            sql.update(
                    "UPDATE mysqlqueue_task FORCE INDEX (PRIMARY) SET status = ? WHERE queue_id IN (%s)"
                            .formatted(Sql.idList(ids)),
                    blocked ? "blocked" : "hibernate");
        }
    }

    /** Lists groups whose holder has gone or was never woken. */
    public static List<Group> stalled(Sql sql, int limit) {
        return sql.query("""
                SELECT g.worker, g.group_key
                  FROM mysqlqueue_group g
                  LEFT JOIN mysqlqueue_task t FORCE INDEX (PRIMARY)
                    ON t.queue_id = g.holder AND t.worker = g.worker AND t.group_key = g.group_key
                 WHERE t.queue_id IS NULL OR t.status = 'blocked' LIMIT ?""", (row, n) -> new Group(row.getString(1), row.getString(2)), limit);
    }

    private static Head head(ResultSet row, int number) throws SQLException {
        return new Head(row.getString(1), row.getLong(2), row.getBoolean(3));
    }
}

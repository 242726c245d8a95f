package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.TaskStatus;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What an operator asks the server when the queue is slow or stuck. */
public final class ServerFacts {

    /**
     * An open transaction.
     *
     * @param connection the id that KILL takes
     * @param owner its user and host
     */
    public record OpenTransaction(long connection, Duration age, String owner, String isolation) {}

    /** A group whose tasks wait for one that has failed or is paused. */
    public record HeldGroup(String queue, String key, long head, TaskStatus status) {}

    private ServerFacts() {}

    /** Returns those of the named variables that this server has. */
    public static Map<String, String> variables(Sql sql, List<String> names) {
        Map<String, String> values = new HashMap<>();
        sql.query(
                        "SHOW GLOBAL VARIABLES WHERE Variable_name IN (%s)"
                                .formatted(Sql.repeat("?", ",", names.size())),
                        (row, n) -> Map.entry(row.getString(1), row.getString(2)),
                        names.toArray())
                .forEach(variable -> values.put(variable.getKey(), variable.getValue()));
        return values;
    }

    /** Counts the committed transactions whose old rows InnoDB has yet to purge. It needs the PROCESS privilege. */
    public static long historyLength(Sql sql) {
        return sql.queryLongs("""
                SELECT COALESCE(MAX(`COUNT`), 0) FROM information_schema.INNODB_METRICS
                 WHERE NAME = 'trx_rseg_history_len'""").get(0);
    }

    /** Finds the server's oldest transaction. It needs the PROCESS privilege. */
    public static Optional<OpenTransaction> oldestTransaction(Sql sql) {
        // trx_started is in the server's own time zone, whatever the session's is.
        return sql
                .query(
                        """
                        SELECT trx_mysql_thread_id,
                               TIMESTAMPDIFF(SECOND, trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')),
                               COALESCE(CONCAT(p.USER, '@', p.HOST), 'unknown'), trx_isolation_level
                          FROM information_schema.INNODB_TRX
                          LEFT JOIN information_schema.PROCESSLIST p ON p.ID = trx_mysql_thread_id
                         WHERE trx_mysql_thread_id <> CONNECTION_ID() ORDER BY trx_started LIMIT 1""",
                        (row, n) -> new OpenTransaction(
                                row.getLong(1), Duration.ofSeconds(row.getLong(2)), row.getString(3), row.getString(4)))
                .stream()
                .findFirst();
    }

    /** Lists groups that will not move until an operator acts on their head. */
    public static List<HeldGroup> heldGroups(Sql sql, int limit) {
        return sql.query(
                """
                SELECT g.worker, g.group_key, head.queue_id, head.status
                  FROM mysqlqueue_group g
                  STRAIGHT_JOIN mysqlqueue_task head FORCE INDEX (PRIMARY)
                    ON head.queue_id = g.holder AND head.worker = g.worker AND head.group_key = g.group_key
                 WHERE head.status IN ('failure', 'paused')
                   AND EXISTS (SELECT 1 FROM mysqlqueue_task behind FORCE INDEX (grouped)
                                WHERE behind.group_key = g.group_key AND behind.worker = g.worker
                                  AND behind.status IN ('hibernate', 'blocked'))
                 LIMIT ?""",
                (row, n) -> new HeldGroup(
                        row.getString(1), row.getString(2), row.getLong(3), TaskRows.status(row.getString(4))),
                limit);
    }
}

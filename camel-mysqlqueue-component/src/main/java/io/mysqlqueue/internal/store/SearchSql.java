package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskStatus;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Finds and counts tasks for operators. */
public final class SearchSql {

    /**
     * How many of a queue's tasks are in one state.
     *
     * @param due how many of them are due
     * @param oldestAge how long the first of them has been due
     */
    public record Tally(String queue, TaskStatus status, long tasks, long due, Duration oldestAge) {}

    private record Where(String condition, List<Object> arguments) {}

    private SearchSql() {}

    public static long lastId(Sql sql) {
        return sql.queryLongs("SELECT COALESCE(MAX(queue_id), 0) FROM mysqlqueue_task")
                .get(0);
    }

    /** Lists the ids that match, up to {@code lastId}, in order. */
    public static List<Long> find(Sql sql, TaskFilter filter, long lastId, int limit) {
        Where where = where(filter);
        return sql.queryLongs(
                "SELECT queue_id FROM mysqlqueue_task WHERE %s AND queue_id <= ? ORDER BY queue_id LIMIT ?"
                        .formatted(where.condition()),
                Sql.flat(where.arguments(), lastId, limit));
    }

    public static long count(Sql sql, TaskFilter filter) {
        Where where = where(filter);
        return sql.queryLongs(
                        "SELECT COUNT(*) FROM mysqlqueue_task WHERE " + where.condition(),
                        where.arguments().toArray())
                .get(0);
    }

    /** Counts every queue's tasks from the claim index alone. */
    public static List<Tally> tallies(Sql sql) {
        return sql.query(
                """
                SELECT worker, status, COUNT(*), SUM(due_time <= UTC_TIMESTAMP(6)),
                       TIMESTAMPDIFF(MICROSECOND, MIN(due_time), UTC_TIMESTAMP(6))
                  FROM mysqlqueue_task FORCE INDEX (claim) GROUP BY status, worker""",
                (row, n) -> new Tally(
                        row.getString(1),
                        TaskRows.status(row.getString(2)),
                        row.getLong(3),
                        row.getLong(4),
                        Duration.of(row.getLong(5), ChronoUnit.MICROS)));
    }

    /** Counts a queue's tasks that are waiting out a backoff. */
    public static long countRetrying(Sql sql, String queue) {
        return sql.queryLongs("""
                        SELECT COUNT(*) FROM mysqlqueue_task FORCE INDEX (claim)
                         WHERE status = 'hibernate' AND worker = ? AND due_time > UTC_TIMESTAMP(6) AND attempts > 0""", queue).get(0);
    }

    private static Where where(TaskFilter filter) {
        List<String> conditions = new ArrayList<>();
        List<Object> arguments = new ArrayList<>();
        BiConsumer<String, @Nullable Object> add = (condition, argument) -> {
            if (argument != null) {
                conditions.add(condition);
                arguments.add(argument);
            }
        };
        add.accept("queue_id > ?", filter.afterId());
        add.accept("worker = ?", filter.queue());
        add.accept("group_key = ?", filter.groupKey());
        add.accept("INSTR(queue_title, ?) > 0", filter.titlePart());
        add.accept("INSTR(errmsg, ?) > 0", filter.errorPart());
        add.accept(lastDeath("queue"), filter.deathQueue());
        add.accept(lastDeath("reason"), Objects.toString(filter.deathReason(), null));
        if (filter.ids() != null) {
            conditions.add("queue_id IN (%s)".formatted(Sql.idList(filter.ids())));
        }
        if (!filter.statuses().isEmpty()) {
            conditions.add("status IN (%s)"
                    .formatted(Sql.repeat("?", ",", filter.statuses().size())));
            filter.statuses().forEach(status -> arguments.add(status.toString()));
        }
        return new Where(String.join(" AND ", conditions), arguments);
    }

    private static String lastDeath(String field) {
        return """
                CAST(IF(JSON_VALID(headers), JSON_UNQUOTE(JSON_EXTRACT(headers, '$."x-death"[0].%s')), NULL) AS BINARY)
                    = CAST(? AS BINARY)""".formatted(field);
    }
}

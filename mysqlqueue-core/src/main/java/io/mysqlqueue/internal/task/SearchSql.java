package io.mysqlqueue.internal.task;

import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskState;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.internal.jdbc.Sql;
import io.mysqlqueue.spi.StoredHeaders;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds and counts tasks for operators. */
public final class SearchSql {

    /** A UUID, a hash, or a long word with a digit that is no exception's name. */
    private static final String AN_ID = "(?i)(?<![0-9a-z])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
            + "|(?=[a-f]*[0-9])(?=[0-9]*[a-f])[0-9a-f]{6,}"
            + "|(?=[a-z]*[0-9])(?![0-9a-z]*(?:exception|error))[0-9a-z]{14,})(?![0-9a-z])";

    private static final String HTTP_ERROR = "(?:40[0134589]|410|42[29]|50[0234])";

    /**
     * A number, unless it is called a status or a code, or reads as an HTTP error. A 404 is no 503. The pattern asks for letter case to
     * count, because MySQL 8.0.19 ignores it under utf8mb4_0900_bin. See InspectionTest on that version.
     */
    private static final String A_NUMBER = "(?-i)(?<![0-9])"
            + "(?<!(?i:http ))(?<!(?i:status[ =:]))(?<!(?i:code[ =:]))(?<!(?i:status[\":][ :]))(?<!(?i:code[\":][ :]))(?<!(?i:status\": ))"
            + "(?!(?<=returned |responded |answered |got |with |rror |HTTP/1[.][01] |HTTP/2 )" + HTTP_ERROR
            + "(?![0-9]| ?ms))"
            + "(?!" + HTTP_ERROR + " [A-Z][a-z])[0-9]+";

    /**
     * An error's root cause, with its ids and numbers taken out so that like errors are equal. The line breaks are literal, because on
     * MariaDB 11.4 the collation of CHAR(10) clashes with the connection's. See SearchSqlTest.
     */
    public static final String ROOT_CAUSE = """
        LEFT(REGEXP_REPLACE(REGEXP_REPLACE(
          LEFT(SUBSTRING_INDEX(SUBSTRING_INDEX(errmsg, '\nCaused by: ', -1), '\n', 1), 1000), '%s', '#'), '%s', '#'), 200)""".formatted(AN_ID, A_NUMBER);

    /** A member's header outlasts its column, but those of older senders have none. A batch's report has the counts too. */
    private static final String IN_BATCH = """
        (batch_id = ? OR IF(INSTR(headers, '%1$s') > 0 AND JSON_VALID(headers),
           CAST(JSON_UNQUOTE(JSON_EXTRACT(headers, '$."%1$s"."$long"')) AS BINARY) = CAST(? AS BINARY)
           AND NOT JSON_CONTAINS_PATH(headers, 'one', '$."%2$s"'), FALSE))""".formatted(StoredHeaders.BATCH_ID, StoredHeaders.SUCCEEDED);

    private static final String PRIMARY = "FORCE INDEX (PRIMARY)";
    private static final String SWEEP = "FORCE INDEX (sweep)";
    private static final int SHORTEST_STRETCH = 5000;
    private static final int ROWS_PER_MATCH = 5;

    /** A part of an index. */
    private record Range(String index, String condition) {}

    private record Where(String condition, List<Object> arguments) {}

    private SearchSql() {}

    public static long lastId(Sql sql) {
        return sql.queryLongs("SELECT COALESCE(MAX(queue_id), 0) FROM mysqlqueue_task")
                .get(0);
    }

    /** Lists the ids that match, in order. */
    public static List<Long> find(Sql sql, TaskFilter filter, int limit) {
        if (filter.queue() != null && filter.ids() == null && filter.groupKey() == null) {
            return findInQueue(sql, filter, limit);
        }
        return first(sql, List.of(new Range(indexFor(filter), "TRUE")), filter, limit);
    }

    /**
     * An index by queue and id would slow every send, and the server would rather read the whole table in id order
     * than sort. But the sweep index has a queue's tasks in id order if they share a revision and have no deadline,
     * as most do. Only the others need sorting.
     */
    private static List<Long> findInQueue(Sql sql, TaskFilter filter, int limit) {
        List<Range> ranges = new ArrayList<>();
        Range unsorted;
        List<TaskStatus> statuses = possibleStatuses(filter);
        if (statuses.isEmpty()) {
            return List.of();
        } else if (statuses.contains(TaskStatus.HIBERNATE)) {
            long newest = sql.queryLongs(
                            "SELECT COALESCE(MAX(revision), 0) FROM mysqlqueue_task FORCE INDEX (sweep) WHERE worker = ?",
                            filter.queue())
                    .get(0);
            LongStream.of(0, newest)
                    .distinct()
                    .forEach(revision ->
                            ranges.add(new Range(SWEEP, "revision = " + revision + " AND expires_at IS NULL")));
            unsorted = new Range(
                    SWEEP,
                    "(revision NOT IN (0, %1$s) OR (revision IN (0, %1$s) AND expires_at IS NOT NULL))"
                            .formatted(newest));
        } else {
            unsorted = new Range(
                    "FORCE INDEX (claim)",
                    statuses.stream()
                            .map(status -> "'" + status + "'")
                            .collect(Collectors.joining(",", "status IN (", ")")));
        }
        ranges.add(unsorted);
        List<Long> near = findNear(sql, filter, limit, unsorted);
        return near.size() == limit ? near : first(sql, ranges, filter, limit);
    }

    /**
     * Paging through a long range would sort all of it for each page. Such a range tends to fill the table, so this
     * looks for the page in a stretch of the table that is shorter than the range.
     */
    private static List<Long> findNear(Sql sql, TaskFilter filter, int limit, Range unsorted) {
        long stretch = Math.max(SHORTEST_STRETCH, (long) ROWS_PER_MATCH * limit);
        if (sql.queryLongs(
                        "SELECT 1 FROM mysqlqueue_task %s WHERE worker = ? AND %s LIMIT 1 OFFSET ?"
                                .formatted(unsorted.index(), unsorted.condition()),
                        filter.queue(),
                        stretch)
                .isEmpty()) {
            return List.of();
        }
        long end = sql
                .queryLongs(
                        "SELECT queue_id FROM mysqlqueue_task FORCE INDEX (PRIMARY) WHERE queue_id > ? ORDER BY queue_id LIMIT 1 OFFSET ?",
                        filter.afterId(),
                        stretch)
                .stream()
                .findFirst()
                .orElse(Long.MAX_VALUE);
        return first(sql, List.of(new Range(PRIMARY, "queue_id <= " + end)), filter, limit);
    }

    /** It is one statement, so that no task is missed on its way from one range to another. */
    private static List<Long> first(Sql sql, List<Range> ranges, TaskFilter filter, int limit) {
        Where where = where(filter);
        String order = " ORDER BY queue_id LIMIT " + limit;
        List<String> selects = ranges.stream()
                .map(range -> "SELECT queue_id FROM mysqlqueue_task %s WHERE %s AND %s%s"
                        .formatted(range.index(), range.condition(), where.condition(), order))
                .toList();
        return sql.queryLongs(
                selects.size() == 1 ? selects.get(0) : "(" + String.join(") UNION ALL (", selects) + ")" + order,
                Sql.flat(Collections.nCopies(selects.size(), where.arguments()).toArray()));
    }

    private static List<TaskStatus> possibleStatuses(TaskFilter filter) {
        return Stream.of(TaskStatus.values())
                .filter(status ->
                        filter.statuses().isEmpty() || filter.statuses().contains(status))
                .filter(status -> filter.states().isEmpty()
                        || filter.states().stream().anyMatch(state -> state.status() == status))
                .toList();
    }

    private static String indexFor(TaskFilter filter) {
        if (filter.ids() != null) {
            return PRIMARY;
        }
        if (filter.queue() == null) {
            return "";
        }
        return filter.groupKey() == null ? "FORCE INDEX (claim, sweep)" : "FORCE INDEX (grouped)";
    }

    /** Returns those of the locked rows that match now. The read locks, since a caller's snapshot may be older. */
    public static List<TaskRow> stillMatching(Sql sql, TaskFilter filter, List<TaskRow> locked) {
        if (locked.isEmpty()) {
            return locked;
        }
        Where where = where(filter.ids(TaskRow.ids(locked)));
        Set<Long> matching = Set.copyOf(sql.queryLongs(
                "SELECT queue_id FROM mysqlqueue_task FORCE INDEX (PRIMARY) WHERE %s FOR UPDATE"
                        .formatted(where.condition()),
                where.arguments().toArray()));
        return locked.stream().filter(row -> matching.contains(row.id())).toList();
    }

    public static long count(Sql sql, TaskFilter filter) {
        Where where = where(filter);
        return sql.queryLongs(
                        "SELECT COUNT(*) FROM mysqlqueue_task %s WHERE %s"
                                .formatted(indexFor(filter), where.condition()),
                        where.arguments().toArray())
                .get(0);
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
        add.accept("queue_id <= ?", filter.upToId());
        add.accept("worker = ?", filter.queue());
        add.accept("group_key = ?", filter.groupKey());
        add.accept("INSTR(queue_title, ?) > 0", filter.titlePart());
        add.accept("INSTR(errmsg, ?) > 0", filter.errorPart());
        add.accept(ROOT_CAUSE + " = ?", filter.cause());
        add.accept(lastDeath("queue") + " = CAST(? AS BINARY)", filter.deathQueue());
        add.accept(lastDeath("reason") + " = CAST(? AS BINARY)", Objects.toString(filter.deathReason(), null));
        if (filter.batchId() != null) {
            conditions.add(IN_BATCH);
            arguments.addAll(List.of(filter.batchId(), filter.batchId().toString()));
        }
        if (filter.failedBatchId() != null) {
            conditions.add("batch_id IS NULL AND " + IN_BATCH);
            arguments.addAll(
                    List.of(filter.failedBatchId(), filter.failedBatchId().toString()));
        }
        if (filter.originId() != null) {
            conditions.add("queue_id >= %1$s AND COALESCE(origin_id, queue_id) = %1$s".formatted(filter.originId()));
        }
        if (filter.text() != null) {
            conditions.add(TextSearch.condition(filter.text(), arguments));
        }
        if (filter.ids() != null) {
            conditions.add("queue_id IN (%s)".formatted(Sql.idList(filter.ids())));
        }
        if (!filter.statuses().isEmpty()) {
            conditions.add("status IN (%s)"
                    .formatted(Sql.repeat("?", ",", filter.statuses().size())));
            filter.statuses().forEach(status -> arguments.add(status.toString()));
        }
        if (!filter.states().isEmpty()) {
            conditions.add(
                    filter.states().stream().map(SearchSql::inState).collect(Collectors.joining(" OR ", "(", ")")));
        }
        return new Where(String.join(" AND ", conditions), arguments);
    }

    private static String inState(TaskState state) {
        return switch (state) {
            case READY -> "(status = 'hibernate' AND due_time <= UTC_TIMESTAMP(6))";
            case DELAYED -> "(status = 'hibernate' AND due_time > UTC_TIMESTAMP(6) AND attempts <= 0)";
            case RETRYING -> "(status = 'hibernate' AND due_time > UTC_TIMESTAMP(6) AND attempts > 0)";
            case AWAITING -> "(status = 'paused' AND due_time = %s)".formatted(Wait.NEVER);
            case PAUSED -> "(status = 'paused' AND due_time <> %s)".formatted(Wait.NEVER);
            default -> "status = '%s'".formatted(state.status());
        };
    }

    /** Returns the expression for a field of the latest death, as bytes. */
    public static String lastDeath(String field) {
        return """
                CAST(IF(JSON_VALID(headers), JSON_UNQUOTE(JSON_EXTRACT(headers, '$."x-death"[0].%s')), NULL) AS BINARY)""".formatted(field);
    }
}

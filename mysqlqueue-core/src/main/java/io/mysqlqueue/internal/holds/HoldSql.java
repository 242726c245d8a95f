package io.mysqlqueue.internal.holds;

import io.mysqlqueue.internal.jdbc.Batches;
import io.mysqlqueue.internal.jdbc.Sql;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The columns of a queue's row that describe its hold. Whoever begins or ends a hold also raises the topology's version. */
public final class HoldSql {
    private static final String SELECT = """
            SELECT name, held_since, held_until, %s, hold_reason, probe_id, probe_mark, hold_asked_at
              FROM mysqlqueue_queue WHERE held_since IS NOT NULL AND""".formatted(Sql.NOW);
    private static final String END = """
            UPDATE mysqlqueue_queue
               SET held_since = NULL, held_until = NULL, hold_asked_at = NULL, hold_reason = NULL,
                   probe_id = NULL, probe_mark = NULL
             WHERE held_since IS NOT NULL""";

    /**
     * A queue's hold. Times are epoch microseconds.
     *
     * @param probeId the task that has been let through since the delay ended
     * @param probeMark what that task's row looked like then
     * @param askedAt when a worker last asked for it
     */
    public record Row(
            String queue,
            long since,
            long until,
            long now,
            @Nullable String reason,
            @Nullable Long probeId,
            @Nullable String probeMark,
            long askedAt) {}

    private HoldSql() {}

    /** Reads the holds of those of the queues that have one. */
    public static List<Row> read(Sql sql, List<String> queues) {
        return Batches.of(queues).stream()
                .flatMap(some -> query(sql, " name IN (" + Sql.repeat("?", ",", some.size()) + ")", some).stream())
                .toList();
    }

    /** If the clock has been set back, the hold is moved back too. Otherwise it would last until the clock had caught up. */
    static Optional<Row> lock(Sql sql, String queue) {
        return query(sql, " name = ? FOR UPDATE", List.of(queue)).stream()
                .findFirst()
                .map(hold -> hold.askedAt() > hold.now() ? askedNow(sql, hold) : hold);
    }

    private static Row askedNow(Sql sql, Row hold) {
        long step = hold.askedAt() - hold.now();
        Row moved = new Row(
                hold.queue(),
                hold.since() - step,
                hold.until() - step,
                hold.now(),
                hold.reason(),
                hold.probeId(),
                hold.probeMark(),
                hold.now());
        sql.update(
                "UPDATE mysqlqueue_queue SET held_since = ?, held_until = ?, hold_asked_at = ? WHERE name = ?",
                moved.since(),
                moved.until(),
                moved.askedAt(),
                moved.queue());
        return moved;
    }

    /** Takes the topology's lock and then the hold's. Returns nothing if another transaction has either. */
    static Optional<Row> tryLockWithTopology(Sql sql, String queue) {
        return sql.queryLongs("SELECT version FROM mysqlqueue_topology WHERE id = 1 FOR UPDATE SKIP LOCKED")
                        .isEmpty()
                ? Optional.empty()
                : query(sql, " name = ? FOR UPDATE SKIP LOCKED", List.of(queue)).stream()
                        .findFirst();
    }

    /** Begins a hold, or makes one last longer. A step that began before the hold may ask too, and cannot shorten it. */
    static void extend(Sql sql, String queue, Duration delay, @Nullable String reason) {
        sql.update("""
                UPDATE mysqlqueue_queue
                   SET held_since = COALESCE(held_since, %1$s), held_until = GREATEST(COALESCE(held_until, 0), %1$s + ?),
                       hold_asked_at = GREATEST(COALESCE(hold_asked_at, 0), %1$s),
                       hold_reason = COALESCE(?, hold_reason), probe_id = NULL, probe_mark = NULL
                 WHERE name = ?""".formatted(Sql.NOW), Sql.micros(delay), reason, queue);
    }

    static void setProbe(Sql sql, String queue, @Nullable Long id, @Nullable String mark) {
        sql.update("UPDATE mysqlqueue_queue SET probe_id = ?, probe_mark = ? WHERE name = ?", id, mark, queue);
    }

    public static void end(Sql sql, String queue) {
        sql.update(END + " AND name = ?", queue);
    }

    /** Returns whether any queue was held. */
    public static boolean endAll(Sql sql) {
        return sql.update(END) > 0;
    }

    private static List<Row> query(Sql sql, String condition, List<String> names) {
        return sql.query(
                SELECT + condition,
                (row, n) -> new Row(
                        row.getString(1),
                        row.getLong(2),
                        row.getLong(3),
                        row.getLong(4),
                        row.getString(5),
                        Sql.nullableLong(row, 6),
                        row.getString(7),
                        row.getLong(8)),
                names.toArray());
    }
}

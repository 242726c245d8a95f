package io.mysqlqueue.internal.store;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds due tasks through the claim index, without locks, and marks the claimed ones. */
public final class ClaimSql {

    /** A due task's entry in the claim index. */
    public record Candidate(int lane, Position position) {}

    private ClaimSql() {}

    /**
     * Lists due tasks in delivery order. Naming each lane makes the server seek past its delayed rows.
     *
     * @param marks for each lane from 0 up, the place after which to look
     */
    public static List<Candidate> candidates(Sql sql, String queue, List<Position> marks, int limit) {
        List<String> lanes = new ArrayList<>();
        List<Object> bounds = new ArrayList<>();
        for (int lane = 0; lane < marks.size(); lane++) {
            Position mark = marks.get(lane);
            if (mark.equals(Position.HEAD)) {
                lanes.add("lane = " + lane);
            } else {
                // A row constructor would not seek on the id.
                lanes.add("(lane = " + lane + " AND (due_time > ? OR (due_time = ? AND queue_id > ?)))");
                String due = Sql.datetime(mark.due());
                bounds.addAll(List.of(due, due, mark.id()));
            }
        }
        return sql.query(
                """
                SELECT lane, TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', due_time), queue_id
                  FROM mysqlqueue_task FORCE INDEX (claim)
                 WHERE status = 'hibernate' AND worker = ? AND due_time <= UTC_TIMESTAMP(6) AND (%s)
                 ORDER BY lane DESC, due_time, queue_id LIMIT ?""".formatted(String.join(" OR ", lanes)),
                (row, n) -> new Candidate(row.getInt(1), new Position(row.getLong(2), row.getLong(3))),
                Sql.flat(queue, bounds, limit));
    }

    /**
     * Claims rows that this transaction has locked. They count as filed, so that the queue's next holder does not try
     * to lock them: MariaDB can take even a skipped lock for part of a deadlock.
     */
    public static void markRunning(Sql sql, QueueRow queue, String runkey, List<Long> ids) {
        if (!ids.isEmpty()) {
            sql.update("""
                    UPDATE mysqlqueue_task FORCE INDEX (PRIMARY)
                       SET status = 'running', runkey = ?, counted_bytes = NULL, revision = GREATEST(revision, ?)
                     WHERE %s""".formatted(new IdRuns(ids).condition()), runkey, queue.revision());
        }
    }

    public static long countRunning(Sql sql, String queue) {
        return sql.queryLongs("""
                        SELECT COUNT(*) FROM mysqlqueue_task FORCE INDEX (claim)
                         WHERE status = 'running' AND worker = ?""", queue).get(0);
    }

    /** Returns which of the queues have a task due after a place, with one seek for each lane. */
    public static List<String> withDueTasks(Sql sql, List<QueueRow> queues, Position after) {
        boolean bounded = !after.equals(Position.HEAD);
        List<String> probes = new ArrayList<>();
        List<Object> arguments = new ArrayList<>();
        for (QueueRow queue : queues) {
            String lanes = IntStream.rangeClosed(0, queue.topLane())
                    .mapToObj(Integer::toString)
                    .collect(Collectors.joining(","));
            probes.add("""
                    (SELECT worker FROM mysqlqueue_task FORCE INDEX (claim)
                      WHERE status = 'hibernate' AND worker = ? AND lane IN (%s) AND due_time <= UTC_TIMESTAMP(6) %s
                      LIMIT 1)""".formatted(lanes, bounded ? "AND due_time >= ?" : ""));
            arguments.addAll(bounded ? List.of(queue.name(), Sql.datetime(after.due())) : List.of(queue.name()));
        }
        return sql.queryStrings(String.join(" UNION ALL ", probes), arguments.toArray());
    }

    /** Lists a queue's waiting tasks in delivery order, delayed ones included. */
    public static List<Long> waiting(Sql sql, String queue, long offset, int limit) {
        return sql.queryLongs("""
                (SELECT queue_id, lane, due_time FROM mysqlqueue_task FORCE INDEX (claim)
                  WHERE status = 'hibernate' AND worker = ? ORDER BY lane DESC, due_time, queue_id LIMIT ?)
                UNION ALL
                (SELECT queue_id, lane, due_time FROM mysqlqueue_task FORCE INDEX (claim)
                  WHERE status = 'blocked' AND worker = ? ORDER BY lane DESC, due_time, queue_id LIMIT ?)
                ORDER BY lane DESC, due_time, queue_id LIMIT ? OFFSET ?""", queue, offset + limit, queue, offset + limit, limit, offset);
    }
}

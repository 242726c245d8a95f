package io.mysqlqueue.faults;

import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * A queue's oldest due task, which must be taken within a limit. Older tasks that were running can come back ahead of it,
 * as those of a failed batch do. The limit starts again when one of those is taken, but only once for each.
 */
final class WatchedTask {
    private static final String DUE = "status = 'hibernate' AND due_time <= UTC_TIMESTAMP(6)";

    enum State {
        WAITING,
        TAKEN,
        STALLED
    }

    private record Task(String queue, long id, String due) {}

    private final JdbcTemplate jdbc;
    private final Task task;
    private final Duration limit;
    private final Set<Long> takenAhead = new HashSet<>();
    private Task oldest;
    private Duration deadline;

    private WatchedTask(JdbcTemplate jdbc, Task task, Duration limit) {
        this.jdbc = jdbc;
        this.task = task;
        this.limit = limit;
        oldest = task;
        deadline = limit;
    }

    static Optional<WatchedTask> in(JdbcTemplate jdbc, String queue, Duration limit) {
        return oldestIn(jdbc, queue).map(task -> new WatchedTask(jdbc, task, limit));
    }

    /** Takes the time since the watch began. */
    State look(Duration elapsed) {
        if (!waits(task)) {
            return State.TAKEN;
        }
        if (!oldest.equals(task) && !waits(oldest) && takenAhead.add(oldest.id())) {
            deadline = elapsed.plus(limit);
        }
        oldest = oldestIn(jdbc, queue()).orElse(task);
        return elapsed.compareTo(deadline) > 0 ? State.STALLED : State.WAITING;
    }

    String queue() {
        return task.queue();
    }

    @Override
    public String toString() {
        return "%s, after %d older ones".formatted(task, takenAhead.size());
    }

    private boolean waits(Task candidate) {
        return !jdbc.queryForList(
                        "SELECT 1 FROM mysqlqueue_task WHERE queue_id = ? AND due_time = ? AND " + DUE,
                        candidate.id(),
                        candidate.due())
                .isEmpty();
    }

    private static Optional<Task> oldestIn(JdbcTemplate jdbc, String queue) {
        String sql = "SELECT queue_id, CAST(due_time AS CHAR) FROM mysqlqueue_task WHERE worker = ? AND " + DUE
                + " ORDER BY due_time, queue_id LIMIT 1";
        return jdbc.query(sql, (row, number) -> new Task(queue, row.getLong(1), row.getString(2)), queue).stream()
                .findFirst();
    }
}

package io.mysqlqueue.faults;

import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.StatementCallback;

/** Demands that queues move. Call it when no further fault will strike until it returns. */
final class Progress {
    private final Duration limit;
    private final List<String> stalls = new ArrayList<>();

    /** The limit is the longest time that a recovery may take. No step may last as long, so that workers are idle within it. */
    Progress(Duration limit) {
        this.limit = limit;
    }

    /** Waits until the oldest due task of each queue has been taken, and notes the queues where it was not. */
    void demand(JdbcTemplate jdbc) {
        List<WatchedTask> watched = new ArrayList<>();
        for (String queue : jdbc.queryForList("SELECT name FROM mysqlqueue_queue", String.class)) {
            WatchedTask.in(jdbc, queue, limit).ifPresent(watched::add);
        }
        long began = System.nanoTime();
        // Each watch has its own deadline.
        Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .forever()
                .until(() -> {
                    watched.removeIf(task -> judge(task, Duration.ofNanos(System.nanoTime() - began)));
                    return watched.isEmpty();
                });
    }

    /** Runs an operator's statements, behind which every queue waits, and notes it if a lock keeps one waiting. */
    void operate(JdbcTemplate jdbc, String... statements) {
        jdbc.execute((StatementCallback<Boolean>) session -> {
            session.execute("SET SESSION lock_wait_timeout = " + limit.toSeconds());
            for (String statement : statements) {
                try {
                    session.execute(statement);
                } catch (SQLException failure) {
                    stalls.add(statement + ": " + failure.getMessage());
                }
            }
            return true;
        });
    }

    List<String> stalls() {
        return stalls;
    }

    /** Notes a stall, and returns whether the watch is over. */
    private boolean judge(WatchedTask task, Duration elapsed) {
        WatchedTask.State state = task.look(elapsed);
        if (state == WatchedTask.State.STALLED) {
            // The verdict comes much later. This line shows which faults came before the stall.
            System.out.println("This task was not taken in time: " + task);
            stalls.add(task.queue());
        }
        return state != WatchedTask.State.WAITING;
    }
}

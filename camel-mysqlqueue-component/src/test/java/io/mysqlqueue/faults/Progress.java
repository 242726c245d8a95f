package io.mysqlqueue.faults;

import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.StatementCallback;

/** Demands that queues move. Call it when no further fault will strike until it returns. */
final class Progress {
    private static final String WAITING = "status = 'hibernate' AND due_time <= UTC_TIMESTAMP(6)";

    private final Duration limit;
    private final List<String> stalls = new ArrayList<>();

    /** The limit is the longest time that a recovery may take. No step may last as long, so that workers are idle within it. */
    Progress(Duration limit) {
        this.limit = limit;
    }

    /** Waits until the oldest due task of each queue has been taken, and notes the queues where it was not. */
    void demand(JdbcTemplate jdbc) {
        List<Map<String, Object>> heads = new ArrayList<>();
        for (String queue : jdbc.queryForList("SELECT name FROM mysqlqueue_queue", String.class)) {
            heads.addAll(jdbc.queryForList(
                    "SELECT worker, queue_id, CAST(due_time AS CHAR) due FROM mysqlqueue_task WHERE worker = ? AND "
                            + WAITING + " ORDER BY due_time, queue_id LIMIT 1",
                    queue));
        }
        try {
            Awaitility.await()
                    .pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .atMost(limit)
                    .until(() -> {
                        heads.removeIf(head -> jdbc.queryForList(
                                        "SELECT 1 FROM mysqlqueue_task WHERE queue_id = ? AND due_time = ? AND "
                                                + WAITING,
                                        head.get("queue_id"),
                                        head.get("due"))
                                .isEmpty());
                        return heads.isEmpty();
                    });
        } catch (ConditionTimeoutException stalled) {
            // The verdict comes much later. This line shows which faults came before the stall.
            System.out.println("These tasks were not taken in time: " + heads);
            heads.forEach(head -> stalls.add((String) head.get("worker")));
        }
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
}

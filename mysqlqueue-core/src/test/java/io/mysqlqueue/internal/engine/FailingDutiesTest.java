package io.mysqlqueue.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.CoreTestSupport;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.testing.RecordingDataSource;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What the server refuses of the node's background work holds up nothing else. */
class FailingDutiesTest extends CoreTestSupport {

    @Test
    void groupsAreRepairedWhileAnOutcomeIsRefused() {
        AtomicBoolean retried = new AtomicBoolean();
        QueueNode node = closeAfter(QueueNode.builder(new RecordingDataSource(database.dataSource(), call -> {
                    if (Thread.currentThread().getName().endsWith("repair")
                            && call.sql().startsWith("DELETE")) {
                        retried.set(true);
                    }
                }))
                .build());
        long pinned = node.send(OutgoingTask.to("q")).id();
        pin("mysqlqueue_task", "queue_id", "TRUE");
        long head = node.send(OutgoingTask.to("q").groupKey("g").delay(Duration.ofHours(1)))
                .id();
        long next = node.send(OutgoingTask.to("q").groupKey("g")).id();
        node.consume("q", Object.class, task -> {});
        await().until(() -> retried.get() && ids("status = 'blocked'").contains(next));

        jdbc.update("DELETE FROM mysqlqueue_task WHERE queue_id = ?", head);

        await().untilAsserted(() -> assertThat(ids("TRUE")).containsExactly(pinned));
    }

    @Test
    void historyIsCleanedPastAQueueWhoseRowsCannotBeDeleted() {
        QueueNode node = node();
        for (String queue : List.of("a", "b")) {
            node.admin().declareQueue(queue, QueueArguments.NONE.withHistory(Duration.ofHours(1)));
            node.send(OutgoingTask.to(queue).failWith("broken"));
        }
        pin("mysqlqueue_history", "id", "worker = 'a'");

        List.of("a", "b")
                .forEach(queue ->
                        node.admin().updateQueue(queue, QueueArguments.NONE.withHistory(Duration.ofMillis(1))));

        await().untilAsserted(() -> assertThat(jdbc.queryForList("SELECT worker FROM mysqlqueue_history", String.class))
                .containsExactly("a"));
    }

    @Test
    void queuesExpirePastOneThatCannotBeDeleted() {
        QueueNode node = node();
        List<String> queues = List.of("a", "b", "c", "d", "e", "f");
        queues.forEach(queue -> node.admin().declareQueue(queue, QueueArguments.NONE));
        pin("mysqlqueue_queue", "name", "name IN ('a', 'c', 'f')");

        queues.forEach(
                queue -> node.admin().updateQueue(queue, QueueArguments.NONE.withQueueExpires(Duration.ofMillis(500))));

        await().untilAsserted(() -> assertThat(jdbc.queryForList("SELECT name FROM mysqlqueue_queue", String.class))
                .containsExactlyInAnyOrder("a", "c", "f"));
    }

    @Test
    void aDeadNodesTasksAreTakenBackPastOneThatTheServerRefuses() {
        QueueNode node = closeAfter(QueueNode.builder(database.dataSource())
                .leaseTimeout(Duration.ofSeconds(1))
                .build());
        long refused = node.send(OutgoingTask.to("q").title("refused")).id();
        node.send(OutgoingTask.to("q"));
        alterTaskTable("ADD CHECK (queue_title <> 'refused' OR errmsg IS NULL)");

        jdbc.update("UPDATE mysqlqueue_task SET status = 'running', runkey = REPEAT('d', 32)");

        await().untilAsserted(() -> assertThat(ids("status = 'running'")).containsExactly(refused));
    }

    /** Makes the server refuse to delete some rows. */
    private void pin(String table, String key, String condition) {
        jdbc.execute("CREATE TABLE pin AS SELECT %s FROM %s WHERE %s".formatted(key, table, condition));
        jdbc.execute("ALTER TABLE pin ADD FOREIGN KEY (%s) REFERENCES %s (%s)".formatted(key, table, key));
    }

    private List<Long> ids(String condition) {
        return jdbc.queryForList("SELECT queue_id FROM mysqlqueue_task WHERE " + condition, Long.class);
    }
}

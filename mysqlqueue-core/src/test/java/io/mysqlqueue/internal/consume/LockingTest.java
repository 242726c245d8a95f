package io.mysqlqueue.internal.consume;

import static io.mysqlqueue.api.QueueArguments.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.ClientTestSupport;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.testing.RecordingDataSource;
import io.mysqlqueue.testing.RecordingDataSource.Call;
import io.mysqlqueue.testing.RowsRead;
import io.mysqlqueue.testing.Waits;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

class LockingTest extends ClientTestSupport {
    @ParameterizedTest
    @ValueSource(ints = {10, 50})
    void aBatchIsAcknowledgedWithoutTouchingARowThatAnotherSessionHolds(int rows) throws Exception {
        sendAll("q", numbered(rows - 1));
        long other = send("other", "held").id();
        jdbc.execute("ANALYZE TABLE mysqlqueue_task");
        try (Connection rival = database.dataSource().getConnection();
                Statement statement = rival.createStatement()) {
            rival.setAutoCommit(false);
            statement.execute("SELECT * FROM mysqlqueue_task WHERE queue_id = " + other + " FOR UPDATE");
            CyclicBarrier together = new CyclicBarrier(rows - 1);

            client.consume(
                    "q",
                    String.class,
                    DEFAULTS.concurrentConsumers(rows),
                    task -> Waits.hold(together, "the other workers"));
            awaitEmpty("q");

            sendAll("waiting", numbered(rows - 1));
            assertThat(admin.purge("waiting")).isEqualTo(rows - 1);
            rival.rollback();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 1000})
    void aClaimThatHasNotCommittedHoldsOnlyItsOwnRows(int rows) throws Exception {
        sendAll("q", numbered(rows));
        CountDownLatch claimed = new CountDownLatch(1);
        CompletableFuture<Void> commit = new CompletableFuture<>();
        QueueNode slow = node(new RecordingDataSource(database.dataSource(), call -> {
            if (call.sql().contains("SET status = 'running'")) {
                claimed.countDown();
                Waits.get(commit, Waits.LONG_PATIENCE, "leave to commit the claim");
            }
        }));
        List<Object> ofSlow = collect(slow, "q", DEFAULTS.concurrentConsumers(5));
        Waits.await(claimed, "the slow node to claim");

        try {
            assertThat(take("q").body()).isEqualTo("5");
            assertThat(ofSlow).isEmpty();
        } finally {
            commit.complete(null);
        }
        await().until(() -> ofSlow.size() == rows - 1);
    }

    @Test
    void aClaimReadsAboutABatchOnASmallTable() throws Exception {
        assertClaimsAreCheap(10, 0);
    }

    @Test
    void aClaimReadsAboutABatchBehindDelayedRows() throws Exception {
        assertClaimsAreCheap(1000, 5000);
    }

    private void assertClaimsAreCheap(int due, int delayed) throws Exception {
        List<Call> calls = new CopyOnWriteArrayList<>();
        QueueNode node = node(new RecordingDataSource(database.dataSource(), calls::add));
        declare("q", NONE.withMaxPriority(2));
        // Delayed rows fill the lane that is served first, and the due ones are spread over all three.
        long revision = jdbc.queryForObject("SELECT revision FROM mysqlqueue_queue", Long.class);
        jdbc.execute("CREATE TABLE digit (n INT PRIMARY KEY)");
        jdbc.update("INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)");
        jdbc.update("""
                INSERT INTO mysqlqueue_task (worker, params, due_time, priority, lane, revision)
                SELECT 'q', '', UTC_TIMESTAMP() + INTERVAL 1 DAY, 2, 2, ? FROM digit a, digit b, digit c, digit d LIMIT ?""", revision, delayed);
        jdbc.update("""
                INSERT INTO mysqlqueue_task (worker, params, due_time, priority, lane, revision)
                SELECT 'q', '', UTC_TIMESTAMP() - INTERVAL 1 HOUR, c.n % 3, c.n % 3, ? FROM digit a, digit b, digit c LIMIT ?""", revision, due);
        jdbc.execute("ANALYZE TABLE mysqlqueue_task");

        // The consumer is stopped at its second claim, so both forms are seen: from the head, and from a mark.
        Semaphore gate = new Semaphore(1);
        node.consume(
                "q",
                String.class,
                DEFAULTS.concurrentConsumers(2).prefetchCount(2),
                task -> Waits.hold(gate, "the gate to open"));
        Predicate<Call> fromMark =
                call -> call.sql().startsWith("SELECT lane") && call.sql().contains("queue_id > ?");
        await().until(() -> calls.stream().anyMatch(fromMark) || release(gate));

        try (Connection connection = database.dataSource().getConnection()) {
            JdbcTemplate session = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            for (Call call : calls.stream()
                    .filter(any -> any.sql().startsWith("SELECT lane"))
                    .toList()) {
                String plan = session.queryForList(
                                "EXPLAIN FORMAT=TRADITIONAL " + call.sql(),
                                call.arguments().toArray())
                        .toString();
                long before = RowsRead.of(session);
                session.queryForList(call.sql(), call.arguments().toArray());

                assertThat(plan).contains("key=claim", "Using index").doesNotContain("filesort");
                assertThat(RowsRead.of(session) - before).isLessThan(12);
            }
        } finally {
            gate.release(due);
        }
    }

    private static boolean release(Semaphore gate) {
        gate.release(gate.getQueueLength() == 2 ? 1 : 0);
        return false;
    }
}

package io.mysqlqueue.stalls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.api.MySqlQueue;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.Overflow;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.api.QueueFullException;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.PrivateServer;
import io.mysqlqueue.testing.RecordingDataSource;
import io.mysqlqueue.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** Great numbers of rows, which come by plain SQL, are not yet committed, or are deleted and cannot be purged. */
class BulkLoadTest extends OwnServerTestSupport {
    private static final String STALE_SCAN = "ORDER BY revision, expires_at, queue_id";
    private static PrivateServer own;

    @BeforeAll
    static void startServer() {
        own = PrivateServer.startInMemory();
    }

    @AfterAll
    static void stopServer() {
        own.close();
    }

    @Override
    protected DatabaseServer server() {
        return own.server();
    }

    @Test
    void aSendAfterABulkLoadCountsOneBatchAndTheNewestTasksStay() {
        admin.declareQueue("q", QueueArguments.NONE.withMaxLength(3L));
        List<String> statements = new CopyOnWriteArrayList<>();
        context.stop();
        MySqlQueue client = quietClient(statements);
        jdbc.execute(bulkInsert("q", 20_000, "NULL"));
        statements.clear();

        client.send(OutgoingTask.to("q").body("sent"));

        assertThat(statements).filteredOn(sql -> sql.contains(STALE_SCAN)).hasSize(1);
        assertThat(statements).hasSizeLessThan(30);
        node();
        await().untilAsserted(() -> assertThat(jdbc.queryForList(
                        "SELECT CAST(params AS CHAR) FROM mysqlqueue_task ORDER BY queue_id LIMIT 4", String.class))
                .containsExactly("19999", "20000", "sent"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rejectPublishCountsABacklogInShortTransactionsAndReadsEachRowOnce(boolean limitedLater) throws Exception {
        context.stop();
        List<String> statements = new CopyOnWriteArrayList<>();
        MySqlQueue client = quietClient(statements);
        session().execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");

        long few = pagesToCount(client, "few", 10_000, limitedLater);
        statements.clear();
        long many = pagesToCount(client, "many", 50_000, limitedLater);

        assertThat(many).isLessThan(7 * few);
        assertThat(String.join("\n", statements).split("COMMIT|ROLLBACK", 0))
                .allSatisfy(one -> assertThat(one.split(STALE_SCAN, -1)).hasSizeLessThanOrEqualTo(3));
        assertThatThrownBy(() -> client.send(OutgoingTask.to("many"))).isInstanceOf(QueueFullException.class);
    }

    private long pagesToCount(MySqlQueue client, String queue, int rows, boolean limitedLater) {
        QueueArguments limit = QueueArguments.NONE.withMaxLength(rows + 1L).withOverflow(Overflow.REJECT_PUBLISH);
        client.admin().declareQueue(queue, limitedLater ? QueueArguments.NONE : limit);
        jdbc.execute(bulkInsert(queue, rows, "NULL"));
        if (limitedLater) {
            client.admin().updateQueue(queue, limit);
        }
        long before = pageReads();
        client.send(OutgoingTask.to(queue));
        return pageReads() - before;
    }

    @Test
    void oneQueuesHeldLockDelaysNoOtherQueue() throws Exception {
        send("stuck?maxLength=5&messageTtl=1h", "first");
        JdbcTemplate holder = session();
        holder.execute("START TRANSACTION");
        holder.queryForList("SELECT * FROM mysqlqueue_length WHERE worker = 'stuck' AND entry = 0 FOR UPDATE");
        insert("stuck", "for the sweeper");
        long waits = status("Innodb_row_lock_waits");
        CompletableFuture<Exchange> waiting =
                CompletableFuture.supplyAsync(() -> send("stuck", "second"), job -> new Thread(job).start());
        await().until(() -> status("Innodb_row_lock_waits") > waits);

        send("other?maxLength=5&messageTtl=50ms&deadLetterQueue=dead", "expires");
        await().until(() -> count("dead") == 1);

        // The send has given up its wait at least once by then, and begun again.
        await().until(() -> status("Innodb_row_lock_waits") > waits + 1);
        assertThat(waiting).isNotDone();
        holder.execute("COMMIT");
        Waits.get(waiting, "the send to the queue that was locked");
        assertThat(count("stuck")).isEqualTo(3);
    }

    @Test
    void liveTasksSeldomWalkOverRowsThatAreNotYetCommitted() throws Exception {
        AtomicInteger scans = new AtomicInteger();
        context.stop();
        CamelContext node = node(
                new RecordingDataSource(
                        database.dataSource(),
                        call -> scans.addAndGet(call.sql().contains(STALE_SCAN) ? 1 : 0)),
                c -> {});
        Semaphore ran = new Semaphore(0);
        RouteBuilder.addRoutes(
                node, r -> r.from("mysqlqueue:q?maxLength=1000000").process(e -> ran.release()));
        JdbcTemplate loader = session();
        loader.execute("START TRANSACTION");
        loader.execute(bulkInsert("q", 40_000, "NULL"));
        scans.set(0);

        ProducerTemplate sender = node.createProducerTemplate();
        for (int i = 0; i < 200; i++) {
            sender.sendBody("mysqlqueue:q", "live");
            Waits.acquire(ran, 1, "a live task");
        }

        // Each send and each claim would make one.
        assertThat(scans.get()).isBetween(1, 40);
        loader.execute("COMMIT");
        Waits.acquire(ran, 40_000, "the loaded tasks");
    }

    @Test
    void anUrgentRowAtTheEndOfABulkInsertRunsFirst() throws Exception {
        List<Exchange> ran = collect("q?maxPriority=9");

        JdbcTemplate loader = session();
        loader.execute("START TRANSACTION");
        loader.execute(bulkInsert("q", 30_000, "IF(n = 30000, 9, 0)"));
        send("q", "live");
        await().until(() -> ran.size() == 1);

        loader.execute("COMMIT");

        await().until(() -> ran.size() > 1);
        assertThat(ran.get(1).getMessage().getBody(String.class)).isEqualTo("30000");
    }

    @Test
    void aQueueThatKeepsUpReadsNoMoreAsASnapshotAges() throws Exception {
        Semaphore ran = new Semaphore(0);
        routes(r -> r.from("mysqlqueue:q?concurrentConsumers=4").process(e -> ran.release()));
        session().execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");

        // By then the indexes have grown as deep as they will be.
        runBulk(40_000, ran);
        long early = fewestPagesOfOneTask(ran);
        runBulk(160_000, ran);

        // A claim looks at the last second's tasks, so the tries are further apart than that.
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(1100))
                .untilAsserted(() -> assertThat(fewestPagesOfOneTask(ran)).isLessThan(early * 3 / 2));
    }

    @Test
    void tasksRunWhileAnOldTransactionLocksTheGapThatSentinelsNeed() throws Exception {
        Semaphore ran = new Semaphore(0);
        send("unconsumed", "the first row");
        routes(r -> r.from("mysqlqueue:q?concurrentConsumers=4").process(e -> ran.release()));
        JdbcTemplate stuck = session();
        stuck.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        runBulk(40_000, ran);

        stuck.queryForList("SELECT * FROM mysqlqueue_task WHERE queue_id = 0 FOR UPDATE");
        send("q", "one");

        Waits.acquire(ran, 1, "the task");
        awaitEmpty("q");
    }

    private void runBulk(int tasks, Semaphore ran) throws InterruptedException {
        jdbc.execute(bulkInsert("q", tasks, "NULL"));
        Waits.acquire(ran, tasks, "the bulk of the tasks");
        // The node takes three seconds to notice the snapshot.
        awaitLeasesRenewedFor(Duration.ofSeconds(4));
    }

    /** The counter is the whole server's, so other work can add to any sample. A walk over deleted rows adds to all. */
    private long fewestPagesOfOneTask(Semaphore ran) throws InterruptedException {
        long fewest = Long.MAX_VALUE;
        for (int i = 0; i < 15; i++) {
            long before = pageReads();
            send("q", "one");
            Waits.acquire(ran, 1, "one task");
            fewest = Math.min(fewest, pageReads() - before);
        }
        return fewest;
    }

    /** Returns a client with no background jobs, whose statements are recorded. */
    private MySqlQueue quietClient(List<String> statements) {
        return closeAfter(
                QueueNode.builder(new RecordingDataSource(database.dataSource(), call -> statements.add(call.sql())))
                        .background(false)
                        .build());
    }

    private long pageReads() {
        return status("Innodb_buffer_pool_read_requests");
    }
}

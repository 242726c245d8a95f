package io.mysqlqueue.stalls;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.api.QueueStatus;
import io.mysqlqueue.api.RetryLaterException;
import io.mysqlqueue.api.Task;
import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.PrivateServer;
import io.mysqlqueue.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

/** What operators do to a server that is at work. */
class BackupTest extends OwnServerTestSupport {
    private static PrivateServer own;

    @BeforeAll
    static void startServer() {
        own = PrivateServer.startWithOwnClock("--log-bin=binlog", "--server-id=1", "--binlog-format=ROW");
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
    void noLockOfABackupOrAnAlterStallsTheQueuesOrFailsASend() throws Exception {
        List<String> queues = List.of("timed?messageTtl=1h", "limited?maxLength=1000000", "capped?maxConcurrency=3");
        List<CamelContext> nodes = List.of(context, node());
        Set<Object> ran = ConcurrentHashMap.newKeySet();
        for (CamelContext node : nodes) {
            RouteBuilder.addRoutes(
                    node,
                    r -> queues.forEach(queue -> r.from("mysqlqueue:" + queue + "&concurrentConsumers=2")
                            .process(e -> ran.add(e.getMessage().getBody()))));
        }
        JdbcTemplate operator = session();
        // A cycle would last for the server's innodb_lock_wait_timeout of 50 s, and so make the statement fail.
        operator.execute("SET SESSION lock_wait_timeout = 20");
        AtomicBoolean working = new AtomicBoolean(true);
        AtomicInteger sent = new AtomicInteger();

        inParallel(7, thread -> {
            if (thread == 6) {
                try {
                    operate(operator, ran);
                } finally {
                    working.set(false);
                }
            }
            ProducerTemplate sender = nodes.get(thread % 2).createProducerTemplate();
            while (working.get()) {
                sender.sendBody("mysqlqueue:" + queues.get(thread % 3), "task " + sent.incrementAndGet());
                await().until(() -> !working.get() || sent.get() - ran.size() < 100);
            }
        });

        await().until(() -> ran.size() == sent.get());
    }

    private static void operate(JdbcTemplate operator, Set<Object> ran) {
        for (int round = 0; round < 8; round++) {
            for (List<String> statements : List.of(
                    List.of("FLUSH TABLES WITH READ LOCK", "UNLOCK TABLES"),
                    // This is what mariadb-dump --single-transaction --flush-logs begins with.
                    List.of(
                            "FLUSH TABLES",
                            "FLUSH TABLES WITH READ LOCK",
                            "FLUSH LOGS",
                            "START TRANSACTION WITH CONSISTENT SNAPSHOT",
                            "UNLOCK TABLES",
                            "COMMIT"),
                    List.of("ALTER TABLE mysqlqueue_task COMMENT = 'round " + round + "'"),
                    List.of("ALTER TABLE mysqlqueue_task FORCE"))) {
                int before = ran.size();
                await().until(() -> ran.size() > before + 20);
                statements.forEach(operator::execute);
            }
        }
    }

    @Test
    void aClockThatJumpsAheadTakesNoTaskFromAHealthyNode() throws Exception {
        CountDownLatch finish = new CountDownLatch(1);
        List<Object> started = new CopyOnWriteArrayList<>();
        for (CamelContext node : List.of(context, node(), node())) {
            RouteBuilder.addRoutes(
                    node,
                    r -> r.from("mysqlqueue:q?concurrentConsumers=2&retryDelay=0")
                            .process(e -> {
                                started.add(e.getMessage().getBody());
                                Waits.hold(finish, "the clock's steps");
                            }));
        }
        send("q?batch=true&groupKey=g", List.of("first", "second"));
        await().until(() -> !started.isEmpty());
        // The group's row is made at the first claim, so a reclaim would show in the task alone.
        for (int steps = 0; steps < 4; steps++) {
            own.stepClock(60);
            awaitLeasesRenewedFor(Duration.ofSeconds(1));
        }

        assertThat(tasks("q")).extracting(Task::attempts).containsExactly(0, 0);
        finish.countDown();
        awaitEmpty("q");
        assertThat(started).containsExactly("first", "second");
    }

    @Test
    void afterAStepBackLaterSendsGoFirstButNotWithinAGroup() throws Exception {
        send("q", "early");
        send("q?groupKey=g", "early in the group");

        own.stepClock(-600);
        send("q?groupKey=g", "late in the group");
        send("q", "late");
        assertThat(drain("q")).containsExactly("late");

        own.stepClock(600);
        assertThat(drain("q")).containsExactly("early", "early in the group", "late in the group");
    }

    @Test
    void aHeldQueueDoesNotWaitForAClockThatHasSteppedBack() throws Exception {
        AtomicBoolean down = new AtomicBoolean(true);
        List<Object> ran = new CopyOnWriteArrayList<>();
        routes(r -> r.from("mysqlqueue:q").process(e -> {
            if (down.get()) {
                throw RetryLaterException.holdQueue(Duration.ofSeconds(2), null);
            }
            ran.add(e.getMessage().getBody());
        }));
        send("q", "early");
        await().until(() -> status().heldUntil() != null);

        own.stepClock(-600);
        down.set(false);
        send("q", "late");

        await().until(() -> ran.contains("late") && status().heldUntil() == null);
    }

    @Test
    void aHoldKeepsItsDelayWhenTheClockStepsBack() {
        send("q", "early");
        Exchange early = take("q");
        early.setException(RetryLaterException.holdQueue(Duration.ofHours(1), null));
        settle(early);
        QueueStatus before = status();

        own.stepClock(-600);
        send("q", "late");

        assertThat(drain("q")).isEmpty();
        QueueStatus after = status();
        assertThat(Duration.between(after.heldSince(), after.heldUntil())).isEqualTo(Duration.ofHours(1));
        assertThat(Duration.between(after.heldUntil(), before.heldUntil()))
                .isBetween(Duration.ofSeconds(500), Duration.ofSeconds(600));
    }

    private QueueStatus status() {
        return admin.queueStatuses().get(0);
    }
}

package io.mysqlqueue.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.mysqlqueue.CoreTestSupport;
import io.mysqlqueue.spi.ConsumerSettings;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.spi.RetryPolicy;
import io.mysqlqueue.spi.StoredHeaders;
import io.mysqlqueue.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The client consumes, with no Camel. */
class ConsumingTest extends CoreTestSupport {
    private static final ConsumeOptions DEFAULTS = ConsumeOptions.defaults();
    private static final ConsumeOptions ONCE = DEFAULTS.maximumRetryAttempts(1);
    private static final ConsumeOptions QUICK_RETRIES = DEFAULTS.retryDelay(Duration.ZERO);

    public sealed interface Payment {}

    public record Card(int cents) implements Payment {}

    public record Cash(int cents) implements Payment {}

    private final MySqlQueue queue =
            closeAfter(MySqlQueue.builder(database.dataSource()).build());
    private final List<Object> seen = new CopyOnWriteArrayList<>();

    @Test
    void aBodyArrivesAsItsTypeOrFailsItsAttempt() {
        queue.consume("pay", Payment.class, ONCE, task -> seen.addAll(List.of(task.body(), task.headers())));
        queue.send(OutgoingTask.to("pay").body(new Cash(5)).header("till", "north"));
        queue.consume("card", Card.class, ONCE, task -> seen.add(task.body()));
        queue.send(OutgoingTask.to("card").body(Map.of("cents", "many")));
        queue.send(OutgoingTask.to("card"));

        awaitSettled("pay");
        assertThat(awaitSettled("card"))
                .extracting(Task::error)
                .satisfiesExactlyInAnyOrder(
                        error -> assertThat(error).contains("does not fit", "'cents'"),
                        error -> assertThat(error).contains("has no body"));
        assertThat(seen).containsExactly(new Cash(5), Map.of("till", "north"));
    }

    @Test
    void bytesBecomeTextInTheirCharsetOrFail() {
        byte[] latin = "Zoë".getBytes(ISO_8859_1);
        queue.send(OutgoingTask.to("q").body("Zoë".getBytes(UTF_8)));
        queue.send(OutgoingTask.to("q").body(latin).header(StoredHeaders.CHARSET, "ISO-8859-1"));
        queue.send(OutgoingTask.to("q").body(latin));
        queue.send(OutgoingTask.to("raw").body(latin).header(StoredHeaders.CHARSET, "ISO-8859-1"));
        queue.consume("q", String.class, ONCE, task -> seen.add(task.body()));

        List<Task> failed = awaitSettled("q");
        queue.consume("raw", byte[].class, ONCE, task -> seen.add(task.body()));
        awaitSettled("raw");

        assertThat(seen).containsExactly("Zoë", "Zoë", latin);
        assertThat(failed).singleElement().satisfies(task -> assertFailed(task, "0", "no UTF-8"));
    }

    @Test
    void eachExceptionHasItsOutcome() {
        send("q", "done", "fail", "error", "reject", "wrapped", "later", "worst");
        queue.consume("q", String.class, QUICK_RETRIES.maximumRetryAttempts(2), task -> {
            seen.add(task.body() + task.attempt());
            switch (task.body()) {
                case "fail" -> throw new IOException("disk");
                case "error" -> throw new StackOverflowError("deep");
                case "reject" -> throw new RejectTaskException("bad", new IOException("why"));
                case "wrapped" -> throw new CompletionException(new RejectTaskException("inner"));
                case "later" -> throw new RetryLaterException(Duration.ofDays(1));
                case "worst" -> {
                    task.fail(new RejectTaskException("first"));
                    throw new RetryLaterException(Duration.ZERO);
                }
                default -> {}
            }
        });

        List<Task> left = awaitSettled("q");
        assertThat(seen)
                .containsExactlyInAnyOrder(
                        "done1", "fail1", "fail2", "error1", "error2", "reject1", "wrapped1", "later1", "worst1");
        assertThat(left)
                .filteredOn(task -> task.state() == TaskState.FAILED)
                .extracting(Task::error)
                .containsExactlyInAnyOrder(
                        "java.io.IOException: disk",
                        "java.lang.StackOverflowError: deep",
                        "bad\nCaused by: java.io.IOException: why",
                        "inner",
                        "first");
        assertThat(left)
                .filteredOn(task -> task.state() != TaskState.FAILED)
                .extracting(Task::state, Task::attempts)
                .containsExactly(tuple(TaskState.DELAYED, 0));
    }

    @Test
    void aTransactedStepCommitsItsWritesAndSendsOnlyWithItsCursor() {
        jdbc.execute("CREATE TABLE page (number INT)");
        send("q", "x");
        queue.consume("q", String.class, QUICK_RETRIES.transacted(true), task -> {
            int page = Integer.parseInt(task.cursor()) + 1;
            jdbc.update("INSERT INTO page VALUES (?)", page);
            send("next", "page " + page);
            task.moveCursor(page);
            task.remaining(3 - page);
            seen.add(page);
            if (page == 2 && task.attempt() == 1) {
                throw new IOException("once");
            }
        });

        assertThat(awaitSettled("q")).isEmpty();
        assertThat(seen).containsExactly(1, 2, 2, 3);
        assertThat(jdbc.queryForList("SELECT number FROM page", Integer.class)).containsExactlyInAnyOrder(1, 2, 3);
        assertThat(tasks("next")).hasSize(3);
    }

    @Test
    void aTaskWithACursorIsNotFinishedBySilence() {
        send("q", "moved", "stepped", "negative", "paused");
        queue.consume("q", String.class, ONCE, task -> {
            if (!task.cursor().equals("0")) {
                return;
            }
            task.moveCursor(task.body());
            switch (task.body()) {
                case "stepped" -> task.remaining(true);
                case "negative" -> task.remaining(-1);
                case "paused" -> {
                    task.remaining(7);
                    task.delayNextStep(Duration.ofDays(1));
                }
                default -> {}
            }
        });

        assertThat(awaitSettled("q"))
                .satisfiesExactlyInAnyOrder(
                        task -> assertFailed(task, "0", "ended without remaining"),
                        task -> assertFailed(task, "stepped", "ended without remaining"),
                        task -> assertFailed(task, "0", "not '-1'"),
                        task -> {
                            assertThat(task.cursor()).isEqualTo("paused");
                            assertThat(task.remaining()).isEqualTo(7);
                            assertThat(task.dueTime()).isAfter(Instant.now().plus(Duration.ofHours(1)));
                        });
    }

    @Test
    void aRequestGetsItsReplyOrTheFailure() {
        queue.consume("price", int.class, ONCE, task -> {
            if (task.body() < 0) {
                throw new RejectTaskException("negative");
            }
            task.reply(new Card(task.body() * 2), Map.of("currency", "EUR"));
        });

        assertThat(Waits.get(queue.request(OutgoingTask.to("price").body(4), Waits.PATIENCE, Payment.class), "a reply"))
                .isEqualTo(new Card(8));
        assertThat(Waits.get(request("price", 4), "a reply").headers()).containsEntry("currency", "EUR");
        assertThatThrownBy(() -> Waits.get(request("price", -1), "a failure"))
                .hasCauseInstanceOf(RequestFailedException.class)
                .hasMessageContaining("negative");
    }

    @Test
    void aBatchFailsOneMemberOrRunsAgainOneByOne() {
        send("q", "a", "refused", "b", "c", "throws", "d");
        queue.consumeBatches("q", String.class, ONCE.maxBatchSize(3).maxBatchWait(Duration.ZERO), tasks -> {
            List<String> bodies = tasks.stream().map(RunningTask::body).toList();
            seen.add(bodies);
            if (bodies.contains("throws")) {
                throw new IOException("whole");
            }
            tasks.stream()
                    .filter(task -> task.body().equals("refused"))
                    .forEach(task -> task.fail(new RejectTaskException("member")));
        });

        assertThat(awaitSettled("q"))
                .extracting(Task::error)
                .containsExactlyInAnyOrder("member", "java.io.IOException: whole");
        assertThat(seen)
                .containsExactlyInAnyOrder(
                        List.of("a", "refused", "b"),
                        List.of("c", "throws", "d"),
                        List.of("c"),
                        List.of("throws"),
                        List.of("d"));
    }

    @Test
    void stepsRunSideBySideAndAreInterruptedAtTheirTimeout() {
        CyclicBarrier both = new CyclicBarrier(2);
        send("pair", "a", "b");
        send("slow", "a");
        queue.consume("pair", String.class, ONCE.concurrentConsumers(2), task -> Waits.hold(both, "the other step"));
        queue.consume("slow", String.class, ONCE.taskTimeout(Duration.ofMillis(100)), task -> holdForEver());

        assertThat(awaitSettled("pair")).isEmpty();
        assertThat(awaitSettled("slow")).singleElement().satisfies(task -> assertFailed(task, "0", "timed out"));
    }

    @Test
    void closingTheClientLetsAStepFinishThoughItRequestsFromAnotherConsumer() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        CountDownLatch closing = new CountDownLatch(1);
        queue.consume("echo", String.class, task -> task.reply(task.body()));
        send("q", "running", "unstarted");
        queue.consume("q", String.class, task -> {
            begun.countDown();
            Waits.hold(closing, "the close");
            seen.add(Waits.get(request("echo", task.body()), "the echo").body());
        });
        Waits.await(begun, "the step");

        Thread closer = new Thread(queue::close);
        closer.start();
        await().until(() -> closer.getState() == Thread.State.TIMED_WAITING);
        closing.countDown();
        await().until(() -> !closer.isAlive());

        assertThat(seen).containsExactly("running");
        assertThat(node().admin().listTasks(TaskFilter.all(), 10))
                .extracting(Task::state, Task::attempts)
                .containsExactly(tuple(TaskState.READY, 0));
        assertThatThrownBy(() -> queue.consume("q", String.class, task -> {})).hasMessageContaining("closed");
    }

    @Test
    void aWorkerThatClosesItsConsumerLetsTheOtherStepsFinish() {
        CompletableFuture<QueueConsumer> consumer = new CompletableFuture<>();
        CompletableFuture<Thread> closer = new CompletableFuture<>();
        CyclicBarrier bothRun = new CyclicBarrier(2);
        CountDownLatch closing = new CountDownLatch(1);
        send("q", "closes", "other");
        consumer.complete(queue.consume("q", String.class, DEFAULTS.concurrentConsumers(2), task -> {
            Waits.hold(bothRun, "the other step");
            if (task.body().equals("closes")) {
                QueueConsumer own = consumer.get();
                closer.complete(Thread.currentThread());
                own.close();
            } else {
                Waits.hold(closing, "the close");
            }
            seen.add(task.body());
        }));

        await().until(() -> closer.isDone() && closer.get().getState() == Thread.State.TIMED_WAITING);
        closing.countDown();

        await().until(() -> seen.contains("closes"));
        assertThat(seen).containsExactly("other", "closes");
        assertThat(awaitSettled("q")).isEmpty();
    }

    @Test
    void aStepThatOutlastsTheShutdownTimeoutGoesBackUncharged() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        send("q", "x");
        QueueConsumer consumer = queue.consume("q", String.class, ONCE.shutdownTimeout(Duration.ofMillis(50)), task -> {
            begun.countDown();
            holdForEver();
        });
        Waits.await(begun, "the step");

        consumer.close();
        consumer.close();

        await().untilAsserted(() -> assertThat(tasks("q"))
                .extracting(Task::state, Task::attempts)
                .containsExactly(tuple(TaskState.READY, 0)));
        queue.consume("q", String.class, task -> seen.add(task.attempt()));
        assertThat(awaitSettled("q")).isEmpty();
        assertThat(seen).containsExactly(1);
    }

    @Test
    void badOptionsAreRefusedBeforeAnythingIsDeclared() {
        Map.of(
                        DEFAULTS.concurrentConsumers(0), "concurrentConsumers must be from 1",
                        DEFAULTS.prefetchCount(10_001), "prefetchCount must be from 1",
                        DEFAULTS.maximumRetryAttempts(0), "must be at least 1",
                        DEFAULTS.retryMultiplier(Double.NaN), "retryMultiplier",
                        DEFAULTS.retryDelay(Duration.ofSeconds(-1)), "retryDelay must be",
                        DEFAULTS.maximumRetryDelay(Duration.ofMillis(5)), "(5ms) is less than retryDelay (1s)",
                        DEFAULTS.taskTimeout(Duration.ofDays(4000)), "taskTimeout must be",
                        DEFAULTS.shutdownTimeout(Duration.ofSeconds(-1)), "shutdownTimeout must be",
                        DEFAULTS.maxBatchWait(Duration.ZERO), "without a maxBatchSize",
                        DEFAULTS.maxBatchSize(5), "Call consumeBatches")
                .forEach((options, mend) -> assertThatThrownBy(
                                () -> queue.consume("q", String.class, options, task -> {}))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining(mend));
        assertThatThrownBy(() -> queue.consumeBatches("q", String.class, DEFAULTS, tasks -> {}))
                .hasMessageContaining("needs a maxBatchSize");
        QueueNode sender = closeAfter(
                QueueNode.builder(database.dataSource()).background(false).build());
        assertThatThrownBy(() -> sender.consume("q", String.class, task -> {})).hasMessageContaining("background");

        assertThat(jdbc.queryForObject("SELECT COUNT(*) FROM mysqlqueue_queue", Integer.class))
                .isZero();
        assertThat(ConsumerSettings.of(DEFAULTS))
                .isEqualTo(new ConsumerSettings(
                        1,
                        1000,
                        1,
                        Duration.ZERO,
                        false,
                        Duration.ofMinutes(5),
                        new RetryPolicy(10, Duration.ofSeconds(1), 2, Duration.ofMinutes(10)),
                        false));
    }

    private void send(String name, String... bodies) {
        queue.sendAll(
                Stream.of(bodies).map(body -> OutgoingTask.to(name).body(body)).toList());
    }

    private CompletableFuture<Reply> request(String name, Object body) {
        return queue.request(OutgoingTask.to(name).body(body), Waits.PATIENCE);
    }

    private List<Task> tasks(String name) {
        return queue.admin().listTasks(TaskFilter.inQueue(name), 100);
    }

    /**
     * Waits until a queue has only tasks that have failed or are put off for long, and returns those. The state alone does not tell,
     * because a task that falls due while it is being read is listed as delayed.
     */
    private List<Task> awaitSettled(String name) {
        Instant muchLater = Instant.now().plus(Duration.ofHours(1));
        Predicate<Task> settled = task -> task.state() == TaskState.FAILED
                || (task.state() == TaskState.DELAYED && task.dueTime().isAfter(muchLater));
        return await().until(() -> tasks(name), tasks -> tasks.stream().allMatch(settled));
    }

    private static void assertFailed(Task task, String cursor, String error) {
        assertThat(task.state()).isEqualTo(TaskState.FAILED);
        assertThat(task.cursor()).isEqualTo(cursor);
        assertThat(task.error()).contains(error);
    }

    private static void holdForEver() throws InterruptedException {
        Waits.hold(new CountDownLatch(1), "an interrupt");
    }
}

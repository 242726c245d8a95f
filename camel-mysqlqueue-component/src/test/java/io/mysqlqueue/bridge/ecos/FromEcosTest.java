package io.mysqlqueue.bridge.ecos;

import static io.mysqlqueue.bridge.ecos.EcosBridges.FROM_ECOS;
import static io.mysqlqueue.bridge.ecos.EcosBridges.TO_ECOS;
import static io.mysqlqueue.bridge.ecos.Shop.WORKER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskDetail;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.bridge.ecos.Shop.Variant;
import io.mysqlqueue.camel.MySqlQueueComponent;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FromEcosTest extends BridgeTestSupport {
    private static final String FENCED = "mqfence_0123456789abcdef0123456789abcdef." + WORKER;

    @Override
    protected void configure(MySqlQueueComponent component) {
        component.setMaxMessageSize("1000");
    }

    @ParameterizedTest
    @EnumSource
    void movesTheChosenWorkersRowsWithTitleStartTimeAndCursor(Variant variant) {
        Shop shop = closeAfter(new Shop(variant, "vmc_"));
        shop.add("other.run", "stays", "N;");
        shop.add(WORKER, "到货 ${body} '#?", "a:2:{s:2:\"id\";i:7;s:4:\"tags\";a:1:{i:0;s:3:\"茶\";}}");
        shop.change("到货 ${body} '#?", "cursor_id = ' page=2&{{x}} '");
        shop.add("Image_Rebuild.run", "", "b:0;");

        // Such a pool would roll back the fence and the delete.
        bridge(
                FROM_ECOS,
                shop.database.newPool(pool -> pool.setAutoCommit(false)),
                "tablePrefix",
                "vmc_",
                "workers",
                WORKER + ", image_rebuild.run");

        awaitRowsLeft(shop, "stays");
        TaskDetail moved =
                admin.getTask(awaitTask(WORKER, TaskStatus.HIBERNATE).id()).orElseThrow();
        assertThat(moved.body()).isEqualTo(Map.of("id", 7, "tags", List.of("茶")));
        assertThat(moved.headers()).isEmpty();
        assertThat(moved.task())
                .extracting(Task::title, Task::startTime, Task::cursor)
                .containsExactly("到货 ${body} '#?", Instant.ofEpochSecond(Shop.STARTED), " page=2&{{x}} ");
        assertThat(drain("image_rebuild.run")).containsExactly(false);
        assertThat(shop.column("CONCAT(worker, ' ', status)")).containsExactly("other.run hibernate");
    }

    @Test
    @Tag(NATIVE)
    void leavesRowsThatPhpHasTouched() {
        Shop shop = shopWithARowInEachState();
        start(shop);
        awaitRowsLeft(shop, "between steps", "timed out", "running", "paused", "failed");
        assertThat(tasks(WORKER)).extracting(Task::title).containsExactly("new");
    }

    @Test
    void takesBegunRowsWithTheirCursorsIfAsked() {
        Shop shop = shopWithARowInEachState();
        start(shop, "takeBegunRows", "true");
        awaitRowsLeft(shop, "running", "paused", "failed");
        assertThat(tasks(WORKER)).extracting(Task::cursor).containsExactly("20", "40", "0");
    }

    @Test
    @Tag(NATIVE)
    void aCorruptValueBecomesAFailedTaskWithItsBytes() {
        Shop shop = shop();
        String cut = "a:1:{s:5:\"title\";s:22:\"到货啦";
        shop.add(WORKER, "cut", cut);
        shop.add(WORKER, "good", "i:1;");
        start(shop);

        awaitRowsLeft(shop);
        Task failed = awaitTask(WORKER, TaskStatus.FAILURE);
        assertThat(failed.title()).isEqualTo("cut");
        assertThat(failed.error()).contains("ends too soon");
        assertThat(admin.getTask(failed.id()).orElseThrow().body()).isEqualTo(cut.getBytes(UTF_8));
        assertThat(drain(WORKER)).containsExactly(1);
    }

    @Test
    @Tag(NATIVE)
    void aRowTooLargeIsKeptAndHoldsUpNoOther() {
        Shop shop = shop();
        String tooLarge = "s:2000:\"" + "x".repeat(2000) + "\";";
        shop.add(WORKER, "too large", tooLarge);
        shop.add(WORKER, "grows as JSON", "a:1:{i:0;s:500:\"" + "\1".repeat(500) + "\";}");
        shop.add(WORKER, "good", "i:1;");
        start(shop);

        awaitRowsLeft(shop, "too large");
        assertThat(shop.column("params")).containsExactly(tooLarge);
        assertThat(awaitTask(WORKER, TaskStatus.FAILURE).error()).contains("maxMessageSize");
        assertThat(drain(WORKER)).containsExactly(1);
    }

    @Test
    @Tag(NATIVE)
    void aRowCopiedBeforeACrashIsNotCopiedAgainEvenWhenItsTaskHasFinished() {
        Shop shop = shop();
        start(shop);
        // The third has the first's id, as after a restart of the server, but a token of its own.
        for (String worker : List.of(FENCED, FENCED, WORKER)) {
            shop.jdbc.update(
                    "INSERT INTO sdb_base_queue (queue_id, queue_title, start_time, worker, params) VALUES (1, '', 0, ?, ?)",
                    worker,
                    "s:1:\"" + worker.charAt(0) + "\";");
            awaitRowsLeft(shop);
            drain(WORKER).forEach(body -> insert("seen", body.toString()));
        }
        assertThat(drain("seen")).containsExactly("m", "b");
    }

    @Test
    @Tag(NATIVE)
    void aFullQueueHoldsBackOneRowAndLeavesTheRestToPhp() {
        Shop shop = shop();
        send(WORKER + "?maxLength=1&overflow=reject-publish", 0);
        Stream.of(1, 2).forEach(n -> shop.add(WORKER, "row " + n, "i:" + n + ";"));
        shop.add("other.run", "other", "N;");
        start(shop, "workers", WORKER + ",other.run");

        awaitRowsLeft(shop, "row 1", "row 2");
        assertThat(shop.column("status")).containsExactly("paused", "hibernate");
        for (int expected = 0; expected < 3; expected++) {
            Exchange next = take(WORKER);
            assertThat(next.getMessage().getBody()).isEqualTo(expected);
            settle(next);
        }
    }

    @Test
    @Tag(NATIVE)
    void aQueuesTtlCountsFromTheMove() {
        Shop shop = shop();
        send(WORKER + "?messageTtl=1h", "sent now");
        shop.add(WORKER, "years old", "N;");
        start(shop);
        awaitRowsLeft(shop);
        List<Task> tasks = tasks(WORKER);
        assertThat(tasks.get(1).expiresAt()).isAfterOrEqualTo(tasks.get(0).expiresAt());
    }

    @Test
    @Tag(NATIVE)
    void groupsTasksByTitleIfAsked() {
        Shop shop = shop();
        Stream.of("stock 1", "", "stock 1").forEach(title -> shop.add(WORKER, title, "N;"));
        start(shop, "groupByTitle", "true");
        awaitRowsLeft(shop);
        assertThat(tasks(WORKER))
                .extracting(Task::groupKey)
                .containsExactly("title:stock 1", "title:", "title:stock 1");
    }

    @Test
    void oppositeBridgesDoNotLoopARow() throws Exception {
        Shop shop = shop();
        shop.installTrigger();
        start(shop, "takeBegunRows", "true");
        bridge(TO_ECOS, shop.database.dataSource(), "queue", WORKER);

        // The bridge passed over the first row when it took the second.
        for (int rows = 1; rows <= 2; rows++) {
            shop.add(WORKER, "row", "N;");
            int expected = rows;
            await().until(() ->
                    shop.column("task_name").stream().filter(Objects::nonNull).count() == expected);
        }
        assertThat(shop.column("queue_id")).containsExactly("2", "4");
    }

    @Test
    @Tag(NATIVE)
    void aBadParameterFailsAtStartNamingTheMend() {
        Shop shop = shop();
        Map.of(
                        List.of("tablePrefix", "vmc_"), "no ECOS table vmc_base_queue. Set tablePrefix",
                        List.of("tablePrefix", "a; DROP "), "tablePrefix must be letters",
                        List.of("workers", "send_mail"), "workers must be class.method",
                        List.of("workers", "a." + "b".repeat(158)), "at most 159 characters",
                        List.of("takeBegunRows", "yes"), "takeBegunRows must be true or false",
                        List.of("takeBegun", "true"), "no parameter 'takeBegun'",
                        List.of("pollInterval", "0"), "pollInterval must be a time",
                        List.of("dedupWindow", "0s"), "dedupWindow must be a time above zero",
                        List.of("dataSource", "nope"), "must be the name of a DataSource bean")
                .forEach((parameter, message) -> assertThatException()
                        .isThrownBy(() -> start(shop, parameter.get(0), parameter.get(1)))
                        .withStackTraceContaining(message));
    }

    private Shop shop() {
        return closeAfter(new Shop(Variant.ECSTORE));
    }

    private Shop shopWithARowInEachState() {
        Shop shop = shop();
        Stream.of("between steps", "timed out", "running", "paused", "failed", "new")
                .forEach(title -> shop.add(WORKER, title, "N;"));
        shop.change("between steps", "runkey = 'k', worker_active = UNIX_TIMESTAMP(), cursor_id = '20'");
        shop.change(
                "timed out",
                "status = 'running', runkey = 'k', worker_active = UNIX_TIMESTAMP() - 301, cursor_id = '40'");
        shop.change("running", "status = 'running', runkey = 'k', worker_active = UNIX_TIMESTAMP()");
        shop.change("paused", "status = 'paused'");
        shop.change("failed", "status = 'failure', runkey = 'k', worker_active = 1");
        return shop;
    }

    private void start(Shop shop, String... parameters) {
        bridge(
                FROM_ECOS,
                shop.database.dataSource(),
                Stream.concat(Stream.of("workers", WORKER, "pollInterval", "50ms"), Stream.of(parameters))
                        .toArray(String[]::new));
    }

    private static void awaitRowsLeft(Shop shop, String... titles) {
        await().untilAsserted(() -> assertThat(shop.column("queue_title")).containsExactly(titles));
    }
}

package io.mysqlqueue.bridge.ecos;

import static io.mysqlqueue.bridge.ecos.EcosBridges.TO_ECOS;
import static io.mysqlqueue.bridge.ecos.Shop.WORKER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.bridge.ecos.Shop.Variant;
import io.mysqlqueue.camel.MySqlQueueConstants;
import java.util.List;
import java.util.Map;
import org.apache.camel.builder.DeadLetterChannelBuilder;
import org.apache.camel.builder.RouteConfigurationBuilder;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ToEcosTest extends BridgeTestSupport {

    @ParameterizedTest
    @EnumSource
    @Tag(NATIVE)
    void realPhpRunsWhatWeWrite(Variant variant) throws Exception {
        Shop shop = closeAfter(new Shop(variant));
        send(
                "notices?title=🙏" + "长".repeat(60) + "&cursor=20&startTime=2020-01-01T00:00:00Z",
                Map.of("to", List.of(7L, 19.9, true, "茶 '\"\\\0", "谢谢🙏")));
        send("notices", new byte[] {0, '\\', (byte) 0xFF});

        bridge(TO_ECOS, shop.database.newPool(pool -> pool.setAutoCommit(false)), "queue", "notices", "worker", WORKER);

        awaitEmpty("notices");
        assertThat(shop.column("queue_title")).containsExactly("\uFFFD" + "长".repeat(49), WORKER);
        assertThat(shop.column("start_time")).startsWith("1577836800");
        shop.startPhp("unchanged", "calm");
        await().until(() -> shop.ranByPhp().size() == 2);
        assertThat(shop.textsRanByPhp())
                .contains("a:1:{s:2:\"to\";a:5:{i:0;i:7;i:1;d:19.9;i:2;b:1;i:3;s:8:\"茶 '\"\\\0\";i:4;s:10:\"谢谢🙏\";}}");
        assertThat(shop.ranByPhp()).contains(new byte[] {'s', ':', '3', ':', '"', 0, '\\', (byte) 0xFF, '"', ';'});
        assertThat(shop.jdbc.queryForList("SELECT cursor_id FROM ran", String.class))
                .containsExactlyInAnyOrder("20", "0");
    }

    @Test
    void aTaskThatTheTableWouldCutFailsHere() {
        Shop shop = closeAfter(new Shop(Variant.OF_2010));
        int longest = 65_535 - "s:12345:\"\";".length();
        send(WORKER, "x".repeat(longest + 1));
        send(WORKER + "?cursor=" + "9".repeat(256), "long cursor");
        send(WORKER, "x".repeat(longest));

        bridge(TO_ECOS, shop.database.newPool(pool -> pool.setConnectionInitSql("SET sql_mode = ''")), "queue", WORKER);

        await().until(() -> count(WORKER) == 2 && count(WORKER, TaskStatus.FAILURE) == 2);
        assertThat(tasks(WORKER))
                .extracting(Task::error)
                .satisfiesExactly(
                        error -> assertThat(error).contains("65536 bytes", "only 65535", "LONGTEXT"),
                        error -> assertThat(error).contains("cursor_id holds at most 255"));
        assertThat(shop.column("LENGTH(params)")).containsExactly("65535");
    }

    @Test
    @Tag(NATIVE)
    void aTaskInMidCursorIsHandedOverWhole() {
        Shop shop = closeAfter(new Shop(Variant.OMS));
        send(WORKER, "long");
        settle(take(WORKER), MySqlQueueConstants.CURSOR, "500", MySqlQueueConstants.REMAINING, true);
        bridge(TO_ECOS, shop.database.dataSource(), "queue", WORKER);
        awaitEmpty(WORKER);
        assertThat(shop.column("cursor_id")).containsExactly("500");
    }

    @Test
    @Tag(NATIVE)
    void aTaskRepeatedAfterACrashFindsItsRowButAnEqualTaskGetsItsOwn() {
        Shop shop = closeAfter(new Shop(Variant.OMS));
        bridge(TO_ECOS, shop.database.dataSource(), "queue", WORKER);
        for (long id : List.of(1L, 1L, 2L)) {
            // As a task is left when it has been reclaimed from a dead node.
            jdbc.update(
                    "INSERT INTO mysqlqueue_task (queue_id, worker, params, start_time, attempts, crashes) VALUES (?, ?, 'x', 9, 1, 1)",
                    id,
                    WORKER);
            awaitEmpty(WORKER);
        }
        assertThat(shop.column("params")).hasSize(2);
    }

    @Test
    @Tag(NATIVE)
    void tasksWaitOutTroubleInTheShopsDatabaseWhateverTheApplicationHandles() throws Exception {
        context.addRoutesConfigurations(new RouteConfigurationBuilder() {
            @Override
            public void configuration() {
                routeConfiguration().onException(Exception.class).handled(true);
            }
        });
        context.getCamelContextExtension().setErrorHandlerFactory(new DeadLetterChannelBuilder("log:lost"));
        Shop shop = closeAfter(new Shop(Variant.ECSTORE));
        bridge(TO_ECOS, shop.database.dataSource(), "queue", WORKER);
        shop.jdbc.execute("RENAME TABLE sdb_base_queue TO away");
        jdbc.update("INSERT INTO mysqlqueue_task (worker, params, attempts) VALUES (?, 'x', 5000)", WORKER);

        await().until(() -> tasks(WORKER).get(0).attempts() > 5000);
        assertThat(count(WORKER, TaskStatus.FAILURE)).isZero();
        shop.jdbc.execute("RENAME TABLE away TO sdb_base_queue");
        admin.retryTasks(TaskFilter.inQueue(WORKER));

        awaitEmpty(WORKER);
        assertThat(shop.column("params")).containsExactly("s:1:\"x\";");
    }

    @Test
    @Tag(NATIVE)
    void refusesAtStartWhatPhpCouldNotRun() {
        Shop shop = closeAfter(new Shop(Variant.ECSTORE));
        assertThatException()
                .isThrownBy(() -> bridge(TO_ECOS, shop.database.dataSource(), "queue", "notices"))
                .withStackTraceContaining("queue must be PHP's class.method, unless worker names that");
        shop.jdbc.execute("ALTER TABLE sdb_base_queue CONVERT TO CHARACTER SET gbk");
        assertThatException()
                .isThrownBy(() -> bridge(TO_ECOS, shop.database.dataSource(), "queue", WORKER))
                .withStackTraceContaining("params is gbk");
    }
}

package io.mysqlqueue.internal.task;

import static io.mysqlqueue.api.OutgoingTask.to;
import static io.mysqlqueue.api.OutgoingTask.toExchange;
import static io.mysqlqueue.api.QueueArguments.NONE;
import static io.mysqlqueue.api.TaskStatus.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.ClientTestSupport;
import io.mysqlqueue.HeldTask;
import io.mysqlqueue.api.Binding;
import io.mysqlqueue.api.ExchangeDefinition;
import io.mysqlqueue.api.ExchangeType;
import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskFilter;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names compare exactly, and ids are large and may come round again. */
class IdentityTest extends ClientTestSupport {
    private static final List<String> LOOKALIKES = List.of("Key", "key", "kéy", "key ");

    @Test
    void lookalikeQueuesAndRoutingKeysStayApart() {
        admin.declareExchange(ExchangeDefinition.of("x", ExchangeType.DIRECT, null));
        for (String name : LOOKALIKES) {
            declare(name, NONE.withMaxLength(2));
            admin.bind(new Binding("x", name, name));
        }

        for (String name : LOOKALIKES) {
            send(toExchange("x", name).title(name).body(name));
            send(toExchange("", name).title(name).body(name));
        }

        LOOKALIKES.forEach(
                name -> assertThat(tasks(name)).extracting(Task::title).containsExactly(name, name));
    }

    @Test
    void lookalikeDedupAndGroupKeysStayApart() {
        LOOKALIKES.forEach(key -> send(to("q").dedupKey(key).groupKey(key).body(key)));

        assertThat(Stream.generate(() -> take("q").body()).limit(4).toList()).isEqualTo(LOOKALIKES);
    }

    @Test
    void anOldReceiptCannotSettleANewTaskWithTheSameId() {
        declare("dead");
        declare("q", NONE.withDeadLetterQueue("dead"));
        long id = send(to("q").groupKey("g").body("old")).id();
        HeldTask old = take("q");
        jdbc.update("DELETE FROM mysqlqueue_task");
        jdbc.update("INSERT INTO mysqlqueue_task (queue_id, worker, params) VALUES (?, 'q', 'new')", id);
        HeldTask fresh = take("q");

        old.finish();

        assertThat(count("q", RUNNING)).isOne();
        fresh.reject();
        assertThat(drain("dead")).containsExactly("new");
    }

    @Test
    void aResetCounterClashesWithNothing() {
        declare("dead");
        declare("q", NONE.withDeadLetterQueue("dead"));
        for (String round : numbered(2)) {
            jdbc.execute("TRUNCATE TABLE mysqlqueue_task");
            sendAll(numbered(5), body -> to("q").dedupKey(round + body).dedupWindow(Duration.ZERO));
            IntStream.range(0, 5).forEach(i -> take("q").reject());

            assertThat(drain("dead")).isEqualTo(numbered(5));
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1L << 31, 1L << 32, 1L << 53})
    void largeIdsWorkEverywhere(long boundary) {
        alterTaskTable("AUTO_INCREMENT = " + (boundary - 1));
        declare("dead");
        declare("q", NONE.withDeadLetterQueue("dead"));

        assertThat(Stream.of("a", "b", "c", "c")
                        .map(body -> send(to("q").groupKey("g").dedupKey(body).body(body))
                                .id()))
                .containsExactly(boundary - 1, boundary, boundary + 1, boundary + 1);
        take("q").reject();
        assertThat(admin.deleteTasks(TaskFilter.withIds(boundary))).isOne();

        assertThat(take("q").details().id()).isEqualTo(boundary + 1);
        assertThat(drain("dead")).containsExactly("a");
    }
}

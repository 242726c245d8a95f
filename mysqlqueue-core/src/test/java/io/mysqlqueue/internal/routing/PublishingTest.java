package io.mysqlqueue.internal.routing;

import static io.mysqlqueue.api.OutgoingTask.toExchange;
import static io.mysqlqueue.api.QueueArguments.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.ClientTestSupport;
import io.mysqlqueue.api.Binding;
import io.mysqlqueue.api.DatabaseException;
import io.mysqlqueue.api.ExchangeDefinition;
import io.mysqlqueue.api.ExchangeType;
import io.mysqlqueue.api.MySqlQueue;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.Overflow;
import io.mysqlqueue.api.QueueFullException;
import io.mysqlqueue.testing.RecordingDataSource;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class PublishingTest extends ClientTestSupport {
    @Test
    void aPublishToSeveralQueuesIsOneTransaction() {
        declare("a", NONE.withMaxLength(5));
        admin.declareExchange(ExchangeDefinition.of("x", ExchangeType.FANOUT, null));
        admin.bind(new Binding("x", "a", ""));
        declare("b");
        admin.bind(new Binding("x", "b", ""));
        alterTaskTable("ADD CONSTRAINT not_b CHECK (worker <> 'b')");

        for (int size : List.of(1, 1_500_000)) {
            assertThatThrownBy(() -> send(toExchange("x", "").body(new byte[size])))
                    .isInstanceOf(DatabaseException.class);
        }

        assertThat(count("a")).isZero();
    }

    @Test
    void aRefusalNamesTheQueuesThatAccepted() {
        declare("full", NONE.withMaxLength(0).withOverflow(Overflow.REJECT_PUBLISH));
        admin.declareExchange(ExchangeDefinition.of("x", ExchangeType.FANOUT, null));
        admin.bind(new Binding("x", "full", ""));
        declare("roomy");
        admin.bind(new Binding("x", "roomy", ""));

        assertThatThrownBy(() -> send(toExchange("x", "").body("one")))
                .isInstanceOfSatisfying(QueueFullException.class, full -> {
                    assertThat(full.refusedBy()).containsExactly("full");
                    assertThat(full.acceptedBy()).containsExactly("roomy");
                });
        assertThatThrownBy(() -> sendAll(List.of("all", "or none"), body -> toExchange("x", "")))
                .isInstanceOf(QueueFullException.class);

        assertThat(drain("roomy")).containsExactly("one");
    }

    @Test
    void anotherNodesBindingTakesEffectAndRoutingCostsNoQuery() {
        Thread sender = Thread.currentThread();
        List<String> statements = new CopyOnWriteArrayList<>();
        MySqlQueue other = node(new RecordingDataSource(database.dataSource(), call -> {
            if (Thread.currentThread().equals(sender)) {
                statements.add(call.sql());
            }
        }));
        admin.declareExchange(ExchangeDefinition.of("x", ExchangeType.TOPIC, null));
        Function<String, OutgoingTask> task =
                body -> toExchange("x", "a.b").mandatory(false).body(body);
        other.send(task.apply("unrouted"));
        declare("q");
        admin.bind(new Binding("x", "q", "a.*"));
        other.send(task.apply("the first after the bind"));
        assertThat(count("q")).isOne();

        statements.clear();
        other.send(task.apply("body"));

        assertThat(statements).singleElement().asString().startsWith("INSERT INTO mysqlqueue_task");
    }
}

package io.mysqlqueue.bridge.rabbitmq;

import static io.mysqlqueue.bridge.rabbitmq.RabbitMqBridges.TO_RABBITMQ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.GetResponse;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.testing.LoopbackProxy;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.rabbit.connection.AbstractConnectionFactory;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.connection.ThreadChannelConnectionFactory;

class ToRabbitMqTest extends BridgeTestSupport {

    @Test
    void publishesPersistentMessagesThatOtherLanguagesCanRead() throws Exception {
        UUID id = UUID.randomUUID();
        send(rabbitQueue, "héllo", Map.of("id", id, "price", new BigDecimal("1e30"), "CC", List.of(rabbitQueue)));
        send(rabbitQueue, new TreeMap<>(Map.of("at", Instant.EPOCH, "ids", List.of(7L))));
        send(rabbitQueue, null);
        send(rabbitQueue, "<a/>", Map.of("Content-Type", "application/xml"));
        bridge(TO_RABBITMQ, "queue", rabbitQueue);

        GetResponse text = get(rabbitQueue);
        assertThat(text(text)).isEqualTo("héllo");
        assertThat(text.getProps().getDeliveryMode()).isEqualTo(2);
        assertThat(text.getProps().getContentType()).isEqualTo("text/plain");
        assertThat(text.getProps().getMessageId()).startsWith("mysqlqueue-");
        assertThat(text.getProps().getExpiration()).isNull();
        assertThat(new TreeMap<>(text.getProps().getHeaders()))
                .hasToString("{id=%s, price=1E+30, x-mysqlqueue-CC=[%s], x-mysqlqueue-crossings=1}"
                        .formatted(id, rabbitQueue));
        GetResponse json = get(rabbitQueue);
        assertThat(text(json)).isEqualTo("{\"at\":\"1970-01-01T00:00:00Z\",\"ids\":[7]}");
        assertThat(json.getProps().getContentType()).isEqualTo("application/json");
        assertThat(get(rabbitQueue).getBody()).isEmpty();
        assertThat(get(rabbitQueue).getProps().getContentType()).isEqualTo("application/xml");
        awaitEmpty(rabbitQueue);
    }

    @Test
    void aTaskThatExpiresHereReachesRabbitMqWithItsDeath() throws Exception {
        send("order.unpaid?deadLetterQueue=order.cancel&expiration=50", "7");
        bridge(TO_RABBITMQ, "queue", "order.cancel", "rabbitExchange", declareExchange(rabbitQueue, "order.cancel"));

        GetResponse message = get(rabbitQueue);
        Map<?, ?> death = (Map<?, ?>) ((List<?>) message.getProps().getHeaders().get("x-death")).get(0);
        assertThat(death.remove("time")).isInstanceOf(Date.class);
        assertThat(death.get("count")).isEqualTo(1L);
        assertThat(new TreeMap<>(death))
                .hasToString("{count=1, exchange=, original-expiration=50, queue=order.unpaid, reason=expired,"
                        + " routing-keys=[order.unpaid]}");
        assertThat(message.getProps().getExpiration()).isNull();
    }

    @Test
    void carriesTheTtlThatIsLeft() throws Exception {
        send("out?messageTtl=1h", "old");
        jdbc.update("UPDATE mysqlqueue_task SET due_time = due_time - INTERVAL 20 MINUTE");
        send("out?expiration=10m", "short");
        bridge(TO_RABBITMQ, "queue", "out", "rabbitQueue", rabbitQueue);

        assertThat(ttl(get(rabbitQueue))).isBetween(Duration.ofMinutes(35), Duration.ofMinutes(40));
        assertThat(ttl(get(rabbitQueue))).isBetween(Duration.ofMinutes(5), Duration.ofMinutes(10));
    }

    @Test
    void aRefusalIsAFailureWhateverTheConnectionFactory() throws Exception {
        com.rabbitmq.client.ConnectionFactory recovering = new com.rabbitmq.client.ConnectionFactory();
        recovering.setHost(broker.host());
        recovering.setPort(broker.port());
        CachingConnectionFactory perConnection = new CachingConnectionFactory(broker.host(), broker.port());
        perConnection.setCacheMode(CachingConnectionFactory.CacheMode.CONNECTION);
        perConnection.setPublisherConfirmType(CachingConnectionFactory.ConfirmType.CORRELATED);

        for (AbstractConnectionFactory any :
                List.of(factory, perConnection, new ThreadChannelConnectionFactory(recovering))) {
            String full = declare(Map.of("x-max-length", 1, "x-overflow", "reject-publish"));
            String exchange = declareExchange(full, "bound");
            closeAfter((AutoCloseable) any::destroy);
            context.getRegistry().bind(full, any);
            bridge(
                    TO_RABBITMQ,
                    "queue",
                    full,
                    "rabbitExchange",
                    exchange,
                    "connectionFactory",
                    full,
                    "maximumRetryAttempts",
                    1);

            send(full + "?originalRoutingKey=bound", "fits");
            send(full + "?originalRoutingKey=bound", "nacked");
            send(full + "?originalRoutingKey=stray", "returned");
            await().until(() -> count(full, TaskStatus.FAILURE) == 2);
            channel.exchangeDelete(exchange);
            send(full, "no exchange");
            await().until(() -> count(full, TaskStatus.FAILURE) == 3);

            assertThat(tasks(full))
                    .satisfiesExactly(
                            task -> assertThat(task.error()).contains("nack"),
                            task -> assertThat(task.error()).contains("no queue takes routing key 'stray'"),
                            task -> assertThat(task.error()).contains("no exchange '" + exchange));
            assertThat(text(get(full))).isEqualTo("fits");
        }
    }

    @Test
    void aLostConfirmRepeatsTheMessageUnderTheSameId() throws Exception {
        LoopbackProxy proxy = proxyTheBroker();
        bridge(TO_RABBITMQ, "queue", rabbitQueue);
        CompletableFuture<Boolean> lost = proxy.onNext("unconfirmed", LoopbackProxy.Mishap.CUT_ANSWER);

        send(rabbitQueue, "unconfirmed");

        awaitEmpty(rabbitQueue);
        assertThat(lost).isDone();
        assertThat(get(rabbitQueue).getProps().getMessageId())
                .isEqualTo(get(rabbitQueue).getProps().getMessageId());
    }

    @Test
    void anOutageCostsNoAttemptsAndWhatRunsOutMeanwhileExpiresHere() throws Exception {
        LoopbackProxy proxy = proxyTheBroker();
        proxy.refuse(true);
        admin.declareQueue("late", QueueArguments.NONE);
        admin.declareQueue(rabbitQueue, QueueArguments.NONE.withDeadLetterQueue("late"));
        bridge(TO_RABBITMQ, "queue", rabbitQueue, "maximumRetryAttempts", 1);

        send(rabbitQueue + "?expiration=2s", "brief");
        assertThat(take("late").getMessage().getHeader("x-first-death-reason")).isEqualTo("expired");
        send(rabbitQueue, "patient");
        await().during(Duration.ofSeconds(1)).until(() -> count(rabbitQueue, TaskStatus.RUNNING) == 1);
        proxy.refuse(false);

        assertThat(text(get(rabbitQueue))).isEqualTo("patient");
    }

    @Test
    void aStopDuringAnOutageKeepsTheTask() throws Exception {
        proxyTheBroker().refuse(true);
        String route = bridge(TO_RABBITMQ, "queue", rabbitQueue);
        send(rabbitQueue, "kept");
        await().until(() -> context.getInflightRepository().size(route) == 1);

        context.getRouteController().stopRoute(route);

        awaitTask(rabbitQueue, TaskStatus.HIBERNATE);
        assertThat(context.getShutdownStrategy().isTimeoutOccurred()).isFalse();
    }

    @Test
    void aWrongParameterFailsAtStart() {
        assertThatThrownBy(() -> bridge(TO_RABBITMQ, "queue", "a", "rabbitExchange", "misspelt"))
                .hasStackTraceContaining("no exchange 'misspelt'");
        assertThatThrownBy(() -> bridge(TO_RABBITMQ, "queue", "b", "routingKey", "k"))
                .hasStackTraceContaining("routingKey needs a rabbitExchange");
        assertThatThrownBy(() -> bridge(TO_RABBITMQ, "queue", "c", "connectionFactory", "amqp://u:secret@h"))
                .hasStackTraceContaining("[rabbit]")
                .satisfies(failure -> assertThat(failure.getCause()).hasMessageNotContaining("secret"));
    }

    private static Duration ttl(GetResponse message) {
        return Duration.ofMillis(Long.parseLong(message.getProps().getExpiration()));
    }
}

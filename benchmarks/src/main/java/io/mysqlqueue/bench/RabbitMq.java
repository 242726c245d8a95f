package io.mysqlqueue.bench;

import io.mysqlqueue.testing.RabbitBroker;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.rabbit.connection.CachingConnectionFactory;
import org.springframework.amqp.rabbit.core.RabbitAdmin;

/** RabbitMQ through camel-spring-rabbitmq: a durable queue, persistent messages, and a confirm for each send. */
final class RabbitMq implements Contender {
    static final String CLASSIC = "RabbitMQ classic";
    static final String QUORUM = "RabbitMQ quorum";

    private final String queue = "bench-" + UUID.randomUUID();
    private final CachingConnectionFactory connections;
    private final CamelContext context = new DefaultCamelContext();
    private final ProducerTemplate producer;
    private final Endpoint exchange;

    RabbitMq(RabbitBroker broker, String type) {
        connections = new CachingConnectionFactory(broker.host(), broker.port());
        connections.setPublisherConfirmType(CachingConnectionFactory.ConfirmType.SIMPLE);
        new RabbitAdmin(connections).declareQueue(new Queue(queue, true, false, false, Map.of("x-queue-type", type)));
        context.getRegistry().bind("connectionFactory", connections);
        context.start();
        producer = context.createProducerTemplate();
        exchange =
                context.getEndpoint("spring-rabbitmq:default?confirm=enabled&confirmTimeout=60000&routingKey=" + queue);
    }

    @Override
    public void send(String body) {
        producer.sendBody(exchange, body);
    }

    @Override
    public void startConsuming(Consumer<String> worker) throws Exception {
        RouteBuilder.addRoutes(
                context,
                routes -> routes.from("spring-rabbitmq:default?autoDeclare=false&concurrentConsumers=" + WORKERS
                                + "&queues=" + queue)
                        .process(message -> worker.accept(message.getMessage().getBody(String.class))));
    }

    @Override
    public void close() {
        context.stop();
        new RabbitAdmin(connections).deleteQueue(queue);
        connections.destroy();
    }
}

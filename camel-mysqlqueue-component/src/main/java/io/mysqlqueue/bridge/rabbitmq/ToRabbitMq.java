package io.mysqlqueue.bridge.rabbitmq;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP.BasicProperties;
import io.mysqlqueue.bridge.internal.Parameters;
import io.mysqlqueue.camel.MySqlQueueConstants;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.support.service.ServiceSupport;
import org.jspecify.annotations.Nullable;

/** Publishes a task, and ends well only once the broker has confirmed it. */
final class ToRabbitMq extends ServiceSupport implements Processor {
    private static final String CROSSINGS = "x-mysqlqueue-crossings";

    private final Publisher publisher;
    private final String rabbitExchange;
    private final @Nullable String routingKey;
    private final int maxCrossings;

    ToRabbitMq(Parameters parameters) {
        parameters.refuseBoth("rabbitQueue", "rabbitExchange");
        rabbitExchange = requireNonNullElse(parameters.optional("rabbitExchange"), "");
        if (rabbitExchange.isEmpty() && parameters.optional("routingKey") != null) {
            throw new IllegalArgumentException("routingKey needs a rabbitExchange. Set that, or use rabbitQueue.");
        }
        routingKey = rabbitExchange.isEmpty()
                ? requireNonNullElse(parameters.optional("rabbitQueue"), parameters.text("queue"))
                : parameters.optional("routingKey");
        maxCrossings = parameters.count("maxCrossings");
        publisher = new Publisher(SpringRabbitMq.connectionFactory(parameters));
    }

    @Override
    protected void doStart() throws InterruptedException {
        if (rabbitExchange.isEmpty()) {
            publisher.checkQueue(requireNonNull(routingKey));
        } else {
            publisher.checkExchange(rabbitExchange);
        }
    }

    @Override
    protected void doStop() {
        publisher.close();
    }

    @Override
    public void process(Exchange exchange) throws IOException, InterruptedException {
        Message task = exchange.getMessage();
        long crossings = task.getHeader(CROSSINGS) instanceof Number count ? Math.max(0, count.longValue()) : 0;
        if (crossings >= maxCrossings) {
            task.setHeader(
                    MySqlQueueConstants.ERROR,
                    ("It has crossed to RabbitMQ %d times, so two bridges seem to form a loop. Stop one of them, or"
                                    + " raise maxCrossings.")
                            .formatted(crossings));
        } else if (publish(task, properties(task, crossings + 1))) {
            task.setHeader(MySqlQueueConstants.REMAINING, false);
        } else {
            // It expires here, by this queue's rules.
            task.setHeader(MySqlQueueConstants.OUTCOME, MySqlQueueConstants.REQUEUE);
        }
    }

    /** Returns false if the TTL ran out first. */
    private boolean publish(Message task, BasicProperties.Builder properties) throws IOException, InterruptedException {
        String key = routingKey != null ? routingKey : task.getHeader(MySqlQueueConstants.ROUTING_KEY, String.class);
        byte[] body = AmqpBodies.toAmqp(task.getBody());
        Duration ttl = task.getHeader(MySqlQueueConstants.TTL_LEFT, Duration.class);
        long began = System.nanoTime();
        Waiting waiting = new Waiting(task.getExchange());
        while (true) {
            if (ttl != null) {
                Duration left = ttl.minusNanos(System.nanoTime() - began);
                if (left.isNegative()) {
                    return false;
                }
                properties.expiration(Long.toString(left.toMillis()));
            }
            try {
                publisher.publish(rabbitExchange, key, properties.build(), body, waiting);
                return true;
            } catch (IOException outage) {
                if (waiting.isCalledOff()) {
                    throw new RejectedExecutionException("The bridge stopped while it waited for RabbitMQ.", outage);
                }
                waiting.pause(outage);
            }
        }
    }

    private BasicProperties.Builder properties(Message task, long crossings) {
        Map<String, @Nullable Object> headers = new HashMap<>(task.getHeaders());
        headers.put(CROSSINGS, crossings);
        // The same at every attempt, so that the receiver can tell a repeat.
        headers.putIfAbsent(
                AmqpHeaders.MESSAGE_ID,
                "mysqlqueue-%s-%s"
                        .formatted(task.getHeader(MySqlQueueConstants.ID), task.getHeader(Exchange.MESSAGE_TIMESTAMP)));
        headers.putIfAbsent(
                AmqpHeaders.CONTENT_TYPE,
                task.getHeaders().getOrDefault(Exchange.CONTENT_TYPE, AmqpBodies.contentType(task.getBody())));
        Object ownKey = task.getHeader(MySqlQueueConstants.ROUTING_KEY);
        if (rabbitExchange.isEmpty() && !ownKey.equals(task.getHeader(MySqlQueueConstants.QUEUE))) {
            headers.put(AmqpHeaders.ROUTING_KEY, ownKey);
        }
        return AmqpHeaders.toAmqp(headers).priority(task.getHeader(MySqlQueueConstants.PRIORITY, Integer.class));
    }
}

package io.mysqlqueue.bridge.rabbitmq;

import io.mysqlqueue.bridge.internal.Parameters;
import org.apache.camel.component.springrabbit.SpringRabbitMQComponent;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;

/** Finds the application's way to the broker. */
final class SpringRabbitMq {
    private SpringRabbitMq() {}

    static SpringRabbitMQComponent component(Parameters parameters) {
        return parameters.context().getComponent("spring-rabbitmq", SpringRabbitMQComponent.class);
    }

    static ConnectionFactory connectionFactory(Parameters parameters) {
        ConnectionFactory usual = parameters.optional("connectionFactory") == null
                ? component(parameters).getConnectionFactory()
                : null;
        return usual != null ? usual : parameters.bean("connectionFactory", ConnectionFactory.class);
    }
}

package io.mysqlqueue.bridge.rabbitmq;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.RouteTemplateContext;
import org.apache.camel.component.springrabbit.SpringRabbitMQComponent;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.model.RouteTemplateParameterDefinition;
import org.apache.camel.util.StringHelper;
import org.jspecify.annotations.Nullable;
import org.springframework.amqp.rabbit.connection.ConnectionFactory;

/** The parameters that a route was made with. */
record Parameters(RouteTemplateDefinition template, RouteTemplateContext route) {

    // Camel ignores a misspelt parameter, which would leave its default in force.
    Parameters {
        List<String> known = template.getTemplateParameters().stream()
                .map(RouteTemplateParameterDefinition::getName)
                .toList();
        for (String name : route.getParameters().keySet()) {
            if (!known.contains(StringHelper.dashToCamelCase(name))) {
                throw new IllegalArgumentException(
                        "%s has no parameter '%s'. It takes %s.".formatted(template.getId(), name, known));
            }
        }
    }

    CamelContext context() {
        return route.getCamelContext();
    }

    @Nullable
    String optional(String name) {
        Object value = route.getProperty(name);
        return value == null
                ? null
                : context().resolvePropertyPlaceholders(value.toString()).strip();
    }

    String text(String name) {
        return requireNonNull(optional(name), name);
    }

    int count(String name) {
        String text = text(name);
        if (!text.matches("[1-9]\\d{0,3}")) {
            throw new IllegalArgumentException(
                    "%s must be a whole number from 1 to 9999, not '%s'.".formatted(name, text));
        }
        return Integer.parseInt(text);
    }

    void refuseBoth(String one, String other) {
        if (optional(one) != null && optional(other) != null) {
            throw new IllegalArgumentException("A bridge takes %s or %s. Remove one.".formatted(one, other));
        }
    }

    SpringRabbitMQComponent springRabbitMq() {
        return context().getComponent("spring-rabbitmq", SpringRabbitMQComponent.class);
    }

    ConnectionFactory connectionFactory() {
        String name = optional("connectionFactory");
        ConnectionFactory factory = name == null
                ? springRabbitMq().getConnectionFactory()
                : context()
                        .getRegistry()
                        .lookupByNameAndType(name.replaceFirst("^#(bean:)?", ""), ConnectionFactory.class);
        if (factory == null) {
            // The value is not shown: it may be an address with a password.
            throw new IllegalArgumentException(
                    "%s: connectionFactory must be the name of a Spring AMQP ConnectionFactory bean, one of %s."
                            .formatted(
                                    template.getId(),
                                    context()
                                            .getRegistry()
                                            .findByTypeWithName(ConnectionFactory.class)
                                            .keySet()));
        }
        return factory;
    }
}

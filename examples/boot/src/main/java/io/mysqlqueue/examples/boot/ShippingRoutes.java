package io.mysqlqueue.examples.boot;

import io.mysqlqueue.camel.MySqlQueueConstants;
import jakarta.persistence.EntityManager;
import org.apache.camel.builder.RouteBuilder;
import org.springframework.stereotype.Component;

@Component
class ShippingRoutes extends RouteBuilder {
    private final EntityManager entities;

    ShippingRoutes(EntityManager entities) {
        this.entities = entities;
    }

    @Override
    public void configure() {
        // The consumer's transaction is Boot's, so the entity is saved as the task is deleted.
        from("mysqlqueue:order.ship?autoDeclare=false&transacted=true")
                .choice()
                .when(body().isEqualTo("piano"))
                .setHeader(MySqlQueueConstants.ERROR, constant("too heavy"))
                .otherwise()
                .process(e -> entities.find(Purchase.class, e.getMessage().getBody()).shipped = true);
    }
}

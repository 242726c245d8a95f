package io.mysqlqueue.examples.shop;

import io.mysqlqueue.api.MySqlQueueAdmin;
import org.apache.camel.builder.RouteBuilder;

/** An order and its timeout commit together. Paying cancels the timeout; otherwise it expires and cancels the order. */
public final class OrderRoutes extends RouteBuilder {
    private final MySqlQueueAdmin admin;

    public OrderRoutes(MySqlQueueAdmin admin) {
        this.admin = admin;
    }

    @Override
    public void configure() {
        from("direct:checkout")
                .transacted()
                .to("sql:INSERT INTO demo_order (id, state) VALUES (:#orderId, 'NEW')")
                .to("mysqlqueue:order.unpaid?messageTtl={{timeToPay:30m}}&deadLetterQueue=order.cancel"
                        + "&dedupKey=$simple{header.orderId}")
                .filter(header("outOfStock"))
                .markRollbackOnly();

        from("mysqlqueue:order.cancel?concurrentConsumers=8&transacted=true")
                .to("sql:UPDATE demo_order SET state = 'CANCELLED' WHERE id = :#orderId AND state = 'NEW'");

        from("direct:pay")
                .transacted()
                .to("sql:UPDATE demo_order SET state = 'PAID' WHERE id = :#orderId AND state = 'NEW'")
                .process(e -> admin.cancel("order.unpaid", e.getMessage().getHeader("orderId", String.class)));
    }
}

package io.mysqlqueue.faults;

import com.zaxxer.hikari.HikariDataSource;
import io.mysqlqueue.camel.MySqlQueueComponent;
import io.mysqlqueue.testing.ChildJvm;
import io.mysqlqueue.testing.TestDatabase;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/** A node in a JVM of its own, whose consumer takes its time over, or dies of, the bodies that say so. */
final class ChildNode {
    static final String POISON = "poison";

    private ChildNode() {}

    /** Consumes the URI that is the first argument, with the second as its lease. */
    public static void main(String[] arguments) throws Exception {
        try (HikariDataSource pool = TestDatabase.poolFromEnvironment(config -> config.setConnectionTimeout(5000))) {
            MySqlQueueComponent component = new MySqlQueueComponent(pool);
            component.setLeaseTimeout(arguments[1]);
            try (CamelContext node =
                    start(component, r -> r.from("mysqlqueue:" + arguments[0]).process(ChildNode::handle))) {
                ChildJvm.serveUntilStopped();
                node.stop();
            }
        }
    }

    static CamelContext start(MySqlQueueComponent component, LambdaRouteBuilder routes) throws Exception {
        CamelContext node = new DefaultCamelContext();
        node.addComponent("mysqlqueue", component);
        RouteBuilder.addRoutes(node, routes);
        node.start();
        return node;
    }

    private static void handle(Exchange exchange) throws InterruptedException {
        String body = exchange.getMessage().getBody(String.class);
        if (body.equals(POISON)) {
            Runtime.getRuntime().halt(1);
        }
        if (body.length() > 1 << 20) {
            // Long enough for every worker to have a large body in hand, if nothing prevents it.
            Thread.sleep(300);
        }
    }
}

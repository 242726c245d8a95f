package io.mysqlqueue.examples.ecos;

import io.mysqlqueue.bridge.ecos.EcosBridges;
import io.mysqlqueue.camel.BeanWorkers;
import io.mysqlqueue.camel.MySqlQueueComponent;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.TemplatedRouteBuilder;

/** Takes b2c_queue.send_msg from the shop, and hands image_rebuild.run to it. */
public final class EcosMigration {
    private EcosMigration() {}

    public static void addWorkers(CamelContext camel, B2cQueue b2cQueue) throws Exception {
        camel.addRoutes(new BeanWorkers("b2c_queue", b2cQueue, "send_msg"));
    }

    public static void addBridges(CamelContext camel, DataSource dataSource, DataSource shop) throws Exception {
        camel.addComponent("mysqlqueue", new MySqlQueueComponent(dataSource));
        camel.getRegistry().bind("shop", shop);
        camel.addRoutes(new EcosBridges());

        TemplatedRouteBuilder.builder(camel, "mysqlqueue-from-ecos")
                .parameter("dataSource", "shop")
                .parameter("workers", "b2c_queue.send_msg")
                .add();

        TemplatedRouteBuilder.builder(camel, "mysqlqueue-to-ecos")
                .parameter("dataSource", "shop")
                .parameter("queue", "image_rebuild.run")
                .add();
    }
}

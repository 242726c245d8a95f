package io.mysqlqueue.examples.rabbitmq;

import io.mysqlqueue.api.ImportReport;
import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.bridge.rabbitmq.RabbitMqBridges;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.TemplatedRouteBuilder;

/** The steps of docs/migrate-from-rabbitmq.md. An order waits in order.unpaid, and expires into order.cancel. */
public final class Migration {
    private final CamelContext context;

    public Migration(CamelContext context) throws Exception {
        this.context = context;
        context.addRoutes(new RabbitMqBridges());
    }

    /** Declares the broker's queues, exchanges and bindings here, or with a dry run only says what it would do. */
    public static ImportReport mirror(MySqlQueueAdmin admin, Path definitions, boolean dryRun) throws IOException {
        try (InputStream json = Files.newInputStream(definitions)) {
            return admin.importDefinitions(json, "/", dryRun);
        }
    }

    /** Lets the worker move here. Orders that are waiting in RabbitMQ stay there, and cross when they expire. */
    public void bridgeIn() {
        TemplatedRouteBuilder.builder(context, "mysqlqueue-from-rabbitmq")
                .routeId("cancellations-in")
                .parameter("rabbitQueue", "order.cancel")
                .add();
    }

    /** Lets the worker move back. Orders that are waiting here stay here, and cross when they expire. */
    public void goBack() throws Exception {
        context.getRouteController().stopRoute("cancellations-in");
        TemplatedRouteBuilder.builder(context, "mysqlqueue-to-rabbitmq")
                .routeId("cancellations-out")
                .parameter("queue", "order.cancel")
                .add();
    }
}

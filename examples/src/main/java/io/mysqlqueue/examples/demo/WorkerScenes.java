package io.mysqlqueue.examples.demo;

import io.mysqlqueue.camel.MySqlQueueConstants;
import java.io.IOException;
import java.util.List;
import org.apache.camel.builder.RouteBuilder;

/** Retries, plain SQL and ordered groups. */
final class WorkerScenes {
    private WorkerScenes() {}

    static void play(Stage stage) throws Exception {
        retries(stage);
        plainSql(stage);
        groups(stage);
    }

    private static void retries(Stage stage) throws Exception {
        stage.scene("A flaky worker is retried with backoff");
        RouteBuilder.addRoutes(
                stage.context,
                routes -> routes.from("mysqlqueue:stock.sync?retryDelay=300ms").process(exchange -> {
                    int attempt = exchange.getMessage().getHeader(MySqlQueueConstants.ATTEMPT, Integer.class);
                    stage.say("attempt %d: %s".formatted(attempt, attempt < 3 ? "the warehouse is down" : "synced"));
                    if (attempt < 3) {
                        throw new IOException("the warehouse is down");
                    }
                }));
        stage.sender.sendBody("mysqlqueue:stock.sync", "tea");
        stage.await("the stock is synced", () -> stage.count("stock.sync") == 0);
    }

    private static void plainSql(Stage stage) throws Exception {
        stage.scene("A row inserted by plain SQL runs");
        RouteBuilder.addRoutes(
                stage.context,
                routes -> routes.from("mysqlqueue:invoice.print")
                        .process(exchange -> stage.say(
                                "the worker got " + exchange.getMessage().getBody())));
        String insert = "INSERT INTO %stask (worker, params) VALUES ('invoice.print', '{\"orderId\": 3}')"
                .formatted(Stage.PREFIX);
        stage.say(insert);
        stage.jdbc.update(insert);
        stage.await("the invoice is printed", () -> stage.count("invoice.print") == 0);
    }

    private static void groups(Stage stage) throws Exception {
        stage.scene("Each customer's events keep their order, and one that must wait holds up no other");
        for (String event : List.of("ann 1", "ann 2", "bob 1", "bob 2")) {
            stage.sender.sendBodyAndHeader(
                    "mysqlqueue:event?groupKey=$simple{header.customer}", event, "customer", event.substring(0, 3));
        }
        RouteBuilder.addRoutes(
                stage.context,
                routes -> routes.from("mysqlqueue:event?concurrentConsumers=4").process(exchange -> {
                    String event = exchange.getMessage().getBody(String.class);
                    boolean busy = event.equals("ann 1") && !exchange.isExternalRedelivered();
                    stage.say(event + (busy ? ": the partner says to retry after 1 s" : ": delivered"));
                    if (busy) {
                        exchange.getMessage().setHeader(MySqlQueueConstants.OUTCOME, MySqlQueueConstants.REQUEUE);
                        exchange.getMessage().setHeader(MySqlQueueConstants.DELAY, "1s");
                    }
                }));
        stage.await("the events are delivered", () -> stage.count("event") == 0);
    }
}

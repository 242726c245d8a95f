package io.mysqlqueue.examples.demo;

import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.examples.shop.OrderRoutes;
import io.mysqlqueue.examples.shop.PriceRoutes;
import java.util.List;
import java.util.Map;

/** Transactions, TTL and dead letters. */
final class OrderScenes {
    private OrderScenes() {}

    static void play(Stage stage) throws Exception {
        stage.context.addRoutes(new OrderRoutes(stage.admin));
        stage.scene("An order and its task commit together");
        checkOut(stage, 1, false);
        checkOut(stage, 2, true);
        checkOut(stage, 3, false);

        stage.scene("An unpaid order is cancelled when its task's TTL (2 s) ends and it is dead-lettered");
        stage.sender.sendBodyAndHeader("direct:pay", null, "orderId", 3);
        stage.say("order 3 is paid, which cancels its task; tasks waiting: " + stage.count("order.unpaid"));
        stage.await("order 1 is cancelled", () -> state(stage, 1).equals("CANCELLED"));
        stage.say("order 1 is %s; order 3 is %s".formatted(state(stage, 1), state(stage, 3)));

        stage.scene("A full queue (maxLength=3) overflows into its dead-letter queue");
        stage.context.addRoutes(new PriceRoutes());
        for (int price = 1; price <= 5; price++) {
            stage.sender.sendBodyAndHeader("direct:priceChanged", "price " + price, "sku", "tea");
        }
        stage.say("price.feed keeps " + bodies(stage, "price.feed"));
        stage.say("price.missed got " + bodies(stage, "price.missed"));
    }

    private static void checkOut(Stage stage, int order, boolean outOfStock) {
        stage.sender.sendBodyAndHeaders(
                "direct:checkout", "order " + order, Map.of("orderId", order, "outOfStock", outOfStock));
        stage.say("order %d %s: its row is %s; tasks waiting: %d"
                .formatted(
                        order,
                        outOfStock ? "rolls back" : "commits",
                        state(stage, order),
                        stage.count("order.unpaid")));
    }

    private static String state(Stage stage, int order) {
        return stage.jdbc.queryForList("SELECT state FROM demo_order WHERE id = ?", String.class, order).stream()
                .findFirst()
                .orElse("absent");
    }

    private static List<String> bodies(Stage stage, String queue) {
        return stage.admin.listTasks(TaskFilter.inQueue(queue), 10).stream()
                .map(task -> String.valueOf(
                        stage.admin.getTask(task.id()).orElseThrow().body()))
                .toList();
    }
}

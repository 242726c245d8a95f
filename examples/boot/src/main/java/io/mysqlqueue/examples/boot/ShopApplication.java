package io.mysqlqueue.examples.boot;

import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskFilter;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/** Buys three things: one is shipped, one is dead-lettered, and one is rolled back. */
@SpringBootApplication
public class ShopApplication {

    public static void main(String[] arguments) throws InterruptedException {
        try (ConfigurableApplicationContext application = SpringApplication.run(ShopApplication.class, arguments)) {
            shop(application).forEach(System.out::println);
        }
    }

    static List<String> shop(ApplicationContext application) throws InterruptedException {
        List<String> lines = new ArrayList<>();
        Checkout checkout = application.getBean(Checkout.class);
        checkout.buy("tea", () -> {});
        checkout.buy("piano", () -> {});
        try {
            checkout.buy("yacht", () -> {
                throw new IllegalStateException("card declined");
            });
        } catch (IllegalStateException declined) {
            lines.add("rolled back: yacht, " + declined.getMessage());
        }

        MySqlQueueAdmin admin = application.getBean(MySqlQueueAdmin.class);
        for (int waited = 0; waited < 600 && admin.countTasks(TaskFilter.inQueue("order.ship")) > 0; waited++) {
            Thread.sleep(100);
        }
        lines.add("shipped: " + checkout.shipped());
        for (Task task : admin.listTasks(TaskFilter.all(), 10)) {
            lines.add("in %s: %s, %s"
                    .formatted(
                            task.queue(), admin.getTask(task.id()).orElseThrow().body(), task.error()));
        }
        return lines;
    }
}

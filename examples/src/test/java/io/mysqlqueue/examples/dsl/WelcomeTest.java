package io.mysqlqueue.examples.dsl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.examples.shop.Shop;
import io.mysqlqueue.testing.TestDatabase;
import java.time.Duration;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.main.Main;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.GenericXmlApplicationContext;

/** Nothing here configures the component: each host finds it, and gives it the application's DataSource. */
class WelcomeTest {
    private final TestDatabase database = new TestDatabase();
    private final Mailer mailer = new Mailer();

    @AfterEach
    void dropDatabase() {
        database.close();
    }

    @Test
    void fromJava() throws Exception {
        try (CamelContext context = new DefaultCamelContext()) {
            context.getRegistry().bind("dataSource", database.dataSource());
            context.getRegistry().bind("mailer", mailer);
            context.addRoutes(new WelcomeRoutes());
            context.start();
            assertWelcomes(context);
        }
    }

    @Test
    void fromSpringXml() {
        try (GenericXmlApplicationContext spring = new GenericXmlApplicationContext()) {
            spring.getBeanFactory().registerSingleton("dataSource", database.dataSource());
            spring.getBeanFactory().registerSingleton("mailer", mailer);
            spring.load("dsl/welcome.xml");
            spring.refresh();
            assertWelcomes(spring.getBean(CamelContext.class));
        }
    }

    @Test
    void fromYaml() {
        Main main = new Main();
        main.bind("dataSource", database.dataSource());
        main.bind("mailer", mailer);
        main.configure().withRoutesIncludePattern("dsl/welcome.yaml");
        main.start();
        try {
            assertWelcomes(main.getCamelContext());
        } finally {
            main.stop();
        }
    }

    private void assertWelcomes(CamelContext context) {
        MySqlQueueAdmin admin = Shop.admin(context);

        context.createProducerTemplate().sendBody("direct:signUp", "ann@example.org");

        await().atMost(Duration.ofMinutes(1)).until(() -> admin.countTasks(TaskFilter.all()) == 0);
        assertThat(mailer.outbox()).containsExactly("ann@example.org: Welcome ann@example.org");
        assertThat(admin.topology().queues().get(0).arguments().messageTtl()).isEqualTo(Duration.ofDays(1));
    }
}

package io.mysqlqueue.examples.ecos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.mysqlqueue.bridge.ecos.EcosBridges;
import io.mysqlqueue.testing.TestDatabase;
import java.time.Duration;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.main.Main;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.support.GenericXmlApplicationContext;
import org.springframework.core.io.ClassPathResource;

class EcosMigrationTest {
    private final TestDatabase database = new TestDatabase();
    private final TestDatabase shop = new TestDatabase();

    @BeforeEach
    void openShop() {
        shop.jdbc().execute("""
                CREATE TABLE sdb_base_queue (
                  queue_id MEDIUMINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, queue_title VARCHAR(50) NOT NULL,
                  status ENUM('running', 'hibernate', 'paused', 'failure') NOT NULL DEFAULT 'hibernate',
                  worker VARCHAR(200) NOT NULL, start_time INT UNSIGNED NOT NULL, worker_active INT UNSIGNED,
                  cursor_id VARCHAR(255) NOT NULL DEFAULT '0', runkey CHAR(32), task_name VARCHAR(50),
                  params LONGTEXT NOT NULL) DEFAULT CHARSET=utf8""");
        shop.jdbc().update("""
                INSERT INTO sdb_base_queue (queue_title, worker, start_time, cursor_id, params)
                VALUES ('到货通知', 'b2c_queue.send_msg', UNIX_TIMESTAMP(), '1',
                        'a:2:{s:5:"title";s:6:"到货";s:7:"members";a:3:{i:0;i:7;i:1;i:8;i:2;i:9;}}')""");
    }

    @AfterEach
    void dropDatabases() {
        shop.close();
        database.close();
    }

    @Test
    void fromJava() throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            EcosMigration.addBridges(camel, database.dataSource(), shop.dataSource());
            camel.start();
            assertTasksCrossBothWays(camel);
        }
    }

    @Test
    void fromSpringXml() throws Exception {
        try (GenericXmlApplicationContext spring = new GenericXmlApplicationContext()) {
            spring.getBeanFactory().registerSingleton("dataSource", database.dataSource());
            spring.getBeanFactory().registerSingleton("shop", shop.dataSource());
            spring.load("ecos/bridges.xml");
            spring.refresh();
            assertTasksCrossBothWays(spring.getBean(CamelContext.class));
        }
    }

    @Test
    void fromYaml() throws Exception {
        Main main = new Main();
        main.addProperty("camel.main.routes-builder-classes", EcosBridges.class.getName());
        main.addProperty("camel.component.mysqlqueue.data-source", "#bean:dataSource");
        main.configure().withRoutesIncludePattern("ecos/bridges.yaml");
        run(main);
    }

    @Test
    void fromProperties() throws Exception {
        shop.jdbc().update("UPDATE sdb_base_queue SET runkey = 'begun', worker_active = UNIX_TIMESTAMP()");
        Main main = new Main();
        main.setPropertyPlaceholderLocations("classpath:ecos/bridges.properties");
        run(main);
    }

    private void run(Main main) throws Exception {
        main.bind("dataSource", database.dataSource());
        main.bind("shop", shop.dataSource());
        main.start();
        try {
            assertTasksCrossBothWays(main.getCamelContext());
        } finally {
            main.stop();
        }
    }

    private void assertTasksCrossBothWays(CamelContext camel) throws Exception {
        B2cQueue worker = new B2cQueue();
        EcosMigration.addWorkers(camel, worker);
        camel.createProducerTemplate().sendBody("mysqlqueue:image_rebuild.run", Map.of("size", "S"));
        String rowsLeft = new ClassPathResource("ecos/rows-left.sql").getContentAsString(UTF_8);

        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            assertThat(worker.outbox()).containsExactly("8: 到货", "9: 到货");
            assertThat(shop.jdbc().queryForList(rowsLeft)).isEmpty();
            assertThat(shop.jdbc().queryForList("SELECT worker, params FROM sdb_base_queue"))
                    .containsExactly(Map.of("worker", "image_rebuild.run", "params", "a:1:{s:4:\"size\";s:1:\"S\";}"));
        });
    }
}

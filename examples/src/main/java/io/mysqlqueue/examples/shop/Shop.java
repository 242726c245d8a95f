package io.mysqlqueue.examples.shop;

import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.camel.MySqlQueueComponent;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.spring.spi.SpringTransactionPolicy;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

/** The shop's tables, and Camel contexts that run on them. */
public final class Shop {
    private Shop() {}

    public static void createTables(JdbcTemplate jdbc, int members) {
        jdbc.execute("CREATE TABLE demo_order (id BIGINT PRIMARY KEY, state VARCHAR(10) NOT NULL)");
        jdbc.execute(
                "CREATE TABLE demo_member (id BIGINT PRIMARY KEY, mails INT NOT NULL DEFAULT 0, last_subject TEXT)");
        jdbc.update(IntStream.rangeClosed(1, members)
                .mapToObj(id -> "(" + id + ")")
                .collect(Collectors.joining(",", "INSERT INTO demo_member (id) VALUES ", "")));
    }

    /** Returns a context, not yet started, whose mysqlqueue and sql components share a DataSource. */
    public static CamelContext node(DataSource dataSource, Map<String, String> properties) {
        CamelContext context = new DefaultCamelContext();
        context.addComponent("mysqlqueue", new MySqlQueueComponent(dataSource));
        context.getRegistry().bind("dataSource", dataSource);
        context.getRegistry()
                .bind(
                        "PROPAGATION_REQUIRED",
                        new SpringTransactionPolicy(new DataSourceTransactionManager(dataSource)));
        properties.forEach(context.getPropertiesComponent()::addInitialProperty);
        return context;
    }

    public static MySqlQueueAdmin admin(CamelContext context) {
        return context.getComponent("mysqlqueue", MySqlQueueComponent.class).getAdmin();
    }
}

package io.mysqlqueue.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.QueueTestSupport;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.junit.jupiter.api.Test;

class SchemaTest extends QueueTestSupport {

    @Test
    void nodesThatStartAtOnceInstallOneSchema() throws Exception {
        List<CamelContext> nodes = Stream.generate(
                        () -> newContext(database.dataSource(), c -> c.setTablePrefix("shop_")))
                .limit(4)
                .toList();

        inParallel(4, i -> {
            nodes.get(i).start();
            nodes.get(i).createProducerTemplate().sendBody("mysqlqueue:q?maxLength=9", "mysqlqueue_task");
        });

        assertThat(jdbc.queryForList("SELECT version FROM shop_schema", Integer.class))
                .containsExactly(1);
        assertThat(jdbc.queryForList("SELECT params FROM shop_task", String.class))
                .hasSize(4)
                .containsOnly("mysqlqueue_task");
        assertThat(count("q")).isZero();
    }

    @Test
    void withoutAutoCreateSchemaAMissingSchemaSaysWhatToDo() {
        node(database.dataSource(), c -> c.setAutoCreateSchema(false));

        assertThatThrownBy(() -> node(database.dataSource(), c -> {
                    c.setAutoCreateSchema(false);
                    c.setTablePrefix("absent_");
                }))
                .hasStackTraceContaining("schema is missing")
                .hasStackTraceContaining("autoCreateSchema=true");
        assertThat(jdbc.queryForList("SHOW TABLES LIKE 'absent%'")).isEmpty();
    }

    @Test
    void aNewerSchemaIsRefused() {
        jdbc.update("INSERT INTO mysqlqueue_schema (version) VALUES (99)");

        assertThatThrownBy(this::node)
                .hasStackTraceContaining("version 99")
                .hasStackTraceContaining("Upgrade camel-mysqlqueue");
    }

    @Test
    void aConnectionThatWouldDamageTextIsRefused() {
        DataSource latin = database.newPool(config -> config.addDataSourceProperty("characterEncoding", "ISO-8859-1"));

        assertThatThrownBy(() -> node(latin, c -> {})).hasStackTraceContaining("characterEncoding=UTF-8");
    }
}

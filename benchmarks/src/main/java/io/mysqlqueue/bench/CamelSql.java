package io.mysqlqueue.bench;

import io.mysqlqueue.testing.TestDatabase;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/** camel-sql polling a table. It claims nothing, so it is safe only with the one thread that it has. */
final class CamelSql implements Contender {
    static final String NAME = "camel-sql";

    private final CamelContext context = new DefaultCamelContext();
    private final ProducerTemplate producer;
    private final Endpoint insert;

    CamelSql(TestDatabase database) {
        database.jdbc().execute("CREATE TABLE message (id BIGINT AUTO_INCREMENT PRIMARY KEY, body TEXT NOT NULL)");
        context.getRegistry().bind("dataSource", Contender.tunedPool(database));
        context.start();
        producer = context.createProducerTemplate();
        // Checking the parameter count would cost it a call for each message.
        insert = context.getEndpoint("sql:INSERT INTO message (body) VALUES (#)?parametersCount=1");
    }

    @Override
    public void send(String body) {
        producer.sendBody(insert, body);
    }

    @Override
    public void startConsuming(Consumer<String> worker) throws Exception {
        RouteBuilder.addRoutes(
                context,
                routes -> routes.from("sql:SELECT id, body FROM message ORDER BY id LIMIT 500"
                                + "?greedy=true&initialDelay=0&delay=10&onConsume=DELETE FROM message WHERE id = :#id")
                        .process(exchange -> worker.accept(String.valueOf(
                                exchange.getMessage().getBody(Map.class).get("body")))));
    }

    @Override
    public void close() {
        context.stop();
    }
}

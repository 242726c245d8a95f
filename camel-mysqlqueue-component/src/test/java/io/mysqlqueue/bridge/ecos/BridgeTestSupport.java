package io.mysqlqueue.bridge.ecos;

import io.mysqlqueue.QueueTestSupport;
import javax.sql.DataSource;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.builder.TemplatedRouteBuilder;

abstract class BridgeTestSupport extends QueueTestSupport {

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new EcosBridges();
    }

    /** Starts a route from a template, with parameters given as names and values, and returns its id. */
    String bridge(String template, DataSource shop, String... parameters) {
        context.getRegistry().bind("shop", shop);
        TemplatedRouteBuilder route =
                TemplatedRouteBuilder.builder(context, template).parameter("dataSource", "shop");
        for (int i = 0; i < parameters.length; i += 2) {
            route.parameter(parameters[i], parameters[i + 1]);
        }
        return route.add();
    }
}

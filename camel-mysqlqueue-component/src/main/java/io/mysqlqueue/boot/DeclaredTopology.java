package io.mysqlqueue.boot;

import java.util.Map;
import java.util.TreeMap;
import org.apache.camel.CamelContext;
import org.apache.camel.spring.boot.CamelContextConfiguration;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.util.StringHelper;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The queues and exchanges in an application's properties. Each takes the declaring options of its URI. */
record DeclaredTopology(
        @DefaultValue Map<String, Map<String, String>> exchanges,
        @DefaultValue Map<String, Map<String, String>> queues) implements CamelContextConfiguration {

    @Override
    public void beforeApplicationStart(CamelContext context) {
        exchanges.forEach((name, options) -> declare(context, "exchange:" + name, options));
        queues.forEach((name, options) -> declare(context, name, options));
    }

    @Override
    public void afterApplicationStart(CamelContext context) {}

    private static void declare(CamelContext context, String path, Map<String, String> options) {
        Map<String, Object> parameters = new TreeMap<>();
        options.forEach((key, value) ->
                parameters.put(key.startsWith("arg.") ? key : StringHelper.dashToCamelCase(key), value));
        ServiceHelper.startService(context.getEndpoint(MySqlQueueAutoConfiguration.COMPONENT + ":" + path, parameters));
    }
}

package io.mysqlqueue.bridge.ecos;

import io.mysqlqueue.bridge.internal.Parameters;
import org.apache.camel.CamelContext;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;

/**
 * Registers the route templates {@value #FROM_ECOS} and {@value #TO_ECOS}. Add it to the context before any route that
 * is made from them. Both need camel-sql, and the first needs camel-timer too.
 */
public final class EcosBridges extends RouteBuilder {

    /** Moves the rows of the chosen {@code workers} from an ECOS table into queues of the same names. */
    public static final String FROM_ECOS = "mysqlqueue-from-ecos";

    /** Moves the tasks of a {@code queue} into an ECOS table, for PHP to run. */
    public static final String TO_ECOS = "mysqlqueue-to-ecos";

    /** A factory method for Spring XML, which makes its templated routes before it runs any route builder. */
    public static EcosBridges addTo(CamelContext context) throws Exception {
        EcosBridges bridges = new EcosBridges();
        context.addRoutes(bridges);
        return bridges;
    }

    @Override
    public void configure() {
        routeTemplate(FROM_ECOS)
                .templateParameter("dataSource")
                .templateParameter("workers")
                .templateParameter("tablePrefix", "sdb_")
                .templateParameter("component", "mysqlqueue")
                .templateParameter("takeBegunRows", "false")
                .templateParameter("groupByTitle", "false")
                .templateParameter("pollInterval", "1s")
                .templateParameter("dedupWindow", "30d")
                .templateBean("mover", Processor.class, route -> new FromEcos(new Parameters(FROM_ECOS, route)))
                .from("timer:ecos-{{dataSource}}-{{tablePrefix}}-{{workers}}?delay=0&period={{pollInterval}}")
                .process("{{mover}}");

        // transacted deletes each task as soon as its row is written, so a crash can repeat only one.
        // The retries have no end, so tasks wait out an outage of the shop's database.
        routeTemplate(TO_ECOS)
                .templateParameter("dataSource")
                .templateParameter("queue")
                .templateOptionalParameter("worker")
                .templateParameter("tablePrefix", "sdb_")
                .templateParameter("component", "mysqlqueue")
                .templateBean("mover", Processor.class, route -> new ToEcos(new Parameters(TO_ECOS, route)))
                .from("{{component}}:{{queue}}?transacted=true&maximumRetryDelay=30s&maximumRetryAttempts="
                        + Integer.MAX_VALUE)
                // The application's error handler could mark a failed insert as handled, and so lose the task.
                .errorHandler(noErrorHandler())
                .process("{{mover}}");
    }
}

package io.mysqlqueue.bridge.ecos;

import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.RouteTemplateContext;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.RouteTemplateParameterDefinition;
import org.apache.camel.util.StringHelper;

/** The parameters of one route made from a template, checked as they are read. */
final class Parameters {
    private final String template;
    private final RouteTemplateContext route;

    Parameters(String template, RouteTemplateContext route) {
        this.template = template;
        this.route = route;
        refuseUnknownNames();
    }

    CamelContext context() {
        return route.getCamelContext();
    }

    boolean has(String name) {
        return route.getProperty(name) != null;
    }

    String text(String name) {
        return context()
                .resolvePropertyPlaceholders(String.valueOf(route.getProperty(name)))
                .strip();
    }

    String matching(String name, String pattern, String expected) {
        return checked(name, text(name), pattern, expected);
    }

    boolean flag(String name) {
        return Boolean.parseBoolean(matching(name, "(?i)true|false", "true or false"));
    }

    String worker(String name) {
        return checkedWorker(name, text(name));
    }

    List<String> workers(String name) {
        // PHP and the table's collation both ignore case.
        TreeSet<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        return Arrays.stream(text(name).split("[,\\s]+"))
                .map(worker -> checkedWorker(name, worker))
                .filter(seen::add)
                .toList();
    }

    EcosTable table() {
        String bean = text("dataSource").replaceFirst("^#(bean:)?", "");
        DataSource dataSource = context().getRegistry().lookupByNameAndType(bean, DataSource.class);
        if (dataSource == null) {
            // The value is not shown: it may be a JDBC URL with a password.
            throw new IllegalArgumentException("%s: dataSource must be the name of a DataSource bean, one of %s."
                    .formatted(
                            template,
                            context()
                                    .getRegistry()
                                    .findByTypeWithName(DataSource.class)
                                    .keySet()));
        }
        String prefix = matching("tablePrefix", "\\w{0,54}", "letters, digits and underscores, such as sdb_");
        return new EcosTable(context(), dataSource, prefix + "base_queue");
    }

    private String checkedWorker(String name, String worker) {
        checked(name, worker, "\\w+\\.\\w+", "class.method, such as b2c_queue.send_mail");
        return checked(
                name,
                worker,
                ".{1," + EcosTable.LONGEST_WORKER + "}",
                "at most " + EcosTable.LONGEST_WORKER + " characters, to leave room for the fence");
    }

    private String checked(String name, String value, String pattern, String expected) {
        if (!value.matches(pattern)) {
            throw new IllegalArgumentException(
                    "%s: %s must be %s, not '%s'.".formatted(template, name, expected, value));
        }
        return value;
    }

    /** Camel ignores a misspelt parameter, which would leave its default in force. */
    private void refuseUnknownNames() {
        List<String> known = ((ModelCamelContext) context())
                .getRouteTemplateDefinition(template).getTemplateParameters().stream()
                        .map(RouteTemplateParameterDefinition::getName)
                        .toList();
        for (String name : route.getParameters().keySet()) {
            if (!known.contains(StringHelper.dashToCamelCase(name))) {
                throw new IllegalArgumentException(
                        "%s has no parameter '%s'. It takes %s.".formatted(template, name, known));
            }
        }
    }
}

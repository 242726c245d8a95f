package io.mysqlqueue.bridge.internal;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.camel.CamelContext;
import org.apache.camel.RouteTemplateContext;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.RouteTemplateParameterDefinition;
import org.apache.camel.spi.Registry;
import org.apache.camel.util.StringHelper;
import org.jspecify.annotations.Nullable;

/** The parameters of one route made from a template, checked as they are read. */
public final class Parameters {
    private final String template;
    private final RouteTemplateContext route;

    public Parameters(String template, RouteTemplateContext route) {
        this.template = template;
        this.route = route;
        refuseUnknownNames();
    }

    public CamelContext context() {
        return route.getCamelContext();
    }

    public @Nullable String optional(String name) {
        Object value = route.getProperty(name);
        return value == null
                ? null
                : context().resolvePropertyPlaceholders(value.toString()).strip();
    }

    public String text(String name) {
        return requireNonNull(optional(name), name);
    }

    public String matching(String name, String pattern, String expected) {
        return checked(name, text(name), pattern, expected);
    }

    /** Checks a value that was taken from the named parameter, such as one item of a list. */
    public String checked(String name, String value, String pattern, String expected) {
        if (!value.matches(pattern)) {
            throw new IllegalArgumentException(
                    "%s: %s must be %s, not '%s'.".formatted(template, name, expected, value));
        }
        return value;
    }

    public boolean flag(String name) {
        return Boolean.parseBoolean(matching(name, "(?i)true|false", "true or false"));
    }

    public int count(String name) {
        return Integer.parseInt(matching(name, "[1-9]\\d{0,3}", "a whole number from 1 to 9999"));
    }

    /** Returns how long receipts are kept. With zero, even the bridge's own retry would store a second copy. */
    public String dedupWindow() {
        return matching("dedupWindow", "(?=.*[1-9])[\\w. ]+", "a time above zero, such as 1h or 30d");
    }

    public <T> T bean(String name, Class<T> type) {
        Registry registry = context().getRegistry();
        String given = optional(name);
        T bean = given == null ? null : registry.lookupByNameAndType(given.replaceFirst("^#(bean:)?", ""), type);
        if (bean == null) {
            // The value is not shown: it may be an address with a password.
            throw new IllegalArgumentException("%s: %s must be the name of a %s bean, one of %s."
                    .formatted(
                            template,
                            name,
                            type.getSimpleName(),
                            registry.findByTypeWithName(type).keySet()));
        }
        return bean;
    }

    public void refuseBoth(String one, String other) {
        if (optional(one) != null && optional(other) != null) {
            throw new IllegalArgumentException("%s takes %s or %s. Remove one.".formatted(template, one, other));
        }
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

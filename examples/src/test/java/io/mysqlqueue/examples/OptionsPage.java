package io.mysqlqueue.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.camel.util.json.JsonObject;
import org.apache.camel.util.json.Jsoner;

/** Writes docs/options.md from the catalog that the build generates. */
final class OptionsPage {
    private static final String INTRODUCTION = """
            # Options and headers

            <!-- Generated from the component's catalog. CONTRIBUTING.md says how. -->

            `mysqlqueue:NAME` is a queue, to send to, consume, poll or browse. `mysqlqueue:exchange:NAME` is an exchange, to
            send to. Camel's standard options, such as `bridgeErrorHandler` and `lazyStartProducer`, work too.

            Durations are `500` (milliseconds), `30s`, `1h30m`, `7d`, `2w` or `PT5M`. Sizes are bytes, `KB`, `MB`, `GB`, `KiB`,
            `MiB` or `GiB`. Letter case is free. A value that cannot be read, or an option that could have no effect, fails at start.
            """;

    private static final Set<String> STANDARD = Set.of(
            "bridgeErrorHandler",
            "lazyStartProducer",
            "exceptionHandler",
            "exchangePattern",
            "autowiredEnabled",
            "healthCheckConsumerEnabled",
            "healthCheckProducerEnabled",
            "destination");

    private OptionsPage() {}

    static String render() throws IOException {
        JsonObject catalog;
        try (InputStream json =
                OptionsPage.class.getResourceAsStream("/META-INF/io/mysqlqueue/camel/mysqlqueue.json")) {
            catalog = Jsoner.deserialize(new String(json.readAllBytes(), UTF_8), new JsonObject());
        }
        JsonObject endpoint = catalog.getMap("properties");
        return INTRODUCTION
                + options("Component", catalog.getMap("componentProperties"), label -> true)
                + options("Declaring", endpoint, label -> label.contains("declaration"))
                + options("Producer", endpoint, label -> label.contains("producer"))
                + options("Consumer", endpoint, label -> !label.contains("declaration") && !label.contains("producer"))
                + "\n## Headers\n\n| Header | Type | Meaning |\n|---|---|---|\n"
                + rows(catalog.getMap("headers"), label -> true, "javaType")
                + "\nThe consumer also sets Camel's own `CamelMessageTimestamp`, to the second.\n";
    }

    private static String options(String title, JsonObject options, Predicate<String> wanted) {
        return "\n## " + title + "\n\n| Option | Default | Meaning |\n|---|---|---|\n"
                + rows(options, wanted, "defaultValue");
    }

    private static String rows(JsonObject entries, Predicate<String> wanted, String middle) {
        StringBuilder rows = new StringBuilder();
        entries.forEach((name, value) -> {
            JsonObject entry = (JsonObject) value;
            if (!STANDARD.contains(name) && wanted.test(entry.getStringOrDefault("label", ""))) {
                rows.append("| `%s` | %s | %s%s |\n"
                        .formatted(
                                entry.containsKey("prefix") ? entry.get("prefix") + "*" : name,
                                entry.containsKey(middle) ? "`" + entry.get(middle) + "`" : "",
                                entry.get("description"),
                                entry.containsKey("enum")
                                        ? " One of " + String.join(", ", entry.<List<String>>getCollection("enum"))
                                                + "."
                                        : ""));
            }
        });
        return rows.toString();
    }
}

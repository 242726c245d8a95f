package io.mysqlqueue.internal.rules;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One vhost's part of a RabbitMQ definitions.json. The file holds passwords, so no error quotes it. */
final class RabbitMqExport {
    private static final List<String> TOPOLOGY = List.of("queues", "exchanges", "bindings");
    private static final String MEND = " Export it with 'rabbitmqctl export_definitions definitions.json'.";
    private static final int LARGEST_MIB = 64;
    private static final int DEEPEST = 32;

    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxDocumentLength(LARGEST_MIB * 1024L * 1024)
                    .maxNestingDepth(DEEPEST)
                    .build())
            .build();

    /** A JSON object, and where it stands in the file. */
    record Item(String place, Map<String, @Nullable Object> fields) {

        String text(String field) {
            if (fields.get(field) instanceof String text) {
                return text;
            }
            throw malformed(field, "text");
        }

        String text(String field, String absent) {
            return fields.get(field) == null ? absent : text(field);
        }

        /** Reads a field that has two possible values, and is the first if absent. */
        String oneOf(String field, String usual, String other) {
            String value = text(field, usual);
            if (!value.equals(usual) && !value.equals(other)) {
                throw malformed(field, "'%s' or '%s'".formatted(usual, other));
            }
            return value;
        }

        long number(String field) {
            Object value = fields.get(field);
            if (value == null || value instanceof Integer || value instanceof Long) {
                return value == null ? 0 : ((Number) value).longValue();
            }
            throw malformed(field, "a whole number");
        }

        boolean is(String field) {
            return Boolean.TRUE.equals(fields.get(field));
        }

        Item object(String field) {
            Object value = fields.get(field);
            if (!(value instanceof List<?> pairs)) {
                return item(place + "." + field, value == null ? Map.of() : value);
            }
            // rabbitmqctl writes some tables as lists of pairs.
            Map<String, @Nullable Object> table = new LinkedHashMap<>();
            for (Object entry : pairs) {
                if (!(entry instanceof List<?> pair && pair.size() == 2 && pair.get(0) instanceof String key)) {
                    throw malformed(field, "an object");
                }
                table.put(key, pair.get(1));
            }
            return new Item(place + "." + field, table);
        }

        private IllegalArgumentException malformed(String field, String kind) {
            return notAnExport("%s.%s must be %s".formatted(place, field, kind));
        }
    }

    private final Item root;
    private final @Nullable String vhost;

    /** Reads a file. The vhost may be null if only one has anything declared. */
    RabbitMqExport(InputStream json, @Nullable String vhost) {
        root = item("the top level", parse(json));
        if (TOPOLOGY.stream().noneMatch(root.fields()::containsKey)) {
            throw notAnExport("it has no queues, exchanges or bindings");
        }
        this.vhost = choose(vhost);
    }

    /** Lists the vhost's entries of a section. The export of a single vhost names it in some entries only. */
    List<Item> section(String name) {
        return all(name).stream()
                .filter(item -> !item.fields().containsKey("vhost")
                        || item.text("vhost").equals(vhost))
                .toList();
    }

    private @Nullable String choose(@Nullable String wanted) {
        NavigableSet<String> known = new TreeSet<>();
        all("vhosts").forEach(item -> known.add(item.text("name")));
        NavigableSet<String> used = new TreeSet<>();
        Stream.concat(TOPOLOGY.stream(), Stream.of("policies", "parameters"))
                .flatMap(name -> all(name).stream())
                .filter(item -> item.fields().containsKey("vhost"))
                .forEach(item -> {
                    // A mistyped vhost would drop the entry without a word.
                    if (!known.isEmpty() && !known.contains(item.text("vhost"))) {
                        throw notAnExport("%s has the vhost '%s', which is not in its list of vhosts"
                                .formatted(item.place(), Texts.excerpt(item.text("vhost"))));
                    }
                    used.add(item.text("vhost"));
                });
        if (wanted == null) {
            if (used.size() > 1) {
                throw new IllegalArgumentException(Texts.oneLine(
                        "The definitions cover several vhosts: %s. Name the one to import.".formatted(used)));
            }
            return used.isEmpty() ? null : used.first();
        }
        known.addAll(used);
        if (!known.isEmpty() && !known.contains(wanted)) {
            throw new IllegalArgumentException(
                    Texts.oneLine("The definitions have no vhost '%s'. Name one of %s.".formatted(wanted, known)));
        }
        return wanted;
    }

    private List<Item> all(String section) {
        Object value = root.fields().get(section);
        if (value == null || value.equals(Map.of())) {
            return List.of();
        }
        if (!(value instanceof List<?> entries)) {
            throw notAnExport(section + " must be a list");
        }
        return IntStream.range(0, entries.size())
                .mapToObj(i -> item(section + "[" + i + "]", entries.get(i)))
                .toList();
    }

    @SuppressWarnings("unchecked") // value makes no other kind of map
    private static Item item(String place, @Nullable Object value) {
        if (value instanceof Map<?, ?> fields) {
            return new Item(place, (Map<String, @Nullable Object>) fields);
        }
        throw notAnExport(place + " must be an object");
    }

    private static @Nullable Object parse(InputStream input) {
        try (JsonParser json = JSON.createParser(input)) {
            if (json.nextToken() == null) {
                throw notAnExport("it is empty");
            }
            Object value = value(json);
            if (json.nextToken() != null) {
                throw notAnExport("more text follows the JSON, on line "
                        + json.currentLocation().getLineNr());
            }
            return value;
        } catch (JsonProcessingException broken) {
            JsonLocation at = broken.getLocation();
            throw notAnExport(
                    at == null
                            ? "it passes the limit of %d MiB or %d levels".formatted(LARGEST_MIB, DEEPEST)
                            : "it is not valid UTF-8 JSON at line %d, column %d"
                                    .formatted(at.getLineNr(), at.getColumnNr()));
        } catch (IOException e) {
            throw new UncheckedIOException("Could not read the definitions", e);
        }
    }

    private static @Nullable Object value(JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        if (token == JsonToken.START_OBJECT) {
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                json.nextToken();
                fields.put(name, value(json));
            }
            return fields;
        }
        if (token == JsonToken.START_ARRAY) {
            List<@Nullable Object> entries = new ArrayList<>();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                entries.add(value(json));
            }
            return entries;
        }
        if (token.isNumeric()) {
            return json.getNumberValue();
        }
        if (token.isBoolean()) {
            return json.getBooleanValue();
        }
        return json.getValueAsString();
    }

    private static IllegalArgumentException notAnExport(String why) {
        return new IllegalArgumentException("This is not a RabbitMQ definitions file: " + why + "." + MEND);
    }
}

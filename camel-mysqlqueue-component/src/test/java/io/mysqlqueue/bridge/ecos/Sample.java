package io.mysqlqueue.bridge.ecos;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A line of a params.jsonl file.
 *
 * @param json what PHP's json_encode gave, or null if PHP could not read the value or it has no JSON form
 */
record Sample(String name, String base64, String json) {
    private static final JsonFactory JSON = new JsonFactory();

    static List<Sample> readAll(Path file) throws IOException {
        List<Sample> samples = new ArrayList<>();
        try (JsonParser lines = JSON.createParser(file.toFile())) {
            while (lines.nextToken() != null) {
                String where = file + " line " + lines.currentLocation().getLineNr();
                Map<?, ?> line = (Map<?, ?>) tree(lines);
                assertThat(line.get("serialized_base64"))
                        .as("serialized_base64 in " + where)
                        .isInstanceOf(String.class);
                assertThat(line.get("json") instanceof String)
                        .as(where + " has either json, as a string, or \"error\": true")
                        .isNotEqualTo(Boolean.TRUE.equals(line.get("error")));
                samples.add(
                        new Sample(String.valueOf(line.get("name")), (String) line.get("serialized_base64"), (String)
                                line.get("json")));
            }
        }
        assertThat(samples).as("samples in " + file).isNotEmpty();
        return samples;
    }

    byte[] serialized() {
        return Base64.getDecoder().decode(base64);
    }

    Object expected() throws IOException {
        try (JsonParser parser = JSON.createParser(json)) {
            parser.nextToken();
            return tree(parser);
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private static Object tree(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case START_OBJECT -> {
                Map<String, Object> map = new LinkedHashMap<>();
                for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
                    parser.nextToken();
                    map.put(key, tree(parser));
                }
                yield map;
            }
            case START_ARRAY -> {
                List<Object> list = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    list.add(tree(parser));
                }
                yield list;
            }
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> parser.getNumberValue();
            case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
            case VALUE_NULL -> null;
            default -> parser.getText();
        };
    }
}

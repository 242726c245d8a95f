package io.mysqlqueue.bridge.rabbitmq;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.rabbitmq.client.Delivery;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maps an AMQP message's bytes to a task's body, and back. */
final class AmqpBodies {
    private static final JsonFactory JSON = new JsonFactory();

    private AmqpBodies() {}

    /** Gives text as a String, as camel-spring-rabbitmq does, but only where that keeps every byte. */
    static Object toTask(Delivery delivery) {
        String type = delivery.getProperties().getContentType();
        String encoding = delivery.getProperties().getContentEncoding();
        boolean text = type != null && type.startsWith("text") && (encoding == null || encoding.matches("(?i)utf-?8"));
        return text ? AmqpHeaders.textOrBytes(delivery.getBody()) : delivery.getBody();
    }

    /** Returns the content type of a body that came with none. */
    static @Nullable String contentType(@Nullable Object body) {
        if (body == null || body instanceof byte[]) {
            return null;
        }
        return body instanceof String ? "text/plain" : "application/json";
    }

    static byte[] toAmqp(@Nullable Object body) throws IOException {
        if (body == null) {
            return new byte[0];
        }
        if (body instanceof byte[] bytes) {
            return bytes;
        }
        if (body instanceof String text) {
            return text.getBytes(UTF_8);
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            write(json, body);
        }
        return bytes.toByteArray();
    }

    @SuppressWarnings("JavaUtilDate") // the sender's choice
    private static void write(JsonGenerator json, @Nullable Object value) throws IOException {
        if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                json.writeFieldName(entry.getKey().toString());
                write(json, entry.getValue());
            }
            json.writeEndObject();
        } else if (value instanceof Collection<?> items) {
            json.writeStartArray();
            for (Object item : items) {
                write(json, item);
            }
            json.writeEndArray();
        } else if (value instanceof Date date) {
            json.writeString(Instant.ofEpochMilli(date.getTime()).toString());
        } else if (value == null || value instanceof Number || value instanceof Boolean || value instanceof byte[]) {
            json.writeObject(value);
        } else {
            json.writeString(value.toString());
        }
    }
}

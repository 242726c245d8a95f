package io.mysqlqueue.camel;

import io.mysqlqueue.api.Overflow;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.internal.rules.Durations;
import io.mysqlqueue.internal.rules.Sizes;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers a queue's arguments from a URI, where each has our spelling and RabbitMQ's. */
final class QueueArgumentOptions {
    private static final String PREFIX = "queue.";
    private static final String EXCHANGE = "x-dead-letter-exchange";
    private static final String ROUTING_KEY = "x-dead-letter-routing-key";

    /** What RabbitMQ routes say of a durable queue, which is true of every queue here. */
    private static final Map<String, Set<String>> ALWAYS_SO = Map.of(
            "durable", Set.of("true"),
            "autodelete", Set.of("false"),
            "exclusive", Set.of("false"),
            "xqueuetype", Set.of("classic", "quorum"));

    private final Map<String, Object> values = new HashMap<>();

    private QueueArgumentOptions() {}

    /** Returns null if the URI has no queue arguments. */
    static @Nullable QueueArguments read(DeclarationOptions options) {
        QueueArgumentOptions read = new QueueArgumentOptions();
        read.put("x-message-ttl", "messageTtl", options.getMessageTtl());
        read.put("x-expires", "queueExpires", options.getQueueExpires());
        read.put("x-max-length", "maxLength", options.getMaxLength());
        read.put("x-max-length-bytes", "maxLengthBytes", options.getMaxLengthBytes());
        read.put("x-overflow", "overflow", options.getOverflow());
        read.put("x-max-priority", "maxPriority", options.getMaxPriority());
        read.put("x-delivery-limit", "deliveryLimit", options.getDeliveryLimit());
        read.put(EXCHANGE, "deadLetterExchange", options.getDeadLetterExchange());
        read.put(ROUTING_KEY, "deadLetterRoutingKey", options.getDeadLetterRoutingKey());
        read.put("x-max-concurrency", "maxConcurrency", options.getMaxConcurrency());
        options.getArgs().forEach((name, value) -> {
            if (name.startsWith(PREFIX)) {
                read.putArgument(name.substring(PREFIX.length()), value);
            }
        });
        if (options.getDeadLetterQueue() != null
                && read.values.getOrDefault(EXCHANGE, "").equals("")) {
            read.values.put(EXCHANGE, "");
            read.put(ROUTING_KEY, "deadLetterQueue", options.getDeadLetterQueue());
        }
        if (read.values.isEmpty()) {
            return null;
        }
        QueueArguments arguments = QueueArguments.fromMap(read.values);
        if (arguments.overflow() != null && arguments.maxLength() == null && arguments.maxLengthBytes() == null) {
            throw new IllegalArgumentException(
                    "overflow has no effect without a limit. Set maxLength or maxLengthBytes.");
        }
        return arguments;
    }

    /** The YAML DSL turns {@code x-message-ttl} into {@code xMessageTtl}, so names are compared without either mark. */
    static String bare(String name) {
        return name.replace("-", "").toLowerCase(Locale.ROOT);
    }

    private void putArgument(String name, Object value) {
        if (ALWAYS_SO
                .getOrDefault(bare(name), Set.of())
                .contains(value.toString().toLowerCase(Locale.ROOT))) {
            return;
        }
        String known = QueueArguments.NAMES.stream()
                .filter(candidate -> bare(candidate).equals(bare(name)))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("arg.queue.%s=%s is not supported. Remove it, or use one of %s."
                                .formatted(name, value, QueueArguments.NAMES)));
        put(known, "arg.queue." + name, value);
    }

    private void put(String argument, String option, @Nullable Object given) {
        if (given == null) {
            return;
        }
        String text = given.toString();
        Object value = switch (argument) {
            case "x-message-ttl", "x-expires" -> Durations.parse(option, text).toMillis();
            case "x-max-length-bytes" -> Sizes.parse(option, text);
            case "x-overflow" -> Overflow.parse(text).toString();
            case EXCHANGE -> Destination.exchangeName(text);
            case ROUTING_KEY -> text;
            default -> Sizes.count(option, text);
        };
        Object other = values.putIfAbsent(argument, value);
        if (other != null && !other.equals(value)) {
            throw new IllegalArgumentException("%s sets %s to '%s', but another option sets it to '%s'. Keep only one."
                    .formatted(option, argument, value, other));
        }
    }
}

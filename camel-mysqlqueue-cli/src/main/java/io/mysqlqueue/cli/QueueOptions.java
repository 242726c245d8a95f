package io.mysqlqueue.cli;

import io.mysqlqueue.api.Overflow;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.internal.engine.Engine;
import io.mysqlqueue.internal.rules.Durations;
import io.mysqlqueue.internal.rules.Sizes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that set a queue's arguments. Each is named after the endpoint's option. */
final class QueueOptions {
    private static final String EXCHANGE = "x-dead-letter-exchange";
    private static final String ROUTING_KEY = "x-dead-letter-routing-key";
    private static final Map<String, List<String>> ARGUMENTS_OF_OPTION = Map.of(
            "queue-expires", List.of("x-expires"),
            "dead-letter-queue", List.of(EXCHANGE, ROUTING_KEY),
            "dead-letter-exchange", List.of(EXCHANGE, ROUTING_KEY));

    @Option(names = "--message-ttl", paramLabel = "DURATION", description = "How long a task may wait, such as 30m.")
    private @Nullable String messageTtl;

    @Option(names = "--queue-expires", paramLabel = "DURATION", description = "How long the queue may go unused.")
    private @Nullable String queueExpires;

    @Option(names = "--max-length", paramLabel = "N", description = "The most waiting tasks.")
    private @Nullable Long maxLength;

    @Option(
            names = "--max-length-bytes",
            paramLabel = "SIZE",
            description = "The most bytes of waiting bodies, such as 1GiB.")
    private @Nullable String maxLengthBytes;

    @Option(names = "--overflow", paramLabel = "POLICY", description = "At a limit: ${COMPLETION-CANDIDATES}.")
    private @Nullable Overflow overflow;

    @Option(names = "--max-priority", paramLabel = "N", description = "The highest priority, up to 255.")
    private @Nullable Integer maxPriority;

    @Option(names = "--delivery-limit", paramLabel = "N", description = "How often a task may be requeued.")
    private @Nullable Integer deliveryLimit;

    @Option(
            names = "--max-concurrency",
            paramLabel = "N",
            description = "The most tasks running on all nodes together.")
    private @Nullable Integer maxConcurrency;

    @Option(
            names = "--dead-letter-queue",
            paramLabel = "QUEUE",
            description = "Where dead letters go. It is declared too.")
    private @Nullable String deadLetterQueue;

    @Option(
            names = "--dead-letter-exchange",
            paramLabel = "EXCHANGE",
            description = "Or the exchange that routes them.")
    private @Nullable String deadLetterExchange;

    @Option(names = "--dead-letter-routing-key", paramLabel = "KEY", description = "Replaces their routing key.")
    private @Nullable String deadLetterRoutingKey;

    /** Returns the arguments that result from removing some, named as their options are, and setting the given ones. */
    QueueArguments applyTo(QueueArguments present, List<String> unset) {
        if (deadLetterQueue != null && (deadLetterExchange != null || deadLetterRoutingKey != null)) {
            throw new Failure(Failure.USAGE, "Give --dead-letter-queue, or an exchange and key, but not both.");
        }
        Map<String, Object> values = new HashMap<>(present.toMap());
        unset.forEach(option -> argumentsOf(option).forEach(values::remove));
        if (deadLetterExchange != null && "".equals(values.get(EXCHANGE))) {
            // That key was the name of a dead-letter queue, which means nothing to another exchange.
            values.remove(ROUTING_KEY);
        }
        BiConsumer<String, @Nullable Object> set = (name, value) -> {
            if (value != null) {
                values.put(name, value);
            }
        };
        set.accept(
                "x-message-ttl",
                messageTtl == null
                        ? null
                        : Durations.parse("--message-ttl", messageTtl).toMillis());
        set.accept(
                "x-expires",
                queueExpires == null
                        ? null
                        : Durations.parse("--queue-expires", queueExpires).toMillis());
        set.accept("x-max-length", maxLength);
        set.accept(
                "x-max-length-bytes",
                maxLengthBytes == null ? null : Sizes.parse("--max-length-bytes", maxLengthBytes));
        set.accept("x-overflow", Objects.toString(overflow, null));
        set.accept("x-max-priority", maxPriority);
        set.accept("x-delivery-limit", deliveryLimit);
        set.accept("x-max-concurrency", maxConcurrency);
        set.accept(EXCHANGE, deadLetterQueue != null || "default".equals(deadLetterExchange) ? "" : deadLetterExchange);
        set.accept(ROUTING_KEY, deadLetterQueue != null ? deadLetterQueue : deadLetterRoutingKey);
        QueueArguments arguments = QueueArguments.fromMap(values);
        if (overflow != null && arguments.maxLength() == null && arguments.maxLengthBytes() == null) {
            throw new Failure(Failure.USAGE, "--overflow has no effect without --max-length or --max-length-bytes.");
        }
        return arguments;
    }

    void declareDeadLetterQueue(Engine engine) {
        if (deadLetterQueue != null) {
            engine.declarations().declareQueue(deadLetterQueue, null);
        }
    }

    private static List<String> argumentsOf(String option) {
        List<String> names =
                ARGUMENTS_OF_OPTION.getOrDefault(option, List.of(option.startsWith("x-") ? option : "x-" + option));
        if (!QueueArguments.NAMES.containsAll(names)) {
            throw new Failure(
                    Failure.USAGE,
                    "--unset takes an option's name without its dashes, such as message-ttl, not '%s'."
                            .formatted(option));
        }
        return names;
    }
}

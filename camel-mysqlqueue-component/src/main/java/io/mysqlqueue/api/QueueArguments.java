package io.mysqlqueue.api;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A queue's arguments. Start from {@link #NONE}; each {@code with} method returns a changed copy. An accessor returns
 * null for an argument that is not set, and an unset argument differs from one set to its default.
 */
public final class QueueArguments {

    /** No TTL, limits, priorities or dead-lettering. */
    public static final QueueArguments NONE = new QueueArguments(new TreeMap<>());

    private static final String MESSAGE_TTL = "x-message-ttl";
    private static final String EXPIRES = "x-expires";
    private static final String MAX_LENGTH = "x-max-length";
    private static final String MAX_LENGTH_BYTES = "x-max-length-bytes";
    private static final String OVERFLOW = "x-overflow";
    private static final String MAX_PRIORITY = "x-max-priority";
    private static final String DELIVERY_LIMIT = "x-delivery-limit";
    private static final String DEAD_LETTER_EXCHANGE = "x-dead-letter-exchange";
    private static final String DEAD_LETTER_ROUTING_KEY = "x-dead-letter-routing-key";
    private static final String MAX_CONCURRENCY = "x-max-concurrency";

    /** The names that {@link #fromMap} reads. All but the last are RabbitMQ's. */
    public static final List<String> NAMES = List.of(
            MESSAGE_TTL,
            EXPIRES,
            MAX_LENGTH,
            MAX_LENGTH_BYTES,
            OVERFLOW,
            MAX_PRIORITY,
            DELIVERY_LIMIT,
            DEAD_LETTER_EXCHANGE,
            DEAD_LETTER_ROUTING_KEY,
            MAX_CONCURRENCY);

    private static final long TEN_YEARS_MILLIS = Duration.ofDays(3650).toMillis();

    private final SortedMap<String, Object> values;

    private QueueArguments(SortedMap<String, Object> values) {
        this.values = values;
    }

    /**
     * Reads arguments as RabbitMQ does: times are whole milliseconds, numbers must not be text, and names outside
     * {@link #NAMES} are ignored.
     *
     * @throws IllegalArgumentException if a value has the wrong type or is out of range
     */
    public static QueueArguments fromMap(Map<String, ? extends @Nullable Object> arguments) {
        QueueArguments result = NONE;
        for (String name : NAMES) {
            if (arguments.containsKey(name)) {
                result = result.with(name, arguments.get(name));
            }
        }
        return result;
    }

    /** Returns the arguments that are set, in the form that {@link #fromMap} reads. */
    public Map<String, Object> toMap() {
        return Collections.unmodifiableMap(values);
    }

    /** Sets how long a task may wait, from when it is first due. */
    public QueueArguments withMessageTtl(Duration ttl) {
        return with(MESSAGE_TTL, ttl.toMillis());
    }

    /** Sets how long the queue may go unused before it is deleted. */
    public QueueArguments withQueueExpires(Duration unused) {
        return with(EXPIRES, unused.toMillis());
    }

    /** Limits the number of waiting tasks. */
    public QueueArguments withMaxLength(long tasks) {
        return with(MAX_LENGTH, tasks);
    }

    /** Limits the total size of the waiting tasks' bodies. */
    public QueueArguments withMaxLengthBytes(long bytes) {
        return with(MAX_LENGTH_BYTES, bytes);
    }

    /** Sets what happens at a limit. */
    public QueueArguments withOverflow(Overflow overflow) {
        return with(OVERFLOW, overflow.toString());
    }

    /** Orders tasks by priority, from this one down to 0. */
    public QueueArguments withMaxPriority(int priority) {
        return with(MAX_PRIORITY, priority);
    }

    /** Limits how often a task may be requeued. */
    public QueueArguments withDeliveryLimit(int requeues) {
        return with(DELIVERY_LIMIT, requeues);
    }

    /** Sets where dead letters go. The empty name is the default exchange. */
    public QueueArguments withDeadLetterExchange(String exchange) {
        return with(DEAD_LETTER_EXCHANGE, exchange);
    }

    /** Replaces the routing key of dead letters. Set the dead-letter exchange first. */
    public QueueArguments withDeadLetterRoutingKey(String key) {
        return with(DEAD_LETTER_ROUTING_KEY, key);
    }

    /** Sends dead letters to one queue, through the default exchange. It does not declare that queue. */
    public QueueArguments withDeadLetterQueue(String queue) {
        return withDeadLetterExchange("").withDeadLetterRoutingKey(queue);
    }

    /** Limits how many tasks run at once, on all nodes together. */
    public QueueArguments withMaxConcurrency(int tasks) {
        return with(MAX_CONCURRENCY, tasks);
    }

    public @Nullable Duration messageTtl() {
        return values.get(MESSAGE_TTL) instanceof Long millis ? Duration.ofMillis(millis) : null;
    }

    public @Nullable Duration queueExpires() {
        return values.get(EXPIRES) instanceof Long millis ? Duration.ofMillis(millis) : null;
    }

    public @Nullable Long maxLength() {
        return (Long) values.get(MAX_LENGTH);
    }

    public @Nullable Long maxLengthBytes() {
        return (Long) values.get(MAX_LENGTH_BYTES);
    }

    public @Nullable Overflow overflow() {
        return values.get(OVERFLOW) instanceof String text ? Overflow.parse(text) : null;
    }

    public @Nullable Integer maxPriority() {
        return integer(MAX_PRIORITY);
    }

    public @Nullable Integer deliveryLimit() {
        return integer(DELIVERY_LIMIT);
    }

    public @Nullable String deadLetterExchange() {
        return (String) values.get(DEAD_LETTER_EXCHANGE);
    }

    public @Nullable String deadLetterRoutingKey() {
        return (String) values.get(DEAD_LETTER_ROUTING_KEY);
    }

    public @Nullable Integer maxConcurrency() {
        return integer(MAX_CONCURRENCY);
    }

    private @Nullable Integer integer(String name) {
        return values.get(name) instanceof Long number ? number.intValue() : null;
    }

    private QueueArguments with(String name, @Nullable Object value) {
        if (name.equals(DEAD_LETTER_ROUTING_KEY) && deadLetterExchange() == null) {
            throw new IllegalArgumentException("%s needs %s. Set that too; the empty name is the default exchange."
                    .formatted(name, DEAD_LETTER_EXCHANGE));
        }
        SortedMap<String, Object> changed = new TreeMap<>(values);
        changed.put(name, checked(name, value));
        return new QueueArguments(changed);
    }

    private static Object checked(String name, @Nullable Object value) {
        return switch (name) {
            case MESSAGE_TTL -> number(name, value, 0, TEN_YEARS_MILLIS);
            case EXPIRES -> number(name, value, 1, TEN_YEARS_MILLIS);
            case MAX_LENGTH, MAX_LENGTH_BYTES -> number(name, value, 0, Long.MAX_VALUE);
            case MAX_PRIORITY -> number(name, value, 0, 255);
            case DELIVERY_LIMIT -> number(name, value, 0, Integer.MAX_VALUE);
            case MAX_CONCURRENCY -> number(name, value, 1, Integer.MAX_VALUE);
            case OVERFLOW -> Overflow.parse(text(name, value)).toString();
            default -> text(name, value);
        };
    }

    private static long number(String name, @Nullable Object value, long min, long max) {
        if (value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte) {
            long number = ((Number) value).longValue();
            if (number >= min && number <= max) {
                return number;
            }
        }
        String given = value instanceof String ? "the text '" + value + "'" : String.valueOf(value);
        throw new IllegalArgumentException(
                "%s must be a whole number from %d to %d, not %s.".formatted(name, min, max, given));
    }

    private static String text(String name, @Nullable Object value) {
        if (value instanceof String text && text.codePointCount(0, text.length()) <= 255) {
            return text;
        }
        throw new IllegalArgumentException("%s must be text of at most 255 characters.".formatted(name));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof QueueArguments that && values.equals(that.values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }

    @Override
    public String toString() {
        return values.toString();
    }
}

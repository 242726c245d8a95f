package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Letter;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message to send.
 *
 * @param routingKey what routes it, which need not be the key that its envelope records
 * @param headers what a headers exchange matches
 * @param mandatory whether reaching no queue is an error
 */
public record Outgoing(
        Letter letter,
        String routingKey,
        Map<String, @Nullable Object> headers,
        Duration dedupWindow,
        boolean mandatory) {}

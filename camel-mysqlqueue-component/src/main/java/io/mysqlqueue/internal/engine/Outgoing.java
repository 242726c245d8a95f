package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Letter;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message to send.
 *
 * @param headers what a headers exchange matches
 * @param mandatory whether reaching no queue is an error
 */
public record Outgoing(Letter letter, Map<String, @Nullable Object> headers, Duration dedupWindow, boolean mandatory) {}

package io.mysqlqueue.internal.store;

import io.mysqlqueue.internal.rules.Content;
import io.mysqlqueue.internal.rules.Envelope;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A message on its way into a queue.
 *
 * @param delay how long after the insert it is due
 * @param deliverAt when it is due, if that is not in the past
 * @param error what a dead letter brings along, or why a sender wants the task stored as failed
 */
public record Letter(
        Envelope envelope,
        Content content,
        @Nullable Duration delay,
        @Nullable Instant deliverAt,
        @Nullable String dedupKey,
        @Nullable String error) {

    /** Returns a dead or replayed letter: due at once, and not deduplicated. */
    public static Letter forwarded(Envelope envelope, Content content, @Nullable String error) {
        return new Letter(envelope, content, null, null, null, error);
    }

    public long size() {
        return content.body().bytes().length;
    }
}

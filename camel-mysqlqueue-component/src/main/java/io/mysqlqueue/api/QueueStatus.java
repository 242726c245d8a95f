package io.mysqlqueue.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A queue's tasks by state. Each task is in exactly one count.
 *
 * @param declared false if rows name a queue that nothing has declared, such as a misspelt worker
 * @param ready due now
 * @param delayed not due yet, and never failed
 * @param retrying waiting out the backoff after a failure
 * @param oldestReadyAge how long the oldest ready task has been due
 * @param consumers worker threads on live nodes
 */
public record QueueStatus(
        String queue,
        boolean declared,
        boolean queuePaused,
        long ready,
        long delayed,
        long retrying,
        long blocked,
        long running,
        long paused,
        long failed,
        @Nullable Duration oldestReadyAge,
        int consumers) {}

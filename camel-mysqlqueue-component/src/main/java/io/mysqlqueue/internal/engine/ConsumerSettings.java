package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.rules.RetryPolicy;
import java.time.Duration;

/**
 * How a queue is consumed.
 *
 * @param prefetch the most tasks that may be claimed and not yet started
 * @param taskTimeout zero for none
 */
public record ConsumerSettings(int workers, int prefetch, Duration taskTimeout, RetryPolicy retries) {}

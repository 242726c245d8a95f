package io.mysqlqueue.internal.engine;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A run of failures: it slows the retries, and keeps an outage from flooding the log. */
final class Trouble {
    private static final Duration REPORT_EVERY = Duration.ofMinutes(1);

    private volatile @Nullable Throwable failure;
    private int count;
    private long reportedAt;

    /** Records a failure, and returns whether to report it. */
    boolean note(Throwable latest) {
        failure = latest;
        if (count++ > 0 && System.nanoTime() - reportedAt < REPORT_EVERY.toNanos()) {
            return false;
        }
        reportedAt = System.nanoTime();
        return true;
    }

    /** Records a success, and returns whether it ends a run of failures. */
    boolean clear() {
        boolean recovered = count > 0;
        failure = null;
        count = 0;
        return recovered;
    }

    Duration pause() {
        return Duration.ofMillis(100L * Math.min(count, 10));
    }

    @Nullable
    Throwable failure() {
        return failure;
    }
}

package io.mysqlqueue.internal.engine;

import java.time.Duration;
import java.util.function.Supplier;

/** Spaces out a scan whose cost varies, so that it never takes more than a small share of the time. */
final class Pacer {
    private static final long LONGEST_GAP = Duration.ofMinutes(1).toNanos();

    private final long shortestGap;
    private final int restPerWork;
    private long nextAt = System.nanoTime();
    private long previousCost;

    Pacer(Duration shortestGap, int restPerWork) {
        this.shortestGap = shortestGap.toNanos();
        this.restPerWork = restPerWork;
    }

    boolean isDue() {
        return System.nanoTime() - nextAt >= 0;
    }

    /** Runs the scan, and schedules the next. One slow scan may be a hiccup, so it takes two to slow the pace. */
    <T> T measure(Supplier<T> scan) {
        long started = System.nanoTime();
        T result = scan.get();
        long cost = System.nanoTime() - started;
        nextAt = started + Math.min(LONGEST_GAP, Math.max(shortestGap, restPerWork * Math.min(cost, previousCost)));
        previousCost = cost;
        return result;
    }
}

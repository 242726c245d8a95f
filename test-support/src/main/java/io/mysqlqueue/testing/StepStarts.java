package io.mysqlqueue.testing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;

/**
 * When steps started, by {@link System#nanoTime}, which all JVMs of one machine share. A route reads the clock a moment after
 * its step has started, and a listener hears how long the step ran. So the start lies between that reading less that time, and the reading.
 */
public final class StepStarts {
    private record Start(long earliest, long latest) {}

    private final List<Start> starts = new ArrayList<>();

    public synchronized void add(long readInRoute, long ranNanos) {
        starts.add(new Start(readInRoute - ranNanos, readInRoute));
    }

    public synchronized int count() {
        return starts.size();
    }

    /** Returns the rate from the first start to the last. */
    public synchronized double perSecond() {
        LongSummaryStatistics times = starts.stream().mapToLong(Start::latest).summaryStatistics();
        return (times.getCount() - 1) * 1e9 / (times.getMax() - times.getMin());
    }

    /** Forgets the starts between two times. */
    public synchronized void forget(long from, long to) {
        starts.removeIf(start -> start.latest() >= from && start.earliest() <= to);
    }

    /** Describes a span in which more steps started than a rate and its burst allow, if there is one. */
    public synchronized Optional<String> excess(double perSecond, int burst) {
        starts.sort(Comparator.comparingLong(Start::latest));
        for (int last = 0; last < starts.size(); last++) {
            long from = Long.MAX_VALUE;
            for (int first = last; first >= 0; first--) {
                from = Math.min(from, starts.get(first).earliest());
                double seconds = (starts.get(last).latest() - from) / 1e9;
                if (last - first + 1 > burst + perSecond * seconds) {
                    return Optional.of(
                            "%d steps started in %s s, from nanoTime %d".formatted(last - first + 1, seconds, from));
                }
            }
        }
        return Optional.empty();
    }
}

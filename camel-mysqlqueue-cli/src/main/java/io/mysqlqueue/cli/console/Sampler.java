package io.mysqlqueue.cli.console;

import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.api.QueueStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Counts the queues on one thread for all viewers, resting long enough to leave the database nearly all of its time. */
final class Sampler implements AutoCloseable {
    private static final Duration SHORTEST_REST = Duration.ofSeconds(2);
    private static final Duration LONGEST_REST = Duration.ofSeconds(30);
    private static final int REST_PER_WORK = 30;
    private static final int SAMPLES_KEPT = 450;
    private static final int TREND = 40;

    /**
     * A backlog at one time.
     *
     * @param waiting delayed, retrying and blocked tasks
     */
    record Point(long time, long ready, long waiting, long failed, boolean capped) {
        static Point of(long time, QueueStatus status) {
            return new Point(
                    time,
                    status.ready(),
                    status.delayed() + status.retrying() + status.blocked(),
                    status.failed(),
                    !status.capped().isEmpty());
        }

        Point plus(Point other) {
            return new Point(
                    time, ready + other.ready, waiting + other.waiting, failed + other.failed, capped || other.capped);
        }
    }

    record Sample(long time, Map<String, Point> queues) {
        /** Returns one queue's point, or with null the sum of all. */
        Point point(@Nullable String queue) {
            Point empty = new Point(time, 0, 0, 0, false);
            return queue != null
                    ? queues.getOrDefault(queue, empty)
                    : queues.values().stream().reduce(empty, Point::plus);
        }
    }

    /** The last good statuses and the samples that led up to them, with the reason if a later try failed. */
    record Reading(
            List<QueueStatus> statuses,
            List<Sample> samples,
            @Nullable String problem) {
        List<Point> history(@Nullable String queue) {
            return samples.stream().map(sample -> sample.point(queue)).toList();
        }

        Map<String, List<Long>> trends() {
            List<Sample> latest = samples.subList(Math.max(0, samples.size() - TREND), samples.size());
            return statuses.stream()
                    .map(QueueStatus::queue)
                    .collect(Collectors.toMap(
                            queue -> queue,
                            queue -> latest.stream()
                                    .map(sample -> sample.point(queue).ready())
                                    .toList()));
        }
    }

    private final MySqlQueueAdmin admin;
    private final Thread thread = new Thread(this::keepSampling, "mysqlqueue console sampler");
    private volatile Reading reading = new Reading(List.of(), List.of(), null);

    Sampler(MySqlQueueAdmin admin) {
        this.admin = admin;
    }

    void start() {
        sample();
        thread.setDaemon(true);
        thread.start();
    }

    Reading reading() {
        return reading;
    }

    synchronized void sample() {
        Reading before = reading;
        try {
            List<QueueStatus> statuses = admin.quickQueueStatuses();
            long now = System.currentTimeMillis();
            List<Sample> samples = new ArrayList<>(before.samples());
            samples.add(new Sample(
                    now,
                    statuses.stream().collect(Collectors.toMap(QueueStatus::queue, status -> Point.of(now, status)))));
            reading = new Reading(
                    statuses, samples.subList(Math.max(0, samples.size() - SAMPLES_KEPT), samples.size()), null);
        } catch (RuntimeException failure) {
            reading = new Reading(before.statuses(), before.samples(), String.valueOf(failure.getMessage()));
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }

    private void keepSampling() {
        try {
            for (long work = 0; ; ) {
                TimeUnit.NANOSECONDS.sleep(
                        Math.min(LONGEST_REST.toNanos(), Math.max(SHORTEST_REST.toNanos(), work * REST_PER_WORK)));
                long started = System.nanoTime();
                sample();
                work = System.nanoTime() - started;
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }
}

package io.mysqlqueue.internal.engine;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A background thread that repeats one job, and outlives its failures. */
final class Duty {
    private static final Logger LOG = LoggerFactory.getLogger(Duty.class);
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    /** A bounded piece of the job. */
    interface Round {
        /** Returns whether more is waiting, in which case the next round starts at once. */
        boolean run();
    }

    private final String name;
    private final Duration interval;
    private final Round round;
    private final Semaphore alarm = new Semaphore(0);
    private final Trouble trouble = new Trouble();
    private final Thread thread;
    private volatile boolean stopped;

    private Duty(Threads threads, String name, Duration interval, Round round) {
        this.name = name;
        this.interval = interval;
        this.round = round;
        this.thread = threads.newThread(name, this::repeat);
    }

    static Duty start(Threads threads, String name, Duration interval, Round round) {
        Duty duty = new Duty(threads, name, interval, round);
        duty.thread.start();
        return duty;
    }

    /** Makes a round of jobs that never leave work over. */
    static Round once(Runnable... jobs) {
        return () -> {
            Arrays.stream(jobs).forEach(Runnable::run);
            return false;
        };
    }

    static void stop(List<Duty> duties) {
        for (Duty duty : duties) {
            duty.stopped = true;
            duty.thread.interrupt();
        }
        join(duties.stream().map(duty -> duty.thread).toList());
    }

    /** Waits a few seconds for threads to end. One stuck on a dead connection is left to its network timeout. */
    static void join(List<Thread> threads) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        try {
            for (Thread thread : threads) {
                if (!thread.equals(Thread.currentThread())) {
                    TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void wake() {
        alarm.release();
    }

    /** Returns why the latest round failed, if it did. */
    @Nullable
    Throwable failure() {
        return trouble.failure();
    }

    private void repeat() {
        try {
            boolean more = false;
            while (!stopped) {
                if (!more) {
                    Duration pause = Collections.max(List.of(interval, trouble.pause()));
                    boolean unused = alarm.tryAcquire(pause.toNanos(), TimeUnit.NANOSECONDS);
                    alarm.drainPermits();
                }
                more = attempt();
            }
        } catch (InterruptedException stopping) {
            LOG.trace("The {} stopped", name);
        }
    }

    private boolean attempt() {
        try {
            boolean more = round.run();
            if (trouble.clear()) {
                LOG.info("The {} works again", name);
            }
            return more;
        } catch (RuntimeException | Error failure) {
            if (trouble.note(failure) && !stopped) {
                LOG.warn("The {} failed, and will keep trying", name, failure);
            }
            return false;
        }
    }
}

package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.rules.RetryPolicy;
import io.mysqlqueue.internal.store.QueueRow;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What passes between a subscription's feeder and its workers: claimed tasks one way, outcomes the other. It decides
 * when the feeder goes to the database, and for how many tasks.
 */
final class Prefetch {
    /** The feeder claims what the workers will start within this time, going by their recent pace. */
    private static final long HORIZON = Duration.ofMillis(50).toNanos();
    /** A task that has waited this long is given back, since another node may be free. */
    private static final long STALE = Duration.ofSeconds(1).toNanos();

    /** One trip to the database. */
    record Order(List<Settlement> settlements, int tasks, boolean suspectWelcome) {}

    private record Paused(Settlement settlement, long until) {}

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition forWorkers = lock.newCondition();
    private final Condition forFeeder = lock.newCondition();
    private final Deque<Delivery> ready = new ArrayDeque<>();
    private final Queue<Paused> paused = new PriorityQueue<>((one, other) -> Long.signum(one.until() - other.until()));
    private final ConsumerSettings settings;
    private final Supplier<@Nullable QueueRow> openQueue;
    private final long flushInterval;

    private List<Settlement> finished = new ArrayList<>();
    private long flushBy;
    private boolean givingBack;
    private int busy;
    private int unsettled;
    private double meanNanos = Double.POSITIVE_INFINITY;
    private boolean mayHaveWork = true;
    private @Nullable Delivery suspect;
    private boolean suspectWaiting;
    private boolean suspended = true;
    private boolean closed;

    /** The supplier gives the queue, or null while its tasks may not start. */
    Prefetch(ConsumerSettings settings, Supplier<@Nullable QueueRow> openQueue, Duration flushInterval) {
        this.settings = settings;
        this.openQueue = openQueue;
        this.flushInterval = flushInterval.toNanos();
    }

    /** Waits until there is reason to go to the database. Returns null once closed. */
    @Nullable
    Order awaitOrder() throws InterruptedException {
        lock.lock();
        try {
            while (!closed) {
                long now = System.nanoTime();
                QueueRow queue = queue();
                collectOverdue(now, queue == null);
                mayHaveWork &= queue != null;
                int wanted = wanted(queue);
                if (shouldClaim(wanted) || shouldFlush(now)) {
                    mayHaveWork &= wanted == 0;
                    return new Order(takeFinished(), wanted, suspectWelcome());
                }
                if (unsettled == 0 && finished.isEmpty() && paused.isEmpty()) {
                    forFeeder.await();
                } else {
                    long nap = Math.min(flushInterval, STALE) / 2;
                    long unused = forFeeder.awaitNanos(
                            paused.isEmpty()
                                    ? nap
                                    : Math.min(nap, paused.element().until() - now));
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    /** Hands claimed tasks to the workers. Returns false, and takes none, once closed. */
    boolean dispatch(List<Delivery> deliveries, boolean more, boolean skippedSuspect) {
        return locked(() -> {
            if (closed) {
                return false;
            }
            for (Delivery delivery : deliveries) {
                if (Claimer.isSuspect(delivery.row())) {
                    suspect = delivery;
                    ready.addFirst(delivery);
                } else {
                    ready.addLast(delivery);
                }
                forWorkers.signal();
            }
            unsettled += deliveries.size();
            mayHaveWork |= more;
            suspectWaiting = skippedSuspect;
            return true;
        });
    }

    /**
     * Waits for a task. Returns null once closed.
     *
     * @param previousNanos how long this worker's previous task took, or -1 if it has had none
     */
    @Nullable
    Delivery take(long previousNanos) {
        lock.lock();
        try {
            if (previousNanos >= 0) {
                busy--;
                meanNanos = Double.isInfinite(meanNanos) ? previousNanos : 0.9 * meanNanos + 0.1 * previousNanos;
            }
            while (!closed) {
                long now = System.nanoTime();
                QueueRow queue = queue();
                collectOverdue(now, queue == null);
                Delivery next = ready.poll();
                busy += next == null ? 0 : 1;
                if (shouldClaim(wanted(queue)) || shouldFlush(now)) {
                    forFeeder.signal();
                }
                if (next != null) {
                    return next;
                }
                forWorkers.awaitUninterruptibly();
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    /** Takes an outcome for the feeder to write. Returns false, leaving that to the caller, once closed. */
    boolean finish(Delivery delivery, @Nullable Settlement settlement, boolean onWorker) {
        return locked(() -> {
            leave(delivery);
            mayHaveWork |= delivery.queueArguments().maxConcurrency() != null;
            if (settlement != null && !closed) {
                long now = System.nanoTime();
                if (settlement.outcome() instanceof Outcome.Requeue requeue
                        && requeue.delay().isZero()) {
                    // Holding the task a little keeps its place in the queue without letting repeats spin.
                    Duration pause =
                            RetryPolicy.requeuePause(delivery.row().history().requeues());
                    paused.add(new Paused(settlement, now + pause.toNanos()));
                } else {
                    boolean urgent = settlement.group() != null || Claimer.isSuspect(delivery.row());
                    add(settlement, urgent ? now : now + flushInterval / 2);
                }
            }
            // A worker is about to call take, when one trip can both settle this and fetch its next task.
            if (!onWorker) {
                forFeeder.signal();
            }
            return !closed;
        });
    }

    /** Notes that a task may be due. */
    void wake() {
        change(() -> mayHaveWork = true);
    }

    /** Returns whether the feeder has found nothing, and is waiting to be woken. */
    boolean isIdle() {
        return locked(() -> !mayHaveWork && !suspended && !closed);
    }

    void setSuspended(boolean value) {
        change(() -> {
            suspended = value;
            mayHaveWork = !value;
        });
    }

    /** Counts tasks that have started and have no outcome yet. */
    int inFlight() {
        return locked(() -> unsettled - ready.size());
    }

    /** Ends all waiting, and returns what is still to be written. */
    List<Settlement> close() {
        return locked(() -> {
            closed = true;
            collectOverdue(System.nanoTime(), true);
            forWorkers.signalAll();
            forFeeder.signal();
            return takeFinished();
        });
    }

    private @Nullable QueueRow queue() {
        return suspended ? null : openQueue.get();
    }

    private int wanted(@Nullable QueueRow queue) {
        if (queue == null) {
            return 0;
        }
        int idle = settings.workers() - busy;
        // Prefetched tasks would take up a concurrency limit, and would leave no idle worker for a suspect.
        boolean prefetch = queue.arguments().maxConcurrency() == null && !(suspectWaiting && suspect == null);
        int ahead = prefetch ? (int) Math.min(settings.prefetch(), settings.workers() * (HORIZON / meanNanos)) : 0;
        // A route can hand a task to another thread, such as seda's, and free its worker before the outcome.
        int allowed = settings.workers() + settings.prefetch() - unsettled;
        int room = Math.min(Math.min(idle + ahead, settings.prefetch()) - ready.size(), allowed);
        // Waiting until half is used makes for fewer, fuller claims.
        return ready.size() >= idle && ready.size() > ahead / 2 ? 0 : Math.max(0, room);
    }

    private boolean suspectWelcome() {
        return suspect == null && settings.workers() - busy > ready.size();
    }

    private boolean shouldClaim(int wanted) {
        return wanted > 0 && (mayHaveWork || (suspectWaiting && suspectWelcome()));
    }

    private boolean shouldFlush(long now) {
        return !finished.isEmpty() && (ready.isEmpty() || now - flushBy >= 0);
    }

    private void collectOverdue(long now, boolean all) {
        boolean stale = !ready.isEmpty() && now - ready.element().claimedAt() > STALE;
        if (stale) {
            // The pace has changed. Until a task ends, nothing is claimed ahead.
            meanNanos = Double.POSITIVE_INFINITY;
        }
        // Once one task is given back, so are all that were claimed after it, or they would overtake it.
        while (!ready.isEmpty() && (all || stale || givingBack)) {
            Delivery unstarted = ready.remove();
            leave(unstarted);
            add(unstarted.release(), now);
            givingBack = true;
        }
        while (!paused.isEmpty() && (all || now - paused.element().until() >= 0)) {
            add(paused.remove().settlement(), now);
        }
    }

    private void leave(Delivery delivery) {
        unsettled--;
        if (delivery.equals(suspect)) {
            suspect = null;
        }
    }

    private void add(Settlement settlement, long by) {
        flushBy = finished.isEmpty() || by - flushBy < 0 ? by : flushBy;
        finished.add(settlement);
    }

    private List<Settlement> takeFinished() {
        List<Settlement> taken = finished;
        finished = new ArrayList<>();
        givingBack = false;
        return taken;
    }

    private void change(Runnable change) {
        locked(() -> {
            change.run();
            forFeeder.signal();
            return true;
        });
    }

    private <T> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }
}

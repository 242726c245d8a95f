package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.internal.rules.Texts;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One consuming thread. Its step can be interrupted, and the interrupt never leaks into the next. */
final class Worker implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    private final Prefetch prefetch;
    private final TaskHandler handler;
    private final BodyBudget bodies;
    private @Nullable Thread thread;
    private @Nullable Delivery current;
    private long startedAt;

    Worker(Prefetch prefetch, TaskHandler handler, BodyBudget bodies) {
        this.prefetch = prefetch;
        this.handler = handler;
        this.bodies = bodies;
    }

    @Override
    public void run() {
        for (Delivery delivery = prefetch.take(-1); delivery != null; ) {
            long started = begin(delivery);
            try {
                handleWhenThereIsRoom(delivery);
            } catch (InterruptedException neverStarted) {
                delivery.settle(Outcome.RELEASE);
            } catch (RuntimeException | Error failure) {
                LOG.error("Task {} failed outside its route", delivery.row().id(), failure);
                delivery.settle(new Outcome.Fail(Texts.error(failure)));
            }
            end();
            delivery.ranSince(started);
            delivery = prefetch.take(Math.max(1, System.nanoTime() - started));
        }
    }

    /** Interrupts the step, once, if it has run for longer than this. */
    synchronized void interruptIfOverdue(Duration timeout) {
        if (current != null && System.nanoTime() - startedAt > timeout.toNanos()) {
            LOG.warn(
                    "Task {} has run past its taskTimeout of {} ms, and is interrupted",
                    current.row().id(),
                    timeout.toMillis());
            current.timedOut(timeout);
            interrupt();
        }
    }

    /** Interrupts the step, once, if another node may have taken its task over. */
    synchronized void interruptIfLeaseLost() {
        if (current != null && current.hasLostLease()) {
            interrupt();
        }
    }

    /** Interrupts the step because the consumer is stopping. */
    synchronized void cutShort() {
        if (current != null && !Thread.currentThread().equals(thread)) {
            current.cutShort();
            interrupt();
        }
    }

    private void handleWhenThereIsRoom(Delivery delivery) throws InterruptedException {
        bodies.take(delivery.row());
        try {
            restartClock();
            handler.handle(delivery);
        } finally {
            bodies.giveBack(delivery.row());
        }
    }

    private synchronized void restartClock() {
        startedAt = System.nanoTime();
    }

    private void interrupt() {
        current = null;
        requireNonNull(thread).interrupt();
    }

    private synchronized long begin(Delivery delivery) {
        thread = Thread.currentThread();
        current = delivery;
        startedAt = System.nanoTime();
        return startedAt;
    }

    private synchronized void end() {
        current = null;
        boolean unused = Thread.interrupted();
    }
}

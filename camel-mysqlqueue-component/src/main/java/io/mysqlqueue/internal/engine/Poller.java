package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.api.MySqlQueueException;
import io.mysqlqueue.internal.rules.RetryPolicy;
import io.mysqlqueue.internal.store.QueueRow;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Takes a queue's tasks one at a time, on the caller's thread. It claims nothing ahead. */
public final class Poller {
    private final Core core;
    private final Claimer claimer;
    private final Lease lease;
    private final Declarations declarations;
    private final String queue;
    private final RetryPolicy retries;
    private final Duration interval;

    Poller(
            Core core,
            Claimer claimer,
            Lease lease,
            Declarations declarations,
            String queue,
            RetryPolicy retries,
            Duration interval) {
        this.core = core;
        this.claimer = claimer;
        this.lease = lease;
        this.declarations = declarations;
        this.queue = queue;
        this.retries = retries;
        this.interval = interval;
    }

    /** Returns a task, or null if none comes due in time or if the caller is no longer interested. */
    public @Nullable Delivery poll(Duration timeout, BooleanSupplier interested) throws InterruptedException {
        lease.begin();
        long started = System.nanoTime();
        Semaphore signal = new Semaphore(0);
        Scan scan = new Scan();
        Signals.Listener listener = after -> {
            scan.rewind(after);
            signal.release();
        };
        core.signals().listen(queue, listener);
        try {
            while (interested.getAsBoolean()) {
                signal.drainPermits();
                Delivery delivery = claimOne(scan);
                Duration left = timeout.minusNanos(System.nanoTime() - started);
                if (delivery != null || left.isNegative()) {
                    return delivery;
                }
                boolean unused = signal.tryAcquire(
                        Collections.min(List.of(left, interval)).toNanos(), TimeUnit.NANOSECONDS);
            }
            return null;
        } finally {
            core.signals().forget(queue, listener);
        }
    }

    private @Nullable Delivery claimOne(Scan scan) {
        declarations.use(queue);
        QueueRow row = core.catalog().require(queue);
        Throwable outage = lease.isValid() ? null : lease.failure();
        if (outage != null) {
            throw new MySqlQueueException("This node cannot renew its lease, so it takes no tasks.", outage);
        }
        if (row.paused() || !lease.isValid()) {
            return null;
        }
        Claimer.Claim claim;
        do {
            claim = claimer.settleAndClaim(List.of(), row, scan, new Claimer.Demand(1, true, retries));
        } while (claim.rows().isEmpty() && claim.more());
        List<Delivery> deliveries = Delivery.of(
                core,
                lease,
                row,
                claim,
                retries,
                (delivery, settlement) -> core.settler().settle(List.of(requireNonNull(settlement))));
        return deliveries.isEmpty() ? null : deliveries.get(0);
    }
}

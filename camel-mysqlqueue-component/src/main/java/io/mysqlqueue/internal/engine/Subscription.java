package io.mysqlqueue.internal.engine;

import io.mysqlqueue.api.MySqlQueueException;
import io.mysqlqueue.api.NotDeclaredException;
import io.mysqlqueue.internal.rules.RetryPolicy;
import io.mysqlqueue.internal.store.Position;
import io.mysqlqueue.internal.store.QueueRow;
import io.mysqlqueue.internal.store.TopologySql;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One consumer of one queue: a feeder thread that claims and settles in batches, and the workers that it feeds. */
public final class Subscription {
    private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);

    private final Core core;
    private final Claimer claimer;
    private final Lease lease;
    private final String queue;
    private final ConsumerSettings settings;
    private final TaskHandler handler;
    private final Prefetch prefetch;
    private final Scan scan = new Scan();
    private final Trouble trouble = new Trouble();
    private final Signals.Listener listener = this::wake;
    private final List<Worker> workers;
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean stopped = new AtomicBoolean();

    Subscription(
            Core core,
            Claimer claimer,
            Lease lease,
            String queue,
            ConsumerSettings settings,
            TaskHandler handler,
            Duration flushInterval) {
        this.core = core;
        this.claimer = claimer;
        this.lease = lease;
        this.queue = queue;
        this.settings = settings;
        this.handler = handler;
        Prefetch buffer = new Prefetch(settings, this::openQueue, flushInterval);
        prefetch = buffer;
        workers = Stream.generate(() -> new Worker(buffer, handler, core.bodies()))
                .limit(settings.workers())
                .toList();
    }

    /** Stops claiming and gives back unstarted tasks. Running ones go on, and keep their lease. */
    public void suspend() {
        prefetch.setSuspended(true);
    }

    public void resume() {
        scan.rewind(Position.HEAD);
        prefetch.setSuspended(false);
    }

    /** Counts the tasks that have started and have no outcome yet. */
    public int inFlight() {
        return prefetch.inFlight();
    }

    /** Returns what is keeping this consumer from working, if anything is. */
    public @Nullable Throwable failure() {
        if (core.catalog().queue(queue) == null) {
            return NotDeclaredException.queue(queue);
        }
        return trouble.failure() != null ? trouble.failure() : lease.failure();
    }

    /** Interrupts the running steps. One that fails because of it is given back with no attempt charged. */
    public void cutShort() {
        workers.forEach(Worker::cutShort);
    }

    /** Interrupts any running steps, and stores every outcome. A step that ends later still stores its own. */
    public void stop() {
        if (stopped.getAndSet(true)) {
            return;
        }
        core.signals().forget(queue, listener);
        List<Settlement> unwritten = prefetch.close();
        cutShort();
        core.settler().settle(unwritten);
        Duty.join(List.copyOf(threads));
        try {
            if (core.catalog().snapshot().queueOrUndeclared(queue).arguments().queueExpires() != null) {
                core.transactions().own(sql -> TopologySql.touchQueue(sql, queue));
            }
        } catch (MySqlQueueException failure) {
            LOG.warn("Could not record the last use of queue '{}', so it may expire early", queue, failure);
        }
        lease.leave(queue, settings.workers());
    }

    void start(Threads factory) {
        core.signals().listen(queue, listener);
        SideSettler side = new SideSettler(core.settler(), factory, queue + " settler");
        threads.add(factory.newThread(queue + " feeder", () -> feed(side)));
        workers.forEach(worker -> threads.add(factory.newThread(queue, worker)));
        threads.forEach(Thread::start);
    }

    boolean isStopped() {
        return stopped.get();
    }

    String queue() {
        return queue;
    }

    RetryPolicy retries() {
        return settings.retries();
    }

    /** Returns the queue if the feeder is waiting to hear of a due task in it. */
    @Nullable
    QueueRow idleOn() {
        return prefetch.isIdle() ? openQueue() : null;
    }

    void wake(Position after) {
        scan.rewind(after);
        prefetch.wake();
    }

    void interruptOverdue() {
        workers.forEach(Worker::interruptIfLeaseLost);
        if (!settings.taskTimeout().isZero()) {
            workers.forEach(worker -> worker.interruptIfOverdue(settings.taskTimeout()));
        }
    }

    private @Nullable QueueRow openQueue() {
        QueueRow row = core.catalog().queue(queue);
        return row == null || row.paused() || !lease.isValid() ? null : row;
    }

    private void feed(SideSettler side) {
        try (side) {
            for (Prefetch.Order order = prefetch.awaitOrder(); order != null; order = prefetch.awaitOrder()) {
                if (!fill(order, side)) {
                    Thread.sleep(trouble.pause().toMillis());
                    prefetch.wake();
                }
            }
        } catch (InterruptedException e) {
            trouble.note(e);
        }
    }

    private boolean fill(Prefetch.Order order, SideSettler side) {
        QueueRow row = core.catalog().snapshot().queueOrUndeclared(queue);
        // The claim in this same transaction must see these again, or later tasks would overtake them.
        order.settlements().stream()
                .filter(Settlement::returnsToItsPlace)
                .map(Settlement::place)
                .forEach(scan::rewind);
        Claimer.Claim claim;
        try {
            Claimer.Demand demand = new Claimer.Demand(order.tasks(), order.suspectWelcome(), settings.retries());
            claim = SideSettler.suits(order, row)
                    ? side.settleBeside(order.settlements(), () -> claimer.settleAndClaim(List.of(), row, scan, demand))
                    : claimer.settleAndClaim(order.settlements(), row, scan, demand);
        } catch (RuntimeException | Error failure) {
            core.settler().later(order.settlements());
            if (trouble.note(failure) && !stopped.get()) {
                report(failure);
            }
            return false;
        }
        if (trouble.clear()) {
            LOG.info("The consumer of queue '{}' works again", queue);
        }
        List<Delivery> deliveries = Delivery.of(core, lease, row, claim, settings.retries(), this::finished);
        if (!prefetch.dispatch(deliveries, claim.more(), scan.hasSkippedSuspect())) {
            core.settler().settle(deliveries.stream().map(Delivery::release).toList());
        }
        return true;
    }

    private void report(Throwable failure) {
        try {
            handler.report(failure);
        } catch (RuntimeException | Error alsoFailed) {
            LOG.warn("The consumer of queue '{}' failed, and so did its exception handler", queue, alsoFailed);
        }
    }

    private void finished(Delivery delivery, @Nullable Settlement settlement) {
        boolean taken = prefetch.finish(delivery, settlement, threads.contains(Thread.currentThread()));
        if (!taken && settlement != null) {
            core.settler().settle(List.of(settlement));
        }
    }
}

package io.mysqlqueue.internal.consume;

import io.mysqlqueue.internal.groups.BatchLimits;
import io.mysqlqueue.internal.outcome.Settlement;
import io.mysqlqueue.internal.routing.QueueRow;
import io.mysqlqueue.internal.task.ClaimIndex;
import io.mysqlqueue.internal.task.Position;
import io.mysqlqueue.internal.timing.FailureBackoff;
import io.mysqlqueue.internal.timing.Ticker;
import io.mysqlqueue.internal.transaction.Transactions;
import io.mysqlqueue.spi.ConsumerSettings;
import io.mysqlqueue.spi.Outcome;
import io.mysqlqueue.spi.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Goes to the database for one consumer: it claims tasks and writes outcomes, in batches. One thread runs it at a time. */
final class Feeder implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Feeder.class);

    /** Below this many outcomes, a second transaction costs more than it saves. */
    private static final int FEWEST_BESIDE = 64;

    /** One wake may find nothing merely because another claim was quicker. */
    private static final int MOST_WAKES_IN_VAIN = 3;

    /** Each send to a busy group would call for a whole claim, which holds up the short ones. So those are spaced out. */
    private static final Duration REST_IN_A_SLICE = Duration.ofMillis(5);

    /** A short claim takes about this long, whether for one step or for many. So it pays to wait as long for more. */
    private static final Duration GATHER = Duration.ofMillis(1);

    static final Duration LONGEST_WAIT_FOR_LANES = Duration.ofSeconds(30);

    private final Feeders feeders;
    private final Ticker ticker;
    private final String queue;
    private final RetryPolicy retries;
    private final ReadyBuffer buffer;
    private final ClaimedBatch.Owner owner;
    private final Scan scan;
    private final Batching batching;
    private final @Nullable GroupBatching byGroup;
    private final TimeSlice slice;
    private final FailureBackoff backoff;
    private final AtomicBoolean expectsTasks = new AtomicBoolean();
    private final AtomicInteger wakesInVain = new AtomicInteger();

    private boolean claimedShort;
    private boolean resting;

    // What a trip has in hand. If it breaks off at any point, such as on a full heap, this is what must be given back.
    private List<Settlement> unwritten = List.of();
    private Claimer.Claim undelivered = Claimer.Claim.NOTHING;

    Feeder(
            Feeders feeders,
            Transactions transactions,
            String queue,
            ConsumerSettings settings,
            ReadyBuffer buffer,
            ClaimedBatch.Owner owner,
            Ticker ticker) {
        this.feeders = feeders;
        this.ticker = ticker;
        this.queue = queue;
        retries = settings.retries();
        batching = Batching.of(settings, transactions, feeders, ticker);
        byGroup = batching.byGroup();
        this.buffer = buffer;
        this.owner = owner;
        scan = new Scan(ticker, LONGEST_WAIT_FOR_LANES);
        slice = new TimeSlice(settings, feeders.claimer().clock(), ticker);
        backoff = new FailureBackoff(ticker);
    }

    @Override
    public void run() {
        Throwable failure = null;
        while (true) {
            try {
                if (failure != null) {
                    recover(failure);
                }
                ReadyBuffer.Trip trip = buffer.awaitTrip();
                if (trip == null) {
                    return;
                }
                make(trip);
                failure = null;
            } catch (RuntimeException | Error latest) {
                if (latest instanceof VirtualMachineError) {
                    FailureBackoff.awaitMemory();
                }
                failure = latest;
            }
        }
    }

    /** Makes the next claim look from here. Any thread may call it. */
    void rewind(Position to) {
        scan.rewind(to);
    }

    /** Has the next claims take these tasks first. Any thread may call it. */
    void overtake(List<ClaimIndex.Entry> tasks) {
        scan.overtake(tasks);
        if (!tasks.isEmpty()) {
            buffer.wake();
        }
    }

    /** Notes that the next claim should find something. */
    void expectTasks() {
        expectsTasks.set(true);
    }

    /** Returns whether several claims in a row that should have found something did not. */
    boolean wasWokenInVain() {
        return wakesInVain.get() >= MOST_WAKES_IN_VAIN;
    }

    /** Returns the limits of the consumer's batches, if it has batchBy=group. */
    @Nullable
    BatchLimits groupBatches() {
        return byGroup == null ? null : byGroup.limits();
    }

    @Nullable
    Throwable failure() {
        return backoff.failure();
    }

    private void recover(Throwable failure) {
        wakesInVain.set(MOST_WAKES_IN_VAIN);
        endSlice();
        giveBack();
        if (backoff.note(failure)) {
            owner.report(failure);
        }
        LockSupport.parkNanos(backoff.pause().toNanos());
        buffer.wake();
    }

    private void endSlice() {
        slice.end();
        if (byGroup != null) {
            byGroup.end();
        }
    }

    private void giveBack() {
        feeders.writer().writeLater(unwritten);
        feeders.writer().writeLater(undelivered.release(retries));
        unwritten = List.of();
        undelivered = Claimer.Claim.NOTHING;
    }

    private void make(ReadyBuffer.Trip trip) {
        unwritten = trip.settlements();
        QueueRow row = feeders.topology().snapshot().queueOrUndeclared(queue);
        int started = claimShort(trip, row);
        if (started == 0 || !unwritten.isEmpty()) {
            // A group's next task is woken only after the commit. If the claim waits for that, it gets all of the
            // group's places at once, and can read its followers.
            boolean later = !unwritten.isEmpty() && slice.hasQuickGroups();
            claimWhole(trip, row, later ? 0 : Math.max(0, trip.steps() - started));
            if (later) {
                buffer.wake();
            }
        }
        if (!slice.isEmpty() || slice.hasQuickGroups()) {
            buffer.gather(GATHER);
        }
        if (backoff.clear()) {
            LOG.info("The consumer of queue '{}' works again", queue);
        }
    }

    /** Starts the steps that take the places of those that have ended, and returns how many. */
    private int claimShort(ReadyBuffer.Trip trip, QueueRow row) {
        ShortClaim next = byGroup != null ? byGroup.next(unwritten, trip.open()) : slice.next(unwritten, trip.open());
        if (next.rows().isEmpty()) {
            return 0;
        }
        Claimer.Demand demand = new Claimer.Demand(row, scan, batching, 0, 0, false, retries);
        Claimer.Claim claim = feeders.claimer().claimShort(next, demand);
        if (claim == null) {
            endSlice();
            return 0;
        }
        if (byGroup != null) {
            claim = byGroup.inBatches(claim);
            // The group's backlog is leaving faster than searches could block it.
            scan.noteUnusable(0);
        }
        undelivered = claim;
        unwritten = next.leftOut();
        claimedShort = true;
        deliver(claim, demand, trip.woken());
        return claim.steps().size();
    }

    private void claimWhole(ReadyBuffer.Trip trip, QueueRow row, int steps) {
        // The claim in this same transaction must see these again, or later tasks would overtake them.
        unwritten.stream()
                .filter(Settlement::returnsToItsPlace)
                .map(Settlement::place)
                .forEach(scan::rewind);
        if (resting && !unwritten.isEmpty()) {
            // These outcomes free places that no short claim fills.
            resting = false;
            buffer.endRest();
        }
        Claimer.Demand demand =
                new Claimer.Demand(row, scan, batching, steps, slice.room(), trip.acceptCrashed(), retries);
        boolean expected = steps > 0 && expectsTasks.getAndSet(false);
        Claimer.Claim claim = claim(demand);
        if (!claim.steps().isEmpty()) {
            wakesInVain.set(0);
        } else if (expected && !wasWokenInVain()) {
            wakesInVain.incrementAndGet();
        }
        boolean onlyLooked = unwritten.isEmpty();
        unwritten = List.of();
        slice.add(row, claim);
        if (byGroup != null) {
            byGroup.add(row, claim);
        }
        resting = claimedShort && onlyLooked && (byGroup != null ? byGroup.isInSlice() : !slice.isEmpty());
        claimedShort = false;
        if (resting || claim.rest().compareTo(Duration.ZERO) > 0) {
            Duration inSlice = byGroup != null ? TimeSlice.LENGTH : REST_IN_A_SLICE;
            buffer.rest(resting ? inSlice : claim.rest(), row);
        }
        boolean leftPlaces = !onlyLooked && steps == 0 && row.arguments().maxConcurrency() != null;
        deliver(claim, demand, claim.more() || leftPlaces);
    }

    private void deliver(Claimer.Claim claim, Claimer.Demand demand, boolean more) {
        long now = ticker.nanos();
        List<ClaimedBatch> tasks = claim.steps().stream()
                .map(rows -> new ClaimedBatch(feeders.writer(), demand, claim, rows, owner, now))
                .toList();
        if (!buffer.dispatch(tasks, more, scan.hasSkippedCrashed())) {
            feeders.writer().writeNow(claim.release(retries));
        }
        undelivered = Claimer.Claim.NOTHING;
    }

    /**
     * The server works on each connection with one core, so many finished tasks are deleted on a second one. A claim must
     * see the tasks that have come back and the slots that are free, so those are written with it.
     */
    private Claimer.Claim claim(Claimer.Demand demand) {
        List<Settlement> outcomes = unwritten;
        if (demand.steps() == 0
                || outcomes.size() < FEWEST_BESIDE
                || demand.queue().arguments().maxConcurrency() != null
                || !outcomes.stream().allMatch(settlement -> settlement.outcome() instanceof Outcome.Done)) {
            undelivered = feeders.claimer().settleAndClaim(outcomes, demand);
            return undelivered;
        }
        FutureTask<Boolean> written = new FutureTask<>(() -> feeders.writer().writeNow(outcomes), true);
        feeders.threads().execute(written);
        undelivered = feeders.claimer().settleAndClaim(List.of(), demand);
        // If the other thread has not begun by now, this one does its work.
        written.run();
        try {
            written.get();
        } catch (ExecutionException | InterruptedException failure) {
            feeders.writer().writeLater(outcomes);
        }
        return undelivered;
    }
}

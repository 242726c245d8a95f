package io.mysqlqueue.internal.task;

import io.mysqlqueue.api.DatabaseException;
import io.mysqlqueue.internal.jdbc.Batches;
import io.mysqlqueue.internal.jdbc.Sql;
import io.mysqlqueue.internal.jdbc.SqlErrors;
import io.mysqlqueue.internal.routing.QueueRow;
import io.mysqlqueue.internal.timing.Chore;
import io.mysqlqueue.internal.timing.Ticker;
import io.mysqlqueue.internal.transaction.Transactions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/**
 * Notices when an old snapshot stops the purge, and keeps scans short meanwhile.
 *
 * <p>MariaDB, unlike MySQL, looks for the end of a range only at a live row. So a scan that finds too few tasks walks on
 * over all the deleted rows behind its range. There a sentinel stops it: a row just past the range, which the scanning
 * transaction inserts and takes back, so that no other ever sees it. See BulkLoadTest.
 */
public final class PurgeLag {
    /** Walking for this long costs more than the three statements of a sentinel. */
    private static final long SLOW_MICROS = 700;

    /** Each try at sentinels that meets a lock costs the consumers a second, so the next is this much later. */
    private static final Duration REST_AFTER_A_LOCK = Duration.ofSeconds(30);

    private final Ticker ticker;
    private boolean wasSlow;
    private volatile boolean isLong;
    private volatile boolean walksPastRanges;
    private volatile long restUntil;

    public PurgeLag(Ticker ticker) {
        this.ticker = ticker;
        restUntil = ticker.nanos();
    }

    /** Returns the chore that finds out whether the purge lags. */
    public Chore sampler(Transactions transactions) {
        return Chore.every("purge check", Duration.ofSeconds(1), () -> sample(transactions))
                .resting(100);
    }

    /** Has the server time a walk over the entries that running tasks have left. One slow walk may be chance, so it takes two. */
    private void sample(Transactions transactions) {
        String timeTheWalk = """
                SELECT TIMESTAMPDIFF(MICROSECOND, NOW(6), SYSDATE(6)) - tasks
                FROM (SELECT COUNT(*) tasks FROM mysqlqueue_task FORCE INDEX (claim) WHERE status = 'running') walk""";
        boolean slow = transactions.read(sql -> sql.queryLongs(timeTheWalk)).get(0) > SLOW_MICROS;
        walksPastRanges = transactions.profile().variable("version").contains("MariaDB");
        isLong = slow && wasSlow;
        wasSlow = slow;
    }

    /** Returns whether so many deleted rows await the purge that a walk over them is slow. */
    public boolean isLong() {
        return isLong;
    }

    /** Runs reads that lock nothing, behind sentinels for these queues if need be. The transaction must be the node's own. */
    public <T> T guard(Sql sql, List<QueueRow> queues, Supplier<T> reads) {
        if (!isLong || !walksPastRanges || restUntil - ticker.nanos() > 0) {
            return reads.get();
        }
        try {
            return behindSentinels(sql, queues, reads);
        } catch (DatabaseException failure) {
            // All sentinels go before the first task, and an application may keep that gap locked for hours.
            // The node's transaction is repeated after such a wait, and must then do without.
            if (SqlErrors.isLockRefused(failure.getCause())) {
                restUntil = ticker.nanos() + REST_AFTER_A_LOCK.toNanos();
            }
            throw failure;
        }
    }

    /** There is a sentinel behind the due tasks of each lane, and it lies behind the queue's stale tasks too. */
    static <T> T behindSentinels(Sql sql, List<QueueRow> queues, Supplier<T> reads) {
        long id = -ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE / 2);
        List<List<Object>> rows = new ArrayList<>();
        for (QueueRow queue : queues) {
            for (int lane = 0; lane <= queue.topLane(); lane++) {
                rows.add(List.of(id--, queue.name(), lane, queue.revision()));
            }
        }
        sql.setSavepoint("sentinels");
        for (List<List<Object>> batch : Batches.of(rows)) {
            sql.update(
                    "INSERT INTO mysqlqueue_task (queue_id, worker, lane, revision, params, due_time) VALUES "
                            + Sql.repeat("(?, ?, ?, ?, '', '9999-12-31')", ",", batch.size()),
                    Sql.flat(batch.toArray()));
        }
        T result = reads.get();
        sql.execute("ROLLBACK TO SAVEPOINT sentinels");
        return result;
    }
}

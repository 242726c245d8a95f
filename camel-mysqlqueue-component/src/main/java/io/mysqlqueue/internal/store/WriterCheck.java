package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.DatabaseException;
import java.time.Duration;

/**
 * Clears the pool of connections to a demoted server. Reads succeed there, and would show a queue that no longer moves.
 * It samples one read a second, and every read while such connections keep turning up.
 */
final class WriterCheck {
    private static final long SAMPLE_EVERY = Duration.ofSeconds(1).toNanos();
    private static final long WARY_FOR = Duration.ofSeconds(10).toNanos();

    private volatile long nextSample = System.nanoTime();
    private volatile long waryUntil = System.nanoTime();

    void sample(Borrowed borrowed, Sql sql) {
        long now = System.nanoTime();
        if (now - nextSample >= 0 || now - waryUntil < 0) {
            nextSample = now + SAMPLE_EVERY;
            evictUnlessWriter(borrowed, sql);
        }
    }

    void evictUnlessWriter(Borrowed borrowed, Sql sql) {
        try {
            if (sql.queryLongs("SELECT @@read_only + 0 OR @@innodb_read_only").get(0) != 0) {
                suspect();
                borrowed.evict();
            } else if (!borrowed.autoCommits()) {
                // Proxies take any statement for the start of a transaction when auto-commit is off.
                sql.execute("COMMIT");
            }
        } catch (DatabaseException failure) {
            if (Failures.spoilsConnection(failure.getCause())) {
                borrowed.evict();
            }
        }
    }

    void suspect() {
        waryUntil = System.nanoTime() + WARY_FOR;
    }
}

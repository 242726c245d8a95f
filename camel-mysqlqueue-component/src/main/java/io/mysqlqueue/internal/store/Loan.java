package io.mysqlqueue.internal.store;

import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A connection bound to this thread for a DataSourceTransactionManager to use. One that the manager took for itself
 * would have no network timeout, and its BEGIN or COMMIT could wait for ever.
 */
public final class Loan implements AutoCloseable {
    private final DataSource pool;
    private final Borrowed borrowed;
    private final Runnable check;
    private boolean served;

    Loan(DataSource pool, Borrowed borrowed, Runnable check) {
        this.pool = pool;
        this.borrowed = borrowed;
        this.check = check;
        TransactionSynchronizationManager.bindResource(pool, new ConnectionHolder(borrowed.connection()));
    }

    /** Notes that a write has committed. Otherwise the connection is checked, since it may be to blame. */
    public void served() {
        served = true;
    }

    @Override
    public void close() {
        TransactionSynchronizationManager.unbindResourceIfPossible(pool);
        try (borrowed) {
            if (!served) {
                check.run();
            }
        }
    }
}

package io.mysqlqueue.internal.store;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Finds the Spring transaction, if any, that this thread has open on a DataSource. */
final class CallerTransaction {

    /** Exposes the one test that tells a transaction's connection from one that is merely bound to the thread. */
    @SuppressWarnings("serial")
    private static final class JdbcProbe extends DataSourceTransactionManager {
        JdbcProbe(DataSource dataSource) {
            super(dataSource);
        }

        boolean inTransaction() {
            return isExistingTransaction(doGetTransaction());
        }
    }

    private final DataSource pool;
    private final JdbcProbe jdbc;
    // Spring binds a new holder for each transaction, and drops it at the end.
    private final Map<Object, LengthEstimates> estimates = Collections.synchronizedMap(new WeakHashMap<>());

    CallerTransaction(DataSource dataSource) {
        pool = dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? requireNonNull(proxy.getTargetDataSource())
                : dataSource;
        jdbc = new JdbcProbe(pool);
    }

    /** Returns the DataSource whose connections never belong to a caller's transaction. */
    DataSource pool() {
        return pool;
    }

    @Nullable
    Connection connection() {
        // Synchronization ends before afterCompletion callbacks run, when the connection is bound but finished with.
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()
                || !(TransactionSynchronizationManager.getResource(pool) instanceof ConnectionHolder holder)) {
            return null;
        }
        // JPA and Hibernate expose their transaction's connection through a handle of their own.
        boolean orm = holder.getConnectionHandle() != null
                && !(holder.getConnectionHandle() instanceof SimpleConnectionHandle);
        return orm || jdbc.inTransaction() ? holder.getConnection() : null;
    }

    /** Returns the estimates of the transaction that is open. */
    LengthEstimates estimates() {
        return estimates.computeIfAbsent(
                requireNonNull(TransactionSynchronizationManager.getResource(pool)), holder -> new LengthEstimates());
    }

    /** Tells joined work when it has been committed. */
    static void afterCommit(Sql joined) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            private boolean inTime;

            @Override
            public void afterCommit() {
                inTime = true;
            }

            @Override
            public void afterCompletion(int status) {
                if (status == STATUS_COMMITTED) {
                    if (!inTime) {
                        // It came from an afterCommit callback, so nothing else would commit it.
                        joined.execute("COMMIT");
                    }
                    joined.committed();
                }
            }
        });
    }
}

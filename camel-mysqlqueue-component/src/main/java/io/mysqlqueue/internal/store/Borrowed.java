package io.mysqlqueue.internal.store;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.support.JdbcUtils;

/** A connection from the application's pool, with a network timeout so that a dead one cannot hang its user. */
final class Borrowed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Borrowed.class);

    private final Connection connection;
    private final boolean autoCommits;
    private final int poolTimeout;

    private Borrowed(Connection connection, Duration timeout) throws SQLException {
        this.connection = connection;
        this.autoCommits = connection.getAutoCommit();
        this.poolTimeout = tighten(connection, timeout);
    }

    static Borrowed from(DataSource pool, Duration timeout) {
        // An interrupt aimed at a route's step would make the pool refuse, and this thread may be sending for others.
        boolean interrupted = Thread.interrupted();
        Connection connection = null;
        try {
            connection = pool.getConnection();
            return new Borrowed(connection, timeout);
        } catch (SQLException e) {
            JdbcUtils.closeConnection(connection);
            throw Failures.noConnection(e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Applies the timeout to a caller's connection for the length of some work. */
    static <T> T withTimeout(Connection connection, Duration timeout, Supplier<T> work) {
        int before;
        try {
            before = tighten(connection, timeout);
        } catch (SQLException e) {
            throw Failures.translate(e);
        }
        try {
            return work.get();
        } finally {
            restore(connection, before);
        }
    }

    Connection connection() {
        return connection;
    }

    boolean autoCommits() {
        return autoCommits;
    }

    /** Sets auto-commit, unless the pool's connections have it on anyway. */
    void overrideAutoCommit(boolean on) {
        try {
            if (!autoCommits) {
                connection.setAutoCommit(on);
            }
        } catch (SQLException e) {
            throw Failures.translate(e);
        }
    }

    /** Closes the socket, which makes the pool replace the connection. */
    void evict() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException alreadyClosed) {
            LOG.debug("Could not abort a connection", alreadyClosed);
        }
    }

    @Override
    public void close() {
        restore(connection, poolTimeout);
        JdbcUtils.closeConnection(connection);
    }

    private static int tighten(Connection connection, Duration timeout) throws SQLException {
        int before = connection.getNetworkTimeout();
        int wanted = (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
        connection.setNetworkTimeout(
                Runnable::run, before == 0 || wanted == 0 ? Math.max(before, wanted) : Math.min(before, wanted));
        return before;
    }

    private static void restore(Connection connection, int timeout) {
        try {
            connection.setNetworkTimeout(Runnable::run, timeout);
        } catch (SQLException closed) {
            LOG.debug("Could not restore the network timeout", closed);
        }
    }
}

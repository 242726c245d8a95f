package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.DatabaseException;
import java.sql.SQLException;
import java.util.Set;

/** What the server's and the drivers' errors mean for a unit of work. */
final class Failures {
    private static final int NO_SUCH_TABLE = 1146;
    private static final int LOCK_WAIT_TIMEOUT = 1205;
    private static final int LOCK_NOWAIT = 3572;
    // A deadlock, and MariaDB's snapshot conflict. Both roll the transaction back.
    private static final Set<Integer> CONFLICTS = Set.of(1213, 1020);
    // read_only is set, the transaction or engine is read-only, or a Galera node has left its cluster.
    private static final Set<Integer> NOT_A_WRITER = Set.of(1290, 1792, 1836, 1047);
    // The connection was killed, or closed for being idle.
    private static final Set<Integer> DISCONNECTS = Set.of(1927, 4031);

    private Failures() {}

    static DatabaseException translate(SQLException e) {
        boolean retryable = isConflict(e) || spoilsConnection(e) || e.getErrorCode() == LOCK_WAIT_TIMEOUT;
        return new DatabaseException(
                "The database answered with error %d: %s".formatted(e.getErrorCode(), e.getMessage()), e, retryable);
    }

    static DatabaseException noConnection(SQLException e) {
        return new DatabaseException("The DataSource gave no connection: " + e.getMessage(), e, true);
    }

    static boolean isConflict(SQLException e) {
        return CONFLICTS.contains(e.getErrorCode());
    }

    /** MariaDB answers NOWAIT with a timeout, and MySQL with an error of its own. */
    static boolean isLockRefused(SQLException e) {
        return e.getErrorCode() == LOCK_WAIT_TIMEOUT || e.getErrorCode() == LOCK_NOWAIT;
    }

    static boolean isMissingTable(SQLException e) {
        return e.getErrorCode() == NO_SUCH_TABLE;
    }

    /** Returns whether the server's answer never arrived. */
    static boolean isDisconnect(SQLException e) {
        String state = e.getSQLState();
        return !NOT_A_WRITER.contains(e.getErrorCode())
                && (state == null || state.startsWith("08") || DISCONNECTS.contains(e.getErrorCode()));
    }

    /** Returns whether the pool should drop the connection, so that the next one can reach the current writer. */
    static boolean spoilsConnection(SQLException e) {
        return isDisconnect(e) || NOT_A_WRITER.contains(e.getErrorCode());
    }
}

package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.DatabaseException;
import java.sql.SQLException;

/** A borrowed connection, and the settings that own transactions need on it. Closing it undoes them. */
final class Session implements AutoCloseable {
    private final Borrowed borrowed;
    private final Sql control;
    private final SilenceLimit silenceLimit;
    private final long openedAt = System.nanoTime();
    private long begunAt;
    private boolean limited;
    private boolean primed;
    private String poolIsolation = "";

    Session(Borrowed borrowed, Sql control, SilenceLimit silenceLimit) {
        this.borrowed = borrowed;
        this.control = control;
        this.silenceLimit = silenceLimit;
    }

    Borrowed borrowed() {
        return borrowed;
    }

    long openedAt() {
        return openedAt;
    }

    long begunAt() {
        return begunAt;
    }

    boolean isPrimed() {
        return primed;
    }

    /** Begins a READ COMMITTED transaction. For just one, these statements are fewer than those of {@link #prime}. */
    void begin() {
        begunAt = System.nanoTime();
        if (!primed) {
            limited = true;
            silenceLimit.impose(control);
            control.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            // A demoted server refuses this, even if the work would have found nothing to write there.
            control.execute("START TRANSACTION READ WRITE");
        }
    }

    /** Makes further transactions begin with their first statement. Returns false if the connection has failed. */
    boolean prime() {
        try {
            // Not through JDBC: a pool would reset the level to its own idea of it, undoing any start-up SQL.
            poolIsolation = control.query(
                            "SHOW VARIABLES WHERE Variable_name IN ('transaction_isolation', 'tx_isolation')",
                            (row, n) -> row.getString(2).replace('-', ' '))
                    .get(0);
            setIsolation("READ COMMITTED");
            borrowed.connection().setAutoCommit(false);
            primed = true;
        } catch (SQLException | RuntimeException unusable) {
            borrowed.evict();
        }
        return primed;
    }

    void rollBack() {
        try {
            control.execute("ROLLBACK");
        } catch (DatabaseException unusable) {
            borrowed.evict();
        }
    }

    /** Gives the connection its own settings back, or else keeps the application from ever getting it. */
    @Override
    public void close() {
        try (borrowed) {
            try {
                if (primed) {
                    borrowed.connection().setAutoCommit(borrowed.autoCommits());
                    setIsolation(poolIsolation);
                }
                if (limited) {
                    silenceLimit.lift(control);
                }
            } catch (SQLException | RuntimeException unusable) {
                borrowed.evict();
            }
        }
    }

    private void setIsolation(String level) {
        control.execute("SET SESSION TRANSACTION ISOLATION LEVEL " + level);
    }
}

package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.CommitInDoubtException;
import io.mysqlqueue.api.DatabaseException;
import java.sql.Connection;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/**
 * Runs work in a transaction of its own or in the caller's. Own work is repeated after a deadlock or a failover, so it
 * must leave nothing behind but through {@link Sql#afterCommit}. Work in a caller's transaction is never repeated: a
 * deadlock has undone the caller's writes too.
 */
public final class Transactions {
    private static final Pattern PREFIX = Pattern.compile("[A-Za-z0-9_]{1,30}");
    private static final Duration REPEAT_FOR = Duration.ofSeconds(5);

    private enum Mode {
        READ,
        ONE_WRITE,
        TRANSACTION
    }

    private final CallerTransaction caller;
    private final String prefix;
    private final Duration networkTimeout;
    private final SilenceLimit silenceLimit;
    private final WriterCheck writerCheck = new WriterCheck();
    private final SpareSessions spares = new SpareSessions();
    private volatile ServerLimits limits = ServerLimits.UNKNOWN;

    /** The server ends an own transaction whose node stays silent for longer than the lease. */
    public Transactions(DataSource dataSource, String prefix, Duration networkTimeout, Duration lease) {
        this.caller = new CallerTransaction(dataSource);
        this.prefix = checkedPrefix(prefix);
        this.networkTimeout = networkTimeout;
        this.silenceLimit = new SilenceLimit(lease);
    }

    /** Returns the prefix if it is safe to put into SQL. */
    public static String checkedPrefix(String prefix) {
        if (!PREFIX.matcher(prefix).matches()) {
            throw new IllegalArgumentException(
                    "tablePrefix must be 1 to 30 letters, digits or underscores, not '%s'.".formatted(prefix));
        }
        return prefix;
    }

    /** Lets transactions that follow each other closely share a connection, until {@link #stopSharing}. */
    public void startSharing(ThreadFactory threads) {
        spares.start(threads);
    }

    public void stopSharing() {
        spares.close();
    }

    /** Runs work in a new READ COMMITTED transaction, whatever the caller has open. */
    public <T> T own(Function<Sql, T> work) {
        return repeating(Mode.TRANSACTION, work);
    }

    /** Like {@link #own}, for work with no result. */
    public void run(Consumer<Sql> work) {
        own(sql -> {
            work.accept(sql);
            return true;
        });
    }

    /** Runs plain reads, each of which sees what is committed by then. */
    public <T> T read(Function<Sql, T> work) {
        return repeating(Mode.READ, work);
    }

    /** Runs a single write in one round trip. */
    public <T> T oneWrite(Function<Sql, T> work) {
        return repeating(Mode.ONE_WRITE, work);
    }

    /** Returns whether this thread has a Spring transaction open on the DataSource. */
    public boolean canJoin() {
        return caller.connection() != null;
    }

    /** Runs work in the caller's transaction if there is one, and otherwise in its own. */
    public <T> T joinOrOwn(Function<Sql, T> work) {
        Connection connection = caller.connection();
        if (connection == null) {
            return own(work);
        }
        Sql sql = new Sql(connection, prefix, limits, caller);
        T result = Borrowed.withTimeout(connection, networkTimeout, () -> work.apply(sql));
        CallerTransaction.afterCommit(sql);
        return result;
    }

    /** Returns a connection that stays out of the pool, so that busy routes cannot starve its user. */
    public ReservedConnection reserve(Duration timeout) {
        return new ReservedConnection(() -> Borrowed.from(caller.pool(), timeout), this::sqlOn);
    }

    /** Lends a connection for a step of at most this length, or of any length if that is zero. */
    public Loan lend(Duration step) {
        Duration timeout = step.isZero() ? Duration.ZERO : Collections.max(List.of(step, networkTimeout));
        Borrowed borrowed = Borrowed.from(caller.pool(), timeout);
        return new Loan(caller.pool(), borrowed, () -> writerCheck.evictUnlessWriter(borrowed, sqlOn(borrowed)));
    }

    public ServerLimits limits() {
        return limits;
    }

    public void setLimits(ServerLimits limits) {
        this.limits = limits;
    }

    private Sql sqlOn(Borrowed borrowed) {
        return new Sql(borrowed.connection(), prefix, limits, null);
    }

    private Session session(Mode mode) {
        Session spare = mode == Mode.TRANSACTION ? spares.take() : null;
        if (spare != null) {
            return spare;
        }
        Borrowed borrowed = Borrowed.from(caller.pool(), networkTimeout);
        return new Session(borrowed, sqlOn(borrowed), silenceLimit);
    }

    private <T> T repeating(Mode mode, Function<Sql, T> work) {
        long started = System.nanoTime();
        for (int attempt = 1; ; attempt++) {
            Session session = session(mode);
            Sql sql = sqlOn(session.borrowed());
            T result;
            try {
                result = once(session, sql, mode, work);
            } catch (DatabaseException failure) {
                boolean passing =
                        Failures.isConflict(failure.getCause()) || Failures.spoilsConnection(failure.getCause());
                if (!passing || System.nanoTime() - started > REPEAT_FOR.toNanos()) {
                    throw failure;
                }
                LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(attempt * 2_000_000L));
                continue;
            }
            // The connection has been given up, so an action that needs one cannot deadlock on it.
            sql.committed();
            return result;
        }
    }

    private <T> T once(Session session, Sql sql, Mode mode, Function<Sql, T> work) {
        Borrowed borrowed = session.borrowed();
        boolean open = mode == Mode.TRANSACTION || !borrowed.autoCommits();
        boolean committing = !open && mode == Mode.ONE_WRITE;
        boolean reusable = false;
        try {
            if (mode == Mode.TRANSACTION) {
                session.begin();
            }
            T result = work.apply(sql);
            if (open) {
                committing = mode != Mode.READ;
                sql.execute("COMMIT");
                open = false;
            }
            if (mode == Mode.READ) {
                writerCheck.sample(borrowed, sql);
            }
            reusable = mode == Mode.TRANSACTION;
            return result;
        } catch (DatabaseException failure) {
            if (Failures.spoilsConnection(failure.getCause())) {
                borrowed.evict();
                writerCheck.suspect();
                open = false;
            }
            if (committing && Failures.isDisconnect(failure.getCause())) {
                throw new CommitInDoubtException(failure.getCause());
            }
            throw failure;
        } finally {
            if (open) {
                session.rollBack();
            }
            if (reusable) {
                spares.offer(session);
            } else if (mode == Mode.TRANSACTION) {
                spares.discard(session);
            } else {
                session.close();
            }
        }
    }
}

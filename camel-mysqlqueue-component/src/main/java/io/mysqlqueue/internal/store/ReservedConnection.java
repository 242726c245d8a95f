package io.mysqlqueue.internal.store;

import io.mysqlqueue.api.DatabaseException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection that is kept out of the pool, and replaced when it fails. */
public final class ReservedConnection implements AutoCloseable {
    private final Supplier<Borrowed> source;
    private final Function<Borrowed, Sql> sqlOn;
    private @Nullable Borrowed held;

    ReservedConnection(Supplier<Borrowed> source, Function<Borrowed, Sql> sqlOn) {
        this.source = source;
        this.sqlOn = sqlOn;
    }

    /** Runs and commits one statement that is safe to repeat. */
    public synchronized void write(Consumer<Sql> work) {
        // A connection that has been held may simply have grown stale, so its failure earns a second try.
        boolean stale = held != null;
        try {
            attempt(work);
        } catch (DatabaseException failure) {
            if (!stale) {
                throw failure;
            }
            attempt(work);
        }
    }

    @Override
    public synchronized void close() {
        Borrowed borrowed = held;
        held = null;
        if (borrowed != null) {
            try {
                borrowed.overrideAutoCommit(false);
            } catch (DatabaseException unusable) {
                borrowed.evict();
            }
            borrowed.close();
        }
    }

    private void attempt(Consumer<Sql> work) {
        boolean fresh = held == null;
        Borrowed borrowed = held != null ? held : source.get();
        held = borrowed;
        try {
            if (fresh) {
                // A node that froze before a separate COMMIT would keep its row locked, and could never be removed.
                borrowed.overrideAutoCommit(true);
            }
            work.accept(sqlOn.apply(borrowed));
        } catch (DatabaseException failure) {
            borrowed.evict();
            close();
            throw failure;
        }
    }
}

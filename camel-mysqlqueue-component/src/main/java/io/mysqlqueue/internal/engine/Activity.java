package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.TaskRow;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Tells an observer, if there is one, what this node does. Without one, each call costs a single read. */
public final class Activity {

    /** What can happen to a task. */
    public enum Event {
        SENT,
        COMPLETED,
        RETRIED,
        DEAD_LETTERED,
        FAILED,
        DISCARDED
    }

    /** Is called on the engine's threads and the senders', so it must be quick and must not throw. */
    public interface Observer {
        /** The event has been committed for this many tasks. */
        void counted(String queue, Event event, int tasks);

        /** A worker thread has run a step, which had been due for {@code waited} when it began. */
        void ran(String queue, Duration waited, Duration ran);
    }

    private volatile @Nullable Observer observer;

    Activity() {}

    public void observe(Observer newObserver) {
        observer = newObserver;
    }

    void count(Sql sql, String queue, Event event, int tasks) {
        Observer current = observer;
        if (current != null) {
            sql.afterCommit(() -> current.counted(queue, event, tasks));
        }
    }

    /** The times are readings of {@link System#nanoTime}. */
    void ran(TaskRow row, long claimedAt, long startedAt) {
        Observer current = observer;
        if (current != null) {
            current.ran(
                    row.queue(),
                    Duration.of(row.readAt() - row.due(), ChronoUnit.MICROS).plusNanos(startedAt - claimedAt),
                    Duration.ofNanos(System.nanoTime() - startedAt));
        }
    }
}

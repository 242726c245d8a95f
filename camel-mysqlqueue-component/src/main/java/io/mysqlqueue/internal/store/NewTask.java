package io.mysqlqueue.internal.store;

/** A row to insert. */
public record NewTask(QueueRow queue, Letter letter, Filing filing) {

    /** How far the row is brought in line with its queue's arguments. */
    public enum Filing {
        /** Entirely: the inserter holds the queue's lock, or the queue has no length to keep. */
        FILED,
        /** It is not yet counted in the queue's length. */
        UNFILED,
        /** It goes straight to {@code failure}. */
        PARKED
    }
}

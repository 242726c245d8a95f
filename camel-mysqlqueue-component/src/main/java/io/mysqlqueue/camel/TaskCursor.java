package io.mysqlqueue.camel;

import static java.util.Objects.requireNonNull;

/** Where a bean worker has got to. A move is saved when the method returns that work remains. */
public final class TaskCursor {
    private String position;

    /** Makes a cursor, such as for a unit test of a worker. */
    public TaskCursor(String position) {
        this.position = position;
    }

    /** Returns the position: {@code "0"} at first, unless the sender chose another. */
    public String get() {
        return position;
    }

    /**
     * Returns the position as a number.
     *
     * @throws NumberFormatException if it is not one
     */
    public long asLong() {
        return Long.parseLong(position.strip());
    }

    public void moveTo(String next) {
        position = requireNonNull(next, "next");
    }

    public void moveTo(long next) {
        position = Long.toString(next);
    }

    @Override
    public String toString() {
        return position;
    }
}

package io.mysqlqueue.internal.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A number of tasks and the size of their bodies, or a change in them. */
public record Length(long tasks, long bytes) {

    public static final Length ZERO = new Length(0, 0);

    /** Returns the room that one task takes: none, if its size is not counted. */
    public static Length ofOne(@Nullable Long countedBytes) {
        return countedBytes == null ? ZERO : new Length(1, countedBytes);
    }

    /** Returns how much of their queue's length these rows make up. */
    public static Length of(List<TaskRow> rows) {
        return rows.stream().map(row -> ofOne(row.countedBytes())).reduce(ZERO, Length::plus);
    }

    public Length plus(Length other) {
        return new Length(tasks + other.tasks, bytes + other.bytes);
    }

    public Length minus(Length other) {
        return new Length(tasks - other.tasks, bytes - other.bytes);
    }

    public boolean exceeds(Length limit) {
        return tasks > limit.tasks || bytes > limit.bytes;
    }
}

package io.mysqlqueue.internal.engine;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How a claimed task's step ended. */
public sealed interface Outcome {

    Outcome DONE = new Done();
    Outcome RELEASE = new Release();

    /** The task is finished. */
    record Done() implements Outcome {}

    /** A step is finished, and more remain. */
    record Step(String cursor, @Nullable Long remaining, Duration delay) implements Outcome {}

    /** The attempt failed. The task is retried while it has attempts left. */
    record Fail(String error) implements Outcome {}

    /** The route wants no more attempts. */
    record Reject(@Nullable String error) implements Outcome {}

    /** The route wants the task back later, at no cost in attempts. */
    record Requeue(Duration delay) implements Outcome {}

    /** The task was never started, or was cut short through no fault of its own. */
    record Release() implements Outcome {}

    /** The row cannot be turned into a message. */
    record Undecodable(String error) implements Outcome {}

    /** The node that held the task lost its lease. */
    record Crash() implements Outcome {}
}

package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.rules.RetryPolicy;
import io.mysqlqueue.internal.store.GroupSql;
import io.mysqlqueue.internal.store.NodeSql;
import io.mysqlqueue.internal.store.Position;
import io.mysqlqueue.internal.store.TaskRow;
import org.jspecify.annotations.Nullable;

/**
 * An outcome that is yet to be written. It keeps no content, so it is cheap to hold.
 *
 * @param place where a scan finds the task if it is put back unchanged
 */
record Settlement(
        long id,
        String queue,
        String runkey,
        GroupSql.@Nullable Group group,
        Position place,
        Outcome outcome,
        RetryPolicy retries) {

    static Settlement of(TaskRow row, String runkey, Outcome outcome, RetryPolicy retries) {
        return new Settlement(row.id(), row.queue(), runkey, Groups.of(row), row.before(), outcome, retries);
    }

    static Settlement crash(NodeSql.Held task, RetryPolicy retries) {
        return new Settlement(
                task.id(), task.queue(), task.runkey(), null, Position.HEAD, new Outcome.Crash(), retries);
    }

    boolean returnsToItsPlace() {
        return outcome instanceof Outcome.Requeue || outcome instanceof Outcome.Release;
    }
}

package io.mysqlqueue.examples.ecos;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.camel.TaskCursor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** The PHP class b2c_queue, in Java. Its methods keep their names, since those are the names of the queues. */
public final class B2cQueue {
    private final List<String> outbox = new CopyOnWriteArrayList<>();

    public boolean send_msg(TaskCursor cursor, Map<String, Object> params) {
        List<?> members = (List<?>) requireNonNull(params.get("members"));
        int next = (int) cursor.asLong();
        outbox.add(members.get(next) + ": " + params.get("title"));
        cursor.moveTo(next + 1L);
        return next + 1 < members.size();
    }

    public List<String> outbox() {
        return List.copyOf(outbox);
    }
}

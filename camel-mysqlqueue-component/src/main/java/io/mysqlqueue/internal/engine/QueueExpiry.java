package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.NodeSql;
import io.mysqlqueue.internal.store.QueueRow;
import io.mysqlqueue.internal.store.Sql;
import io.mysqlqueue.internal.store.TopologySql;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes queues that have gone unused for their {@code x-expires}. */
final class QueueExpiry {
    private static final Logger LOG = LoggerFactory.getLogger(QueueExpiry.class);

    private final Core core;
    private final Declarations declarations;
    private final TaskAdmin tasks;
    /** When each queue could expire at the earliest, by {@link System#nanoTime}. Use can only put that off. */
    private final Map<QueueRow, Long> notBefore = new HashMap<>();

    QueueExpiry(Core core, Declarations declarations, TaskAdmin tasks) {
        this.core = core;
        this.declarations = declarations;
        this.tasks = tasks;
    }

    void expire() {
        Map<String, QueueRow> queues = core.catalog().snapshot().queues();
        notBefore
                .entrySet()
                .removeIf(entry -> System.nanoTime() - entry.getValue() >= 0
                        || !entry.getKey().equals(queues.get(entry.getKey().name())));
        for (QueueRow queue : queues.values()) {
            Duration expires = queue.arguments().queueExpires();
            if (expires != null && !notBefore.containsKey(queue)) {
                Duration left =
                        expires.minus(core.transactions().read(sql -> TopologySql.unusedFor(sql, queue.name(), false)));
                if (left.isNegative()) {
                    remove(queue.name());
                } else {
                    notBefore.put(queue, System.nanoTime() + left.toNanos());
                }
            }
        }
    }

    private void remove(String name) {
        declarations.removeQueue(name, sql -> hasExpired(sql, name)).ifPresent(lastId -> {
            long removed = tasks.clearExpiredQueue(name, lastId);
            declarations.forgetQueue(name);
            LOG.info("Queue '{}' expired with {} task(s)", name, removed);
        });
    }

    private static boolean hasExpired(Sql sql, String name) {
        Duration expires = TopologySql.queue(sql, name)
                .map(queue -> queue.arguments().queueExpires())
                .orElse(null);
        if (expires == null || TopologySql.unusedFor(sql, name, true).compareTo(expires) < 0) {
            return false;
        }
        // A lapsed node counts too: the reclaimer records its last use when it removes it.
        boolean consumed =
                NodeSql.all(sql).stream().anyMatch(node -> node.consumers().containsKey(name));
        if (consumed) {
            TopologySql.touchQueue(sql, name);
        }
        return !consumed;
    }
}

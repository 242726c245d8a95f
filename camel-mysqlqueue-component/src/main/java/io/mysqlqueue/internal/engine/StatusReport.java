package io.mysqlqueue.internal.engine;

import io.mysqlqueue.api.QueueStatus;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.internal.store.NodeSql;
import io.mysqlqueue.internal.store.SearchSql;
import io.mysqlqueue.internal.store.Sql;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Sums up every queue for an operator. */
final class StatusReport {
    private StatusReport() {}

    static List<QueueStatus> read(Sql sql, Catalog.Snapshot topology) {
        Map<String, Map<TaskStatus, SearchSql.Tally>> tallies = new TreeMap<>();
        topology.queues().keySet().forEach(queue -> tallies.put(queue, new EnumMap<>(TaskStatus.class)));
        for (SearchSql.Tally tally : SearchSql.tallies(sql)) {
            tallies.computeIfAbsent(tally.queue(), queue -> new EnumMap<>(TaskStatus.class))
                    .put(tally.status(), tally);
        }
        Map<String, Integer> consumers = new HashMap<>();
        NodeSql.all(sql).stream()
                .filter(NodeSql.Node::live)
                .forEach(node ->
                        node.consumers().forEach((queue, workers) -> consumers.merge(queue, workers, Integer::sum)));

        List<QueueStatus> statuses = new ArrayList<>();
        tallies.forEach((name, byStatus) -> {
            SearchSql.Tally waiting = byStatus.get(TaskStatus.HIBERNATE);
            long ready = waiting == null ? 0 : waiting.due();
            long later = count(waiting) - ready;
            long retrying = later == 0 ? 0 : Math.min(later, SearchSql.countRetrying(sql, name));
            statuses.add(new QueueStatus(
                    name,
                    topology.queues().containsKey(name),
                    topology.queueOrUndeclared(name).paused(),
                    ready,
                    later - retrying,
                    retrying,
                    count(byStatus.get(TaskStatus.BLOCKED)),
                    count(byStatus.get(TaskStatus.RUNNING)),
                    count(byStatus.get(TaskStatus.PAUSED)),
                    count(byStatus.get(TaskStatus.FAILURE)),
                    waiting == null || ready == 0 ? null : waiting.oldestAge(),
                    consumers.getOrDefault(name, 0)));
        });
        return statuses;
    }

    private static long count(SearchSql.@Nullable Tally tally) {
        return tally == null ? 0 : tally.tasks();
    }
}

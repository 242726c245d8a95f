package io.mysqlqueue.internal.engine;

import io.mysqlqueue.api.MySqlQueueException;
import io.mysqlqueue.internal.store.ClaimSql;
import io.mysqlqueue.internal.store.Position;
import io.mysqlqueue.internal.store.QueueRow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Looks for due tasks on behalf of all of this node's idle consumers, with one statement. */
final class IdleProbe {
    private final Core core;
    private final Set<Subscription> subscriptions;
    private final long reachMicros;
    private final Pacer fromHead = new Pacer(Duration.ofSeconds(1), 20);

    IdleProbe(Core core, Set<Subscription> subscriptions, Duration interval) {
        this.core = core;
        this.subscriptions = subscriptions;
        reachMicros = Scan.LAG_MICROS + TimeUnit.MICROSECONDS.convert(interval);
    }

    void probe() {
        subscriptions.removeIf(Subscription::isStopped);
        Map<QueueRow, List<Subscription>> idle = new HashMap<>();
        for (Subscription subscription : subscriptions) {
            QueueRow queue = subscription.idleOn();
            if (queue != null) {
                idle.computeIfAbsent(queue, any -> new ArrayList<>()).add(subscription);
            }
        }
        if (idle.isEmpty()) {
            return;
        }
        boolean rescan = fromHead.isDue();
        Position after = rescan ? Position.HEAD : Position.at(core.catalog().now() - reachMicros);
        Predicate<String> wake;
        try {
            wake = core.transactions().read(sql -> {
                Supplier<Set<String>> due = () -> Batches.of(idle.keySet()).stream()
                        .flatMap(queues -> ClaimSql.withDueTasks(sql, queues, after).stream())
                        .collect(Collectors.toSet());
                return rescan ? fromHead.measure(due) : due.get();
            })::contains;
        } catch (MySqlQueueException failure) {
            // Each consumer then meets the failure itself, and reports it to its route and its health check.
            wake = queue -> true;
        }
        for (Map.Entry<QueueRow, List<Subscription>> entry : idle.entrySet()) {
            if (wake.test(entry.getKey().name())) {
                entry.getValue().forEach(subscription -> subscription.wake(after));
            }
        }
    }
}

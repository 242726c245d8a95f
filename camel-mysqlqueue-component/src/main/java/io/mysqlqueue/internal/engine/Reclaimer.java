package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.rules.RetryPolicy;
import io.mysqlqueue.internal.store.NodeSql;
import io.mysqlqueue.internal.store.TopologySql;
import java.util.List;
import java.util.TreeSet;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes back the tasks of nodes whose leases have lapsed, and those of this node that it no longer holds. */
final class Reclaimer {
    private static final Logger LOG = LoggerFactory.getLogger(Reclaimer.class);

    private final Core core;
    private final Lease lease;
    private final Function<String, RetryPolicy> retries;
    // Tasks can also be orphaned with no lapsed row to show for it, if a reclaiming node dies half-way.
    private final Pacer routineSearch;
    private boolean orphansLikely;
    private long trustedFrom = System.nanoTime();
    private long lastContact = System.nanoTime();

    Reclaimer(Core core, Lease lease, Function<String, RetryPolicy> retries) {
        this.core = core;
        this.lease = lease;
        this.retries = retries;
        routineSearch = new Pacer(lease.timeout(), 100);
    }

    boolean reclaim() {
        List<NodeSql.Node> nodes = core.transactions().read(NodeSql::all);
        long now = System.nanoTime();
        long grace = lease.timeout().toNanos() / 2;
        if (now - lastContact > grace) {
            // The database was away for everyone, perhaps, so the others get time to renew.
            trustedFrom = now + grace;
        }
        lastContact = now;
        if (now - trustedFrom >= 0) {
            nodes.stream().filter(node -> !node.live()).forEach(this::remove);
        }
        if (!orphansLikely && !routineSearch.isDue()) {
            return false;
        }
        List<NodeSql.Held> orphans =
                core.transactions().read(sql -> routineSearch.measure(() -> NodeSql.orphans(sql, Batches.SIZE)));
        int reclaimed = takeBack(orphans, "from nodes that stopped renewing their leases");
        orphansLikely = orphans.size() == Batches.SIZE || reclaimed < orphans.size();
        if (lease.isValid()) {
            List<NodeSql.Held> strays = core.transactions().read(sql -> NodeSql.heldBy(sql, lease.nodeId())).stream()
                    .filter(task -> !core.holdings().has(task))
                    .toList();
            Batches.of(strays).forEach(batch -> takeBack(batch, "that the database showed as running here"));
        }
        return orphansLikely && reclaimed > 0;
    }

    private int takeBack(List<NodeSql.Held> tasks, String which) {
        List<Settlement> crashes = tasks.stream()
                .map(task -> Settlement.crash(task, retries.apply(task.queue())))
                .toList();
        int reclaimed = crashes.isEmpty() ? 0 : core.settler().reclaim(crashes);
        if (reclaimed > 0) {
            LOG.warn("Reclaimed {} task(s) {}", reclaimed, which);
        }
        return reclaimed;
    }

    private void remove(NodeSql.Node node) {
        orphansLikely = true;
        core.transactions().run(sql -> {
            if (NodeSql.removeIfLapsed(sql, node.id())) {
                // Its queues were in use until now.
                new TreeSet<>(node.consumers().keySet()).forEach(queue -> TopologySql.touchQueue(sql, queue));
            }
        });
    }
}

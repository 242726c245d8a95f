package io.mysqlqueue.faults;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** The fault run on three members of a replication group. It runs only when named, as CONTRIBUTING.md shows. */
@Isolated
@Timeout(value = 1, unit = TimeUnit.HOURS)
class GroupReplicationRun {
    @ForEachSeed
    void thePromisesHoldWhenThePrimaryIsKilled(int seed, @TempDir Path ledgers) throws Exception {
        try (Cluster cluster = new ReplicationGroup(Fleet.WAIT_TIMEOUT)) {
            FaultRun.prove(seed, cluster, ledgers, GroupReplicationRun::plan, Scale.of("messages", 200, 20_000));
        }
    }

    private static List<Fault> plan(Random random) {
        Set<Fault> kinds = EnumSet.of(Fault.CUT_BEFORE_COMMIT, Fault.CUT_AFTER_COMMIT, Fault.CUT_CONNECTIONS);
        List<Fault> faults = new ArrayList<>(Fault.deal(random, kinds, Scale.of("count", 10, 20)));
        faults.add(faults.size() / 2, Fault.KILL_DATABASE);
        return faults;
    }
}

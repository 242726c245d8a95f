package io.mysqlqueue.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.QueueTestSupport;
import io.mysqlqueue.testing.PrivateServer;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** The promises under every kind of fault, with real processes and servers. */
@Tag(QueueTestSupport.NATIVE)
@Tag(QueueTestSupport.ENGINE)
@Isolated
@Timeout(value = 1, unit = TimeUnit.HOURS)
class FaultRunTest {
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path ledgers;

    @ForEachSeed
    void thePromisesHold(int seed) throws Exception {
        try (Cluster cluster = new ReplicatedPair(!PrivateServer.isChosen(), Fleet.WAIT_TIMEOUT)) {
            FaultRun.prove(
                    seed,
                    cluster,
                    ledgers,
                    random -> Fault.deal(random, Fault.allOnPrivateServers(), Scale.of("count", 15, 200)),
                    Scale.of("messages", 5_000, 500_000));
        }
    }

    @Test
    void theCheckerCatchesABrokenFence() throws Exception {
        try (Cluster cluster = new ReplicatedPair(Fleet.WAIT_TIMEOUT);
                Fleet fleet = new Fleet(cluster, ledgers, new Random(1), LoadNode.Role.CONSUMER_WITH_BROKEN_FENCE)) {
            // Whether a thawed worker's late write meets its task is a matter of timing, so this goes on until it has.
            freezeUntil(fleet, Load.CURSOR, "SELECT 1 FROM violation HAVING COUNT(DISTINCT promise) = 2");
            freezeUntil(
                    fleet,
                    Load.TRANSACTED_CURSOR,
                    "SELECT 1 FROM effect GROUP BY kind, number, step HAVING COUNT(*) > 1");

            assertThat(fleet.drainAndCheck().broken())
                    .containsKeys(
                            Checker.Promise.TRANSACTED_STEPS_HAPPEN_ONCE,
                            Checker.Promise.NO_CURSOR_GOES_BACK,
                            Checker.Promise.NO_STALE_WRITES);
        }
    }

    private static void freezeUntil(Fleet fleet, Load load, String damage) throws InterruptedException {
        for (int freezes = 0; freezes < 50 && fleet.jdbc().queryForList(damage).isEmpty(); freezes++) {
            fleet.freezeAConsumerIn(load);
        }
    }
}

package io.mysqlqueue.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/** A seeded series of faults under load. The seed fixes which fault strikes whom and after what pause. */
final class FaultRun {
    private FaultRun() {}

    static Stream<Integer> seeds() {
        return Stream.of(System.getProperty("mysqlqueue.faults.seed", "1").split(",", -1))
                .map(Integer::valueOf);
    }

    /** Injects the faults and then goes on cutting commits until enough sends have been acknowledged. */
    static void prove(int seed, Cluster cluster, Path ledgers, Function<Random, List<Fault>> plan, int messages)
            throws Exception {
        Random random = new Random(seed);
        List<Fault> faults = plan.apply(random);
        long started = System.nanoTime();
        try (Fleet fleet = new Fleet(cluster, ledgers, random, LoadNode.Role.CONSUMER)) {
            for (int i = 0; i < faults.size(); i++) {
                if (i == faults.size() * 3 / 4) {
                    fleet.spareConsumers();
                }
                fleet.inject(faults.get(i));
                long struck = System.nanoTime();
                // Most faults strike before the fleet has recovered from the one before.
                if (i % 4 == 3) {
                    fleet.demandProgress();
                }
                System.out.printf(
                        "%4d s: fault %d, %s, at nanoTime %d%n", secondsSince(started), i + 1, faults.get(i), struck);
            }
            int injected = faults.size();
            while (acknowledged(ledgers) < messages) {
                for (Fault fault : Collections.nCopies(5, Fault.CUT_AFTER_COMMIT)) {
                    fleet.inject(fault);
                    injected++;
                }
            }
            Checker.Verdict verdict = fleet.drainAndCheck();

            System.out.printf(
                    "Seed %d, %d faults in %d s on %s: %s%n",
                    seed,
                    injected,
                    secondsSince(started),
                    fleet.jdbc().queryForObject("SELECT VERSION()", String.class),
                    verdict.figures());
            assertThat(verdict.broken()).as("promises broken with seed " + seed).isEmpty();
            assertThat(Stream.of(
                                    "firings",
                                    "sagas completed",
                                    "sagas compensated",
                                    "batches reported",
                                    "endings in history",
                                    "orders booked",
                                    "orders refunded")
                            .map(verdict.figures()::get))
                    .allMatch(count -> count > 0);
            Stream.of(Load.values())
                    .forEach(load -> assertThat(verdict.figures().get("acknowledged " + load))
                            .isPositive());
        }
    }

    private static long acknowledged(Path ledgers) throws IOException {
        AtomicLong count = new AtomicLong();
        Ledger.readAll(ledgers, entry -> count.addAndGet(entry.event() == Ledger.Event.ACKNOWLEDGED ? 1 : 0));
        return count.get();
    }

    private static long secondsSince(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime).toSeconds();
    }
}

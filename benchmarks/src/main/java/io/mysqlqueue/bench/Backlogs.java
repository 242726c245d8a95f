package io.mysqlqueue.bench;

import io.mysqlqueue.testing.TestDatabase;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Map;

/** Drains under the conditions that slow database queues down. */
final class Backlogs {
    private static final String PLAIN = "Drain of 200,000";
    private static final String SNAPSHOT = PLAIN + ", an old snapshot open";
    private static final String DELAYED = PLAIN + ", 1 million delayed";
    private static final String NEIGHBOUR = PLAIN + ", 1 million in another queue";
    private static final String HUGE = "Drain of 2 million";

    private Backlogs() {}

    static void run(Lab lab) throws Exception {
        int count = lab.scaled(200_000);
        try (TestDatabase empty = new TestDatabase(lab.server());
                TestDatabase delayed = crowded(lab, "bench?batch=true&deliveryDelay=1d");
                TestDatabase neighbour = crowded(lab, "bench.other?batch=true")) {
            lab.race(Map.of(
                    MySqlQueue.NAME,
                    () -> Map.of(
                            PLAIN, drain(lab, empty, count, false),
                            SNAPSHOT, drain(lab, empty, count, true),
                            DELAYED, drain(lab, delayed, count, false),
                            NEIGHBOUR, drain(lab, neighbour, count, false))));
        }
        lab.say(HUGE);
        try (TestDatabase database = new TestDatabase(lab.server())) {
            // Only what outlives several collections reaches the old generation, so its peak is what a drain retains.
            var old = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
                    .findFirst()
                    .orElseThrow();
            ManagementFactory.getMemoryMXBean().gc();
            old.resetPeakUsage();
            lab.report().add(HUGE, MySqlQueue.NAME, drain(lab, database, lab.scaled(2_000_000), false));
            lab.report()
                    .fact(
                            "Peak old-generation heap while loading and draining 2 million",
                            "%d MiB",
                            old.getPeakUsage().getUsed() >> 20);
        }
        List.of(SNAPSHOT, DELAYED, NEIGHBOUR, HUGE).forEach(work -> lab.report().targetAgainstWork(work, PLAIN, 0.8));
    }

    private static TestDatabase crowded(Lab lab, String uri) throws Exception {
        lab.say("Loading " + uri);
        TestDatabase database = new TestDatabase(lab.server());
        try (MySqlQueue queue = new MySqlQueue(database)) {
            queue.load(uri, lab.scaled(1_000_000));
        }
        return database;
    }

    private static Sample drain(Lab lab, TestDatabase database, int count, boolean underSnapshot) throws Exception {
        try (MySqlQueue queue = new MySqlQueue(database);
                Connection backup = database.dataSource().getConnection();
                Statement statement = backup.createStatement()) {
            queue.load("bench?batch=true", count);
            lab.settle();
            if (underSnapshot) {
                statement.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
            }
            Sample sample = PeerRaces.drain(lab, queue, count);
            statement.execute("ROLLBACK");
            return sample;
        }
    }
}

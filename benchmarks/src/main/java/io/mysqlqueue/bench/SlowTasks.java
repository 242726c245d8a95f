package io.mysqlqueue.bench;

import io.mysqlqueue.testing.TestDatabase;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Tasks of 100 ms on three nodes: whether the workers are kept busy, and whether any node hoards. */
final class SlowTasks {
    private static final Duration TASK = Duration.ofMillis(100);
    private static final int NODES = 3;

    private SlowTasks() {}

    static void run(Lab lab) throws Exception {
        lab.say("100 ms tasks on three nodes");
        int count = NODES * Contender.WORKERS * lab.scaled(100);
        Tally tally = new Tally();
        Map<MySqlQueue, AtomicInteger> shares = new LinkedHashMap<>();
        try (TestDatabase database = new TestDatabase(lab.server())) {
            for (int i = 0; i < NODES; i++) {
                MySqlQueue node = new MySqlQueue(database.newPool(config -> {}), "");
                AtomicInteger share = new AtomicInteger();
                shares.put(node, share);
                node.startConsuming(body -> {
                    pause(TASK);
                    share.incrementAndGet();
                    tally.arrived(body);
                });
            }
            try (MySqlQueue sender = new MySqlQueue(database)) {
                Sample sample = lab.time(count, () -> {
                    sender.load("bench?batch=true", count);
                    tally.await(count);
                });
                double ideal = NODES * Contender.WORKERS * 1000.0 / TASK.toMillis();
                lab.report().target("100 ms tasks on three nodes", "ideal throughput", sample.rate() / ideal, 0.95);
                lab.report().fact("100 ms tasks run by each of three nodes", "%s", shares.values());
            } finally {
                shares.keySet().forEach(MySqlQueue::close);
            }
        }
    }

    static void pause(Duration duration) {
        long end = System.nanoTime() + duration.toNanos();
        while (System.nanoTime() - end < 0) {
            LockSupport.parkNanos(end - System.nanoTime());
        }
    }
}

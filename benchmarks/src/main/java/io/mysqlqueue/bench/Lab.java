package io.mysqlqueue.bench;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.RabbitBroker;
import io.mysqlqueue.testing.TestDatabase;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The servers of one run, its scale, and its report. */
final class Lab implements AutoCloseable {

    /** One round of one contender. It gives a sample for each kind of work that it measures. */
    interface Trial {
        Map<String, Sample> run() throws Exception;
    }

    /** Work to be timed. */
    interface Work {
        void run() throws Exception;
    }

    private final boolean smoke;
    private final PrintStream progress;
    private final Report report = new Report();
    private final DatabaseServer server = DatabaseServer.dedicated(
            "--innodb-flush-log-at-trx-commit=1",
            "--innodb-buffer-pool-size=2G",
            "--innodb-log-file-size=512M",
            "--innodb-monitor-enable=trx_rw_commits");
    private final TestDatabase observer = new TestDatabase(server);
    private @Nullable RabbitBroker broker;

    Lab(boolean smoke, PrintStream progress) {
        this.smoke = smoke;
        this.progress = progress;
    }

    DatabaseServer server() {
        return server;
    }

    RabbitBroker broker() {
        if (broker == null) {
            broker = RabbitBroker.dedicated();
        }
        return broker;
    }

    Report report() {
        return report;
    }

    /** A smoke run only shows that everything works. */
    int scaled(int full) {
        return smoke ? Math.max(1, full / 250) : full;
    }

    Duration scaled(Duration full) {
        return smoke ? Duration.ofMillis(400) : full;
    }

    void say(String line) {
        progress.println(line);
    }

    /** Runs two warm-up rounds and five that count. Every other round goes backwards, so no contender is always last. */
    void race(Map<String, Trial> trials) throws Exception {
        List<String> order = new ArrayList<>(trials.keySet());
        for (int round = smoke ? 5 : -1; round <= 5; round++) {
            Collections.reverse(order);
            for (String contender : order) {
                Map<String, Sample> samples =
                        requireNonNull(trials.get(contender)).run();
                for (Map.Entry<String, Sample> sample : new TreeMap<>(samples).entrySet()) {
                    say(String.format(
                            Locale.ROOT,
                            "%-8s %-36s %-28s %,9.0f /s",
                            round <= 0 ? "warm-up" : "round " + round,
                            sample.getKey(),
                            contender,
                            sample.getValue().rate()));
                    if (round > 0) {
                        report.add(sample.getKey(), contender, sample.getValue());
                    }
                }
            }
        }
    }

    Sample time(long messages, Work work) throws Exception {
        long statements = statements();
        long commits = commits();
        long started = System.nanoTime();
        work.run();
        double seconds = (System.nanoTime() - started) / 1e9;
        return new Sample(
                messages / seconds,
                (statements() - statements) / (double) messages,
                (commits() - commits) / (double) messages);
    }

    long statements() {
        return observer.jdbc()
                .query("SHOW GLOBAL STATUS LIKE 'Questions'", (row, n) -> row.getLong(2))
                .get(0);
    }

    private long commits() {
        return observer.jdbc()
                .query(
                        "SELECT `count` FROM information_schema.innodb_metrics WHERE name = 'trx_rw_commits'",
                        (row, n) -> row.getLong(1))
                .get(0);
    }

    /** Waits until the server has purged what earlier trials deleted, so that none pays for another's. */
    void settle() {
        long deadline = System.nanoTime() + Duration.ofSeconds(smoke ? 0 : 20).toNanos();
        String history = "SELECT `count` FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'";
        while (observer.jdbc().query(history, (row, n) -> row.getLong(1)).get(0) > 200
                && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
        }
    }

    /** Calls an action once for each number below a count, on several threads. */
    static void inParallel(int threads, int count, IntConsumer action) throws Exception {
        AtomicInteger next = new AtomicInteger();
        onThreads(threads, () -> {
            for (int i = next.getAndIncrement(); i < count; i = next.getAndIncrement()) {
                action.accept(i);
            }
        });
    }

    static void onThreads(int threads, Work work) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            Callable<Boolean> job = () -> {
                work.run();
                return true;
            };
            for (Future<Boolean> result : pool.invokeAll(Collections.nCopies(threads, job))) {
                result.get();
            }
        } finally {
            pool.shutdownNow();
        }
    }

    @Override
    public void close() {
        observer.close();
        server.close();
        if (broker != null) {
            broker.close();
        }
    }
}

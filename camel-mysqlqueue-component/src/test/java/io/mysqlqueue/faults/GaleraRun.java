package io.mysqlqueue.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.api.ConsumeOptions;
import io.mysqlqueue.api.MySqlQueue;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.Overflow;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.api.QueueFullException;
import io.mysqlqueue.api.SendResult;
import io.mysqlqueue.testing.Resources;
import io.mysqlqueue.testing.TestDatabase;
import io.mysqlqueue.testing.Waits;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** The fault run on three Galera servers, with nodes on one of them and on all. Only the faults profile runs it. */
@Isolated
@Timeout(value = 1, unit = TimeUnit.HOURS)
class GaleraRun {
    @ForEachSeed
    void thePromisesHoldWhenAConsumersServerIsKilled(int seed, @TempDir Path ledgers, @TempDir Path state)
            throws Exception {
        try (Cluster cluster = new Galera(state, Fleet.WAIT_TIMEOUT)) {
            FaultRun.prove(seed, cluster, ledgers, GaleraRun::plan, Scale.of("messages", 5_000, 20_000));
        }
    }

    @ForEachSeed
    void thePromisesHoldBehindHaProxyWhenItsWriterIsKilled(int seed, @TempDir Path ledgers, @TempDir Path state)
            throws Exception {
        try (Galera galera = new Galera(state, Fleet.WAIT_TIMEOUT);
                Cluster proxied = new HaProxy(galera, state)) {
            FaultRun.prove(seed, proxied, ledgers, GaleraRun::plan, Scale.of("messages", 5_000, 20_000));
        }
    }

    @Test
    void limitsHoldForNodesOnDifferentServers(@TempDir Path state) throws Exception {
        try (Cluster cluster = new Galera(state);
                Resources resources = new Resources()) {
            TestDatabase database = resources.add(new TestDatabase(cluster.serverFor(0)));
            MySqlQueue first =
                    resources.add(MySqlQueue.builder(database.dataSource()).build());
            first.admin()
                    .declareQueue(
                            "limited", QueueArguments.NONE.withMaxConcurrency(1).withMaxPriority(9));
            List<MySqlQueue> nodes = new ArrayList<>();
            for (int server = 0; server < 3; server++) {
                String url = cluster.serverFor(server).url(database.name());
                nodes.add(resources.add(MySqlQueue.builder(database.newPool(config -> config.setJdbcUrl(url)))
                        .build()));
            }
            List<String> overlaps = new CopyOnWriteArrayList<>();
            Semaphore done = new Semaphore(0);
            for (String queue : List.of("limited", "grouped")) {
                AtomicInteger running = new AtomicInteger();
                nodes.forEach(node -> node.consume(queue, String.class, ConsumeOptions.defaults(), task -> {
                    if (running.incrementAndGet() > 1) {
                        overlaps.add(queue);
                    }
                    Thread.sleep(10);
                    running.decrementAndGet();
                    done.release();
                }));
            }

            // Each node's send wakes its own consumer, which may see that task before those of the others.
            ExecutorService senders = Executors.newCachedThreadPool();
            resources.add(senders::shutdownNow);
            for (int round = 0; round < 60; round++) {
                List<Callable<SendResult>> sends = new ArrayList<>();
                for (MySqlQueue node : nodes) {
                    OutgoingTask task = round % 2 == 0
                            ? OutgoingTask.to("limited").priority(nodes.indexOf(node))
                            : OutgoingTask.to("grouped").groupKey("g");
                    sends.add(() -> node.send(task.body("body")));
                }
                assertThat(Waits.invokeAll(senders, sends, "the sends"))
                        .map(Future::get)
                        .hasSize(3);
                assertThat(done.tryAcquire(3, 1, TimeUnit.MINUTES)).isTrue();
            }
            assertThat(overlaps).isEmpty();
        }
    }

    @Test
    void aGroupKeepsItsOrderForSendersOnDifferentServers(@TempDir Path state) throws Exception {
        try (Cluster cluster = new Galera(state);
                Resources resources = new Resources()) {
            TestDatabase database = resources.add(new TestDatabase(cluster.serverFor(0)));
            MySqlQueue first =
                    resources.add(MySqlQueue.builder(database.dataSource()).build());
            first.admin().declareQueue("events", QueueArguments.NONE);
            database.jdbc().execute("CREATE TABLE ballast (n INT AUTO_INCREMENT PRIMARY KEY)");
            DataSource elsewhere = database.newPool(
                    config -> config.setJdbcUrl(cluster.serverFor(1).url(database.name())));
            MySqlQueue second = resources.add(MySqlQueue.builder(elsewhere).build());
            TransactionTemplate onSecond = new TransactionTemplate(new DataSourceTransactionManager(elsewhere));
            OutgoingTask event = OutgoingTask.to("events").groupKey("ann");
            List<Supplier<SendResult>> ways = List.of(
                    () -> second.send(event),
                    () -> second.sendAll(List.of(event)).get(0),
                    () -> onSecond.execute(status -> second.send(event)));

            List<Long> ids = new ArrayList<>();
            for (Supplier<SendResult> way : ways) {
                ids.add(way.get().id());
                // The other servers take a while to apply this, and so get the next sends late.
                database.jdbc().update("INSERT INTO ballast SELECT NULL FROM seq_1_to_100000");
                first.sendAll(List.of(event, event, event)).forEach(sent -> ids.add(sent.id()));
                ids.add(way.get().id());
            }

            assertThat(ids).isSorted();
        }
    }

    @Test
    void aPoolThatSpreadsOverTheServersIsRefused(@TempDir Path state) throws Exception {
        try (Cluster cluster = new Galera(state);
                TestDatabase database = new TestDatabase(cluster.serverFor(0))) {
            MySqlQueue.builder(database.dataSource()).build().close();
            List<DataSource> pools = List.of(
                    database.dataSource(),
                    database.newPool(
                            config -> config.setJdbcUrl(cluster.serverFor(1).url(database.name()))));
            AtomicInteger turn = new AtomicInteger();
            DataSource roundRobin = new DelegatingDataSource(database.dataSource()) {
                @Override
                public Connection getConnection() throws SQLException {
                    return pools.get(turn.incrementAndGet() % 2).getConnection();
                }
            };

            Waits.await()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> MySqlQueue.builder(roundRobin).build().close())
                            .hasMessageContaining("another reads from"));
        }
    }

    @Test
    void aSendThatIsUndoneInACallersTransactionReachesNoServer(@TempDir Path state) throws Exception {
        try (Cluster cluster = new Galera(state);
                TestDatabase database = new TestDatabase(cluster.serverFor(0));
                MySqlQueue queue = MySqlQueue.builder(database.dataSource()).build()) {
            queue.admin()
                    .declareQueue("full", QueueArguments.NONE.withMaxLength(0).withOverflow(Overflow.REJECT_PUBLISH));

            // The pool is new, so its connection has read but never written.
            try (Connection connection = database.newPool(config -> {}).getConnection()) {
                connection.setAutoCommit(false);
                new JdbcTemplate(new SingleConnectionDataSource(connection, true))
                        .queryForList("SELECT * FROM mysqlqueue_task");
                List<OutgoingTask> undone = List.of(OutgoingTask.to("q").dedupKey("undone"), OutgoingTask.to("full"));
                assertThatThrownBy(() -> queue.sendAll(connection, undone)).isInstanceOf(QueueFullException.class);
                queue.send(connection, OutgoingTask.to("q").dedupKey("stored"));
                connection.commit();
            }

            for (int server = 0; server < 2; server++) {
                JdbcTemplate jdbc = Cluster.jdbc(cluster.serverFor(server), database.name());
                Awaitility.await()
                        .ignoreExceptions()
                        .atMost(Waits.PATIENCE)
                        .until(
                                () -> jdbc.queryForList("SELECT worker FROM mysqlqueue_task", String.class),
                                List.of("q")::equals);
                assertThat(jdbc.queryForList("SELECT dedup_key FROM mysqlqueue_dedup", String.class))
                        .as("server " + server)
                        .containsExactly("stored");
            }
        }
    }

    private static List<Fault> plan(Random random) {
        Set<Fault> kinds = EnumSet.complementOf(
                EnumSet.of(Fault.KILL_DATABASE, Fault.SWITCH_WRITER, Fault.CLOCK_AHEAD, Fault.CLOCK_BACK));
        List<Fault> faults = new ArrayList<>(Fault.deal(random, kinds, Scale.of("count", 11, 40)));
        faults.add(faults.size() / 2, Fault.KILL_DATABASE);
        return faults;
    }
}

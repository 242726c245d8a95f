package io.mysqlqueue.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.camel.MySqlQueueComponent;
import io.mysqlqueue.testing.ChildJvm;
import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.LoopbackProxy;
import io.mysqlqueue.testing.LoopbackProxy.Mishap;
import io.mysqlqueue.testing.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.springframework.jdbc.core.JdbcTemplate;

/** A producer JVM and two consumer JVMs at work on a cluster, each behind a proxy of its own. */
final class Fleet implements AutoCloseable {
    /** The server drops a silent connection after this long, and with it a route's transaction. */
    static final String WAIT_TIMEOUT =
            "--wait-timeout=" + LoadNode.LEASE.multipliedBy(5).toSeconds();

    private static final int PRODUCER = 0;
    private static final int WORKERS = 3;

    private final Cluster cluster;
    private final Path ledgers;
    private final Random random;
    private final TestDatabase database;
    private final List<Member> members = new ArrayList<>();
    // The slowest recovery is the pool's, from a connection that went silent as it was opened. A lease may lapse after
    // it.
    private final Progress progress = new Progress(LoadNode.LEASE.multipliedBy(5 + 2));
    private int processes;
    private int release;
    private boolean consumersSpared;

    Fleet(Cluster cluster, Path ledgers, Random random, LoadNode.Role consumers) throws Exception {
        this.cluster = cluster;
        this.ledgers = ledgers;
        this.random = random;
        database = new TestDatabase(cluster.serverFor(PRODUCER));
        ChildNode.start(new MySqlQueueComponent(database.dataSource()), none -> {})
                .close();
        Checker.install(database.jdbc());
        database.dataSource().close();
        LoadNode.Role producer =
                consumers == LoadNode.Role.CONSUMER ? LoadNode.Role.PRODUCER : LoadNode.Role.PRODUCER_FOR_BROKEN_FENCE;
        for (int i = 0; i < WORKERS; i++) {
            members.add(new Member(i, i == PRODUCER ? producer : consumers));
        }
        members.forEach(member -> member.jvm.awaitReady());
    }

    /** Returns a way to query the server that the producer is using now. */
    JdbcTemplate jdbc() {
        return Cluster.jdbc(cluster.serverFor(PRODUCER), database.name());
    }

    /** Kills no more consumers. A restart would free any task that a consumer wrongly keeps, and so hide the fault. */
    void spareConsumers() {
        consumersSpared = true;
    }

    /** Returns once the fault has happened, without waiting for the workers to recover from it. */
    void inject(Fault fault) throws InterruptedException {
        Thread.sleep(LoadNode.LEASE.toMillis() / 4 + random.nextLong(LoadNode.LEASE.toMillis() / 2));
        members.forEach(Member::checkAlive);
        Member victim = members.get(random.nextInt(WORKERS));
        switch (fault) {
            case KILL_WORKER -> (consumersSpared ? members.get(PRODUCER) : victim).restart();
            case FREEZE_WORKER_PAST_LEASE ->
                victim.freeze(LoadNode.LEASE.toMillis() * 3 / 2 + random.nextLong(LoadNode.LEASE.toMillis()));
            case KILL_DATABASE -> {
                cluster.crash();
                members.forEach(Member::redirect);
            }
            case SWITCH_WRITER -> {
                // A server cannot turn read-only while statements wait for a silent connection's locks.
                members.forEach(member -> member.proxy.cutSilent());
                long lead = clockLead();
                cluster.switchOver();
                members.forEach(Member::redirect);
                // Each server keeps the steps of its own clock, so a switch can be a step ahead too.
                if (clockLead() - lead > LoadNode.LEASE.toMillis()) {
                    recordClockAhead();
                }
            }
            case CUT_CONNECTIONS -> victim.proxy.cut();
            case SILENCE_CONNECTIONS -> victim.proxy.blackHole();
            case CUT_BEFORE_COMMIT -> victim.duringCommit(Mishap.CUT_REQUEST);
            case CUT_AFTER_COMMIT -> victim.duringCommit(Mishap.CUT_ANSWER);
            case SILENCE_BEFORE_COMMIT -> victim.duringCommit(Mishap.SWALLOW_REQUEST);
            case SILENCE_AFTER_COMMIT -> victim.duringCommit(Mishap.SWALLOW_ANSWER);
            case BACKUP_LOCK -> operate("FLUSH TABLES", "FLUSH TABLES WITH READ LOCK", "UNLOCK TABLES");
            case ONLINE_DDL ->
                operate("ALTER TABLE mysqlqueue_task COMMENT = 'changed'", "ALTER TABLE mysqlqueue_task FORCE");
            case CLOCK_AHEAD -> {
                cluster.stepClock(3 * LoadNode.LEASE.toSeconds());
                recordClockAhead();
            }
            case CLOCK_BACK -> cluster.stepClock(-3 * LoadNode.LEASE.toSeconds());
            case ROLLING_RESTART -> deploy();
        }
    }

    void demandProgress() {
        progress.demand(jdbc());
    }

    /** Returns how many milliseconds the writer's clock is ahead of this machine's. */
    private long clockLead() {
        return jdbc().queryForObject("SELECT ROUND(1000 * UNIX_TIMESTAMP(NOW(3)))", Long.class)
                - System.currentTimeMillis();
    }

    private void recordClockAhead() {
        try {
            new Ledger(ledgers).write(Ledger.Event.CLOCK_AHEAD, Load.RATED, List.of(System.nanoTime()), 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void operate(String... statements) {
        // A route's transaction on a silent connection would hold up any operator, which is outside the component.
        members.forEach(member -> member.proxy.cutSilent());
        progress.operate(jdbc(), statements);
        demandProgress();
    }

    private void deploy() {
        members.forEach(member -> member.proxy.cutSilent());
        release++;
        members.subList(PRODUCER + 1, consumersSpared ? PRODUCER + 1 : WORKERS).forEach(Member::stopAndStart);
        demandProgress();
    }

    /**
     * Freezes a consumer in an early step of this load, for long enough that the other not only takes the task over,
     * but gets on with it.
     */
    void freezeAConsumerIn(Load load) throws InterruptedException {
        Member victim = members.get(PRODUCER + 1);
        String held = """
                SELECT queue_id FROM mysqlqueue_task JOIN owner ON node = LEFT(runkey, 16)
                 WHERE worker = ? AND status = 'running' AND COALESCE(cursor_id, 0) + 0 < 3 AND user LIKE 'worker1@%'""";
        await().pollInterval(Duration.ofMillis(20)).until(() -> {
            victim.jvm.freeze();
            if (jdbc().queryForList(held, load.name()).isEmpty()) {
                victim.jvm.thaw();
                return false;
            }
            return true;
        });
        Thread.sleep(LoadNode.LEASE.toMillis() * 5 / 2);
        victim.jvm.thaw();
        Thread.sleep(LoadNode.LEASE.toMillis() / 2);
    }

    /** Stops the producer, waits for the consumers to finish everything unaided, and checks the result. */
    Checker.Verdict drainAndCheck() throws IOException {
        members.forEach(Member::checkAlive);
        demandProgress();
        members.get(PRODUCER).jvm.kill();
        jdbc().update("UPDATE mysqlqueue_schedule SET paused = TRUE");
        // Until the server has dropped the producer's connections, a last send could still commit.
        members.get(PRODUCER).proxy.close();
        await().untilAsserted(() -> assertThat(jdbc().queryForList("""
                SELECT id FROM information_schema.processlist WHERE user = 'worker0'""")).isEmpty());
        await().untilAsserted(() -> assertThat(jdbc().queryForList("""
                SELECT worker, status, COUNT(*), MAX(errmsg) FROM mysqlqueue_task
                 WHERE status <> 'failure' GROUP BY worker, status""")).isEmpty());
        await().untilAsserted(() -> assertThat(jdbc().queryForList(
                                "SELECT id FROM mysqlqueue_saga UNION SELECT saga_id FROM mysqlqueue_saga_step"))
                .isEmpty());
        // The replies to the producer that was killed are swept.
        await().untilAsserted(() -> assertThat(jdbc().queryForList("SELECT address FROM mysqlqueue_reply"))
                .isEmpty());
        members.subList(PRODUCER + 1, WORKERS).forEach(Member::checkAlive);
        return Checker.check(jdbc(), ledgers, progress);
    }

    @Override
    public void close() {
        for (Member member : members) {
            member.end();
            member.proxy.close();
        }
    }

    private static ConditionFactory await() {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollInterval(Duration.ofMillis(250))
                .atMost(Duration.ofMinutes(5));
    }

    /** One worker's place in the fleet, which outlasts its processes. */
    private final class Member {
        private final int index;
        private final LoadNode.Role role;
        private final DatabaseServer user;
        private final LoopbackProxy proxy;
        private ChildJvm jvm;

        Member(int index, LoadNode.Role role) {
            this.index = index;
            this.role = role;
            user = cluster.createUser("worker" + index);
            proxy = new LoopbackProxy(cluster.serverFor(index));
            jvm = start();
        }

        void restart() {
            end();
            jvm = start().awaitReady();
        }

        void stopAndStart() {
            try {
                assertThat(jvm.stop()).as(jvm::output).isZero();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            restart();
        }

        void freeze(long millis) throws InterruptedException {
            jvm.freeze();
            Thread.sleep(millis);
            jvm.thaw();
        }

        void redirect() {
            proxy.redirect(cluster.serverFor(index));
        }

        void duringCommit(Mishap mishap) {
            var sprung = proxy.onNextCommit(mishap);
            await().until(sprung::isDone);
        }

        void checkAlive() {
            assertThat(jvm.isAlive()).as(jvm::output).isTrue();
        }

        void end() {
            jvm.kill();
            jvm.output()
                    .lines()
                    .filter(line -> line.matches(".* (WARN|ERROR) io.mysqlqueue.*|\\S+(Exception|Error): .*"))
                    .forEach(line -> System.out.println("worker " + index + ": " + line));
            jvm.close();
        }

        private ChildJvm start() {
            List<String> options = System.getProperties().stringPropertyNames().stream()
                    .filter(name -> name.startsWith("mysqlqueue.faults"))
                    .map(name -> "-D" + name + "=" + System.getProperty(name))
                    .collect(Collectors.toCollection(ArrayList::new));
            options.add("-Xmx256m");
            return new ChildJvm(
                    LoadNode.class,
                    Map.of(
                            "MYSQLQUEUE_URL",
                            proxy.server().url(database.name()),
                            "MYSQLQUEUE_USER",
                            user.user(),
                            "MYSQLQUEUE_PASSWORD",
                            user.password()),
                    options,
                    role.name(),
                    ledgers.toString(),
                    String.valueOf(++processes),
                    String.valueOf(release));
        }
    }
}

package io.mysqlqueue.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.CoreTestSupport;
import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.spi.Migrations;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.spi.Values;
import io.mysqlqueue.testing.RecordingDataSource;
import io.mysqlqueue.testing.TestDatabase;
import io.mysqlqueue.testing.Waits;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The migration NEXT stands for a later one, with the kinds of statement that one may have. */
class MigrationsTest extends CoreTestSupport {
    private static final int NEXT_VERSION = Migrations.LATEST + 1;
    private static final String NEXT = """
            ALTER TABLE mysqlqueue_task ADD COLUMN extra BIGINT NULL, %1$s ALGORITHM=INSTANT;
            ALTER TABLE mysqlqueue_task ADD INDEX extra (extra), %1$s ALGORITHM=INPLACE, LOCK=NONE;
            CREATE TABLE IF NOT EXISTS mysqlqueue_extra (id INT PRIMARY KEY);
            INSERT IGNORE INTO mysqlqueue_migration (version) VALUES (%2$s);
            """.formatted(SAME_DEFAULT, NEXT_VERSION);

    private final ExecutorService threads = Executors.newCachedThreadPool();

    @AfterEach
    void stopThreads() {
        threads.shutdownNow();
    }

    @Test
    void theReleasedMigrationIsUnchanged() throws NoSuchAlgorithmException {
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(script(1).getBytes(UTF_8));

        assertThat(HexFormat.of().formatHex(digest))
                .isEqualTo("72178c802b20aebb263eaee92fc5be98c9fdcaf8b55ec9da8b105a6beeac3287");
    }

    @Test
    void everyLaterStatementOnlyAddsAndRebuildsNoTable() {
        Pattern allowed = Pattern.compile(
                "(?s)CREATE TABLE IF NOT EXISTS .*|INSERT IGNORE .*"
                        + "|ALTER TABLE \\w+(\\s+ADD COLUMN [^,]*,)+\\s+ALGORITHM=INSTANT|ALTER TABLE \\w+ ADD INDEX \\w+ \\([^)]*\\), ALGORITHM=INPLACE, LOCK=NONE");
        List<String> scripts = new ArrayList<>(List.of(NEXT));
        IntStream.rangeClosed(2, Migrations.LATEST).forEach(version -> scripts.add(script(version)));

        assertThat(scripts)
                .flatMap(script -> List.of(script.replaceAll("(?m)--.*$", "")
                        .replace(" " + SAME_DEFAULT, "")
                        .strip()
                        .split(";\\s*", 0)))
                .allMatch(statement -> allowed.matcher(statement).matches());
    }

    @Test
    void nodesThatMigrateAtOnceAllSucceed() throws Exception {
        schema(List.of(script(1))).prepare(true);
        CyclicBarrier start = new CyclicBarrier(6);
        List<Callable<Integer>> nodes = Stream.generate(this::newer)
                .limit(6)
                .<Callable<Integer>>map(schema -> () -> {
                    Waits.hold(start, "the other nodes");
                    schema.prepare(true);
                    return schema.installedVersion();
                })
                .toList();

        assertThat(Waits.invokeAll(threads, nodes, "the migrations"))
                .map(Future::get)
                .containsOnly(NEXT_VERSION);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ADD INDEX extra", "mysqlqueue_extra", "VALUES (2)", "VALUES (" + NEXT_VERSION + ")"})
    void aMigrationThatDiedHalfWayIsFinishedByTheNextNode(String dyingAt) {
        schema(List.of(script(1))).prepare(true);
        DataSource dying = RecordingDataSource.intercepting(database.dataSource(), (connection, statement) -> {
            if (statement.contains(dyingAt)) {
                throw new IllegalStateException("killed");
            }
            return statement;
        });
        assertThatThrownBy(() -> new Schema(transactionsOn(dying), withNext()).prepare(true))
                .hasMessage("killed");
        assertThat(newer().installedVersion()).isLessThan(NEXT_VERSION);

        assertThat(newer().prepare(true)).isTrue();

        assertThat(newer().installedVersion()).isEqualTo(NEXT_VERSION);
        assertThat(jdbc.queryForList("SELECT extra FROM mysqlqueue_task FORCE INDEX (extra)"))
                .isEmpty();
    }

    @Test
    void sendsGoOnWhileAMigrationWaitsForAnOpenTransaction() throws Exception {
        QueueNode running = node();
        running.send(OutgoingTask.to("q"));
        Connection backup = closeAfter(database.dataSource().getConnection());
        backup.setAutoCommit(false);
        new JdbcTemplate(new SingleConnectionDataSource(backup, true))
                .queryForList("SELECT queue_id FROM mysqlqueue_task");

        Future<Boolean> migration = threads.submit(() -> newer().prepare(true));
        await().until(() -> !jdbc.queryForList(
                        "SELECT 1 FROM information_schema.PROCESSLIST WHERE db = DATABASE() AND info LIKE 'ALTER%'")
                .isEmpty());
        Waits.get(threads.submit(() -> running.send(OutgoingTask.to("q"))), "a send behind the ALTER");
        assertThat(migration).isNotDone();
        backup.rollback();

        assertThat(Waits.get(migration, "the migration")).isTrue();
        running.send(OutgoingTask.to("q"));
        assertThat(running.admin().countTasks(TaskFilter.all())).isEqualTo(3);
    }

    @Test
    @Tag(NATIVE)
    void olderCodeStartsOnANewerSchemaUnlessThatSaysItCannot() {
        newer().prepare(true);

        assertThat(node().send(OutgoingTask.to("q")).id()).isNotNull();
        // This is all that the code of version 1 asks.
        assertThat(jdbc.queryForObject("SELECT MAX(version) FROM mysqlqueue_schema", Integer.class))
                .isOne();

        jdbc.update("INSERT INTO mysqlqueue_schema (version) VALUES (?)", NEXT_VERSION);
        assertThatThrownBy(this::node).hasMessageContaining("needs code of version " + NEXT_VERSION);
    }

    /** Version 0.2.0 joins these names to the task table when it writes history, and does not qualify them. */
    @Test
    void noNewColumnMakesAReleasedStatementAmbiguous() {
        long id = node().send(OutgoingTask.to("q")).id();

        assertThat(jdbc.queryForList("""
                SELECT id, started, ended, kept FROM (SELECT ? id, 1 started, 2 ended, 3 kept) ids
                STRAIGHT_JOIN mysqlqueue_task ON queue_id = ids.id""", id)).hasSize(1);
    }

    @Test
    @Tag(NATIVE)
    void argumentsThatThisCodeDoesNotKnowAreKept() {
        MySqlQueueAdmin admin = node().admin();
        admin.declareQueue("q", QueueArguments.NONE.withMaxLength(5));
        jdbc.update("UPDATE mysqlqueue_queue SET arguments = JSON_SET(arguments, '$.\"x-later\"', '10/s')");

        admin.pauseQueue("q");
        admin.updateQueue("q", QueueArguments.NONE.withMaxPriority(2));

        assertThat(Values.readJsonObject(jdbc.queryForObject("SELECT arguments FROM mysqlqueue_queue", String.class)))
                .containsOnlyKeys("x-later", "x-max-priority")
                .containsEntry("x-later", "10/s");
    }

    @Override
    protected TestDatabase newDatabase() {
        return new TestDatabase();
    }

    private Schema newer() {
        return schema(withNext());
    }

    private static List<String> withNext() {
        return Stream.concat(IntStream.range(1, NEXT_VERSION).mapToObj(MigrationsTest::script), Stream.of(NEXT))
                .toList();
    }

    private Schema schema(List<String> migrations) {
        return new Schema(transactionsOn(database.dataSource()), migrations);
    }

    private static String script(int version) {
        return Migrations.script(version, "mysqlqueue_");
    }
}

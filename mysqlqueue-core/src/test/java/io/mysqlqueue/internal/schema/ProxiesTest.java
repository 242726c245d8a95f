package io.mysqlqueue.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.ClientTestSupport;
import io.mysqlqueue.api.MySqlQueueException;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.QueueArguments;
import io.mysqlqueue.api.SendResult;
import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.testing.RecordingDataSource;
import io.mysqlqueue.testing.RecordingDataSource.Interceptor;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A real server behind something that rewrites statements, as a proxy or a look-alike of MySQL would treat them. */
class ProxiesTest extends ClientTestSupport {

    @ParameterizedTest
    @CsvSource({
        "8.0.11-TiDB-v8.5.1, TiDB, takes no lock",
        "8.0.40-Vitess, Vitess, lock_wait_timeout",
        "8.0.23-PlanetScale, PlanetScale, lock_wait_timeout"
    })
    void aLookAlikeIsRefusedByName(String version, String name, String missing) {
        assertThatThrownBy(() -> node(behind(reporting(Map.of("version", version, "sql_select_limit", "0")))))
                .hasMessageContainingAll("The server is " + name, missing)
                .hasMessageNotContainingAny("Upgrade", "DEFAULT");
    }

    @Test
    void aSelectLimitOfZeroIsRefusedOnlyIfItHasItsEffect() {
        node(behind(reporting(Map.of("sql_select_limit", "0"))))
                .send(OutgoingTask.to("q").body("sent"));
        assertThat(drain("q")).containsExactly("sent");

        assertThatThrownBy(
                        () -> node(database.newPool(config -> config.setConnectionInitSql("SET sql_select_limit = 0"))))
                .hasMessageContaining("sql_select_limit=0");
    }

    @Test
    void groupReplicationNeedsASinglePrimary() {
        String name = "group_replication_group_name";
        String single = "group_replication_single_primary_mode";
        node(behind(reporting(Map.of(name, "aaaaaaaa", single, "ON"))));
        node(behind(reporting(Map.of(name, "", single, "OFF"))));

        assertThatThrownBy(() -> node(behind(reporting(Map.of(name, "aaaaaaaa", single, "OFF")))))
                .hasMessageContainingAll("multi-primary", "group_replication_switch_to_single_primary_mode");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SELECT.*", "SELECT.*FOR UPDATE.*", "SELECT(?!.*FOR UPDATE).*"})
    void aProxyThatSendsATransactionsReadsToAReplicaIsRefused(String rule) {
        String replica = closeAfter(DATABASES.take()).name();

        assertRefused(
                (connection, statement) -> statement.matches("(?s)" + rule) ? on(replica, statement) : statement,
                "they go to a replica");
    }

    @Test
    void soIsOneThatSendsOnlyTheReadsOutsideTransactions() {
        assertRefused(
                (connection, statement) -> connection.getAutoCommit() ? statement.replace("@@port", "1") : statement,
                "another reads from");
    }

    @Test
    void aSkipLockedThatTakesNoLockIsRefused() {
        assertRefused((connection, statement) -> statement.replace("FOR UPDATE SKIP LOCKED", ""), "takes no lock");
    }

    @Test
    void aLockThatIsLostWithItsTransactionIsNotHeldAgainstTheServer() {
        node().close();
        AtomicLong holder = new AtomicLong();
        AtomicBoolean lost = new AtomicBoolean();

        QueueNode node = node(behind((connection, statement) -> {
            if (statement.endsWith("mysqlqueue_topology WHERE id = 1 FOR UPDATE SKIP LOCKED")) {
                if (holder.get() == 0) {
                    holder.set(new JdbcTemplate(new SingleConnectionDataSource(connection, true))
                            .queryForObject("SELECT CONNECTION_ID()", Long.class));
                } else if (!lost.getAndSet(true)) {
                    jdbc.execute("KILL " + holder.get());
                    // This returns once the lock is free.
                    jdbc.queryForList("SELECT id FROM mysqlqueue_topology FOR UPDATE");
                }
            }
            return statement;
        }));

        assertThat(lost).isTrue();
        node.send(OutgoingTask.to("q"));
        assertThat(node.admin().countTasks(TaskFilter.inQueue("q"))).isOne();
    }

    @Test
    void aProxyThatIgnoresSessionSettingsIsRefused() {
        assertRefused(
                (connection, statement) -> statement.replace("SESSION lock_wait_timeout = 1,", ""),
                "lock_wait_timeout has no effect");
    }

    @Test
    void theCheckLeavesNothingAndLetsAPoolOfOneStart() {
        node(database.newPool(config -> config.setMaximumPoolSize(1)))
                .send(OutgoingTask.to("q").body("sent"));

        assertThat(drain("q")).containsExactly("sent");
        assertThat(jdbc.queryForList("SELECT name FROM mysqlqueue_lease", String.class))
                .noneMatch(name -> name.startsWith("check"));
    }

    @Test
    void aClaimDoesNotTakeATaskThatOnlyAReplicaShowsAsWaiting() {
        String replica = closeAfter(DATABASES.take()).name();
        AtomicBoolean split = new AtomicBoolean();
        QueueNode node = node(behind((connection, statement) -> {
            if (statement.contains("SET status = 'running'")) {
                split.set(false);
            }
            return split.get() && statement.startsWith("SELECT") && statement.contains("FROM mysqlqueue_task")
                    ? on(replica, statement)
                    : statement;
        }));
        send("q", "body");
        jdbc.update("INSERT INTO %s.mysqlqueue_task SELECT * FROM mysqlqueue_task".formatted(replica));
        admin.pauseTasks(TaskFilter.inQueue("q"));

        split.set(true);
        assertThat(poll(node, "q", DEFAULTS, Duration.ZERO)).isEmpty();

        assertThat(split).as("the claim has tried to mark the task").isFalse();
        assertThat(count("q", TaskStatus.PAUSED)).isOne();
    }

    @Test
    void aTransactionThatWasBegunInSqlIsSeenThoughProxySqlAnswersSetTransaction() throws SQLException {
        DataSource proxy =
                behind((connection, statement) -> statement.startsWith("SET TRANSACTION") ? "DO 0" : statement);
        QueueNode node = node(proxy);
        Connection connection = closeAfter(proxy.getConnection());

        node.send(connection, OutgoingTask.to("q").body("alone").dedupKey("a"));
        on(connection).execute("START TRANSACTION");
        node.send(connection, OutgoingTask.to("q").body("undone").dedupKey("b"));
        on(connection).execute("ROLLBACK");

        assertThat(drain("q")).containsExactly("alone");
    }

    @Test
    void workThatACallbackLeavesPendingIsNotCommittedThoughProxySqlAnswersSetTransaction() {
        DataSource proxy =
                behind((connection, statement) -> statement.startsWith("SET TRANSACTION") ? "DO 0" : statement);
        QueueNode node = node(proxy);
        JdbcTemplate application = new JdbcTemplate(proxy);
        jdbc.execute("CREATE TABLE pending (n INT PRIMARY KEY)");
        closeAfter(() -> jdbc.execute("DROP TABLE pending"));

        new TransactionTemplate(new DataSourceTransactionManager(proxy)).executeWithoutResult(status -> {
            node.send(OutgoingTask.to("q").body("joined"));
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int outcome) {
                    application.update("INSERT INTO pending VALUES (1)");
                    node.send(OutgoingTask.to("q").body("afterwards"));
                    application.execute("ROLLBACK");
                }
            });
        });

        assertThat(drain("q")).containsExactly("joined", "afterwards");
        assertThat(jdbc.queryForList("SELECT n FROM pending")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {2006, 2013})
    void noTaskCommitsInATransactionThatAProxyHasLost(int code) {
        QueueNode node = node();
        node.admin().declareQueue("q", QueueArguments.NONE);
        TransactionTemplate template = new TransactionTemplate(new DataSourceTransactionManager(database.dataSource()));

        assertThatThrownBy(() -> template.executeWithoutResult(status -> {
                    // The proxy goes on with another connection to the server, which has no transaction.
                    jdbc.execute("ROLLBACK");
                    node.noteFailure(new SQLException("Lost connection to MySQL server", "HY000", code));
                    node.send(OutgoingTask.to("q").body("without its order"));
                }))
                .hasMessageContaining("already been rolled back");
        assertThat(drain("q")).isEmpty();
    }

    @Test
    void aPoolWithOneConnectionToAnotherGaleraServerIsRefused() {
        Interceptor galera = reporting(Map.of("wsrep_on", "ON"));
        Set<Long> seen = ConcurrentHashMap.newKeySet();
        AtomicLong stray = new AtomicLong();

        assertRefused(
                (connection, statement) -> {
                    long id = statement.contains("@@port")
                            ? on(connection).queryForObject("SELECT CONNECTION_ID()", Long.class)
                            : -1;
                    if (id > 0 && seen.add(id) && seen.size() == 5) {
                        stray.set(id);
                    }
                    return galera.intercept(
                            connection, id == stray.get() ? statement.replace("@@port", "1") : statement);
                },
                "another reads from");
    }

    /** Galera changes the step between ids as servers come and go, at any moment. */
    @Test
    void sentIdsAreRightThoughTheStepHasJustChanged() {
        Interceptor galera = reporting(Map.of("wsrep_on", "ON"));
        QueueNode node = node(behind((connection, statement) -> {
            if (statement.startsWith("INSERT INTO mysqlqueue_task")) {
                on(connection).execute("SET auto_increment_increment = 5");
            }
            return galera.intercept(connection, statement.replace(", @@auto_increment_increment", ", 2"));
        }));

        List<SendResult> sent = node.sendAll(numbered(4).stream()
                .map(body -> OutgoingTask.to("q").body(body))
                .toList());

        assertThat(sent)
                .map(SendResult::id)
                .isEqualTo(jdbc.queryForList("SELECT queue_id FROM mysqlqueue_task ORDER BY params", Long.class));
    }

    /** On a busy machine the second connection may come too late for the check, and then the start is tried again. */
    private void assertRefused(Interceptor proxy, String cause) {
        await().untilAsserted(() -> assertThatThrownBy(
                        () -> QueueNode.builder(behind(proxy)).build().close())
                .isInstanceOf(MySqlQueueException.class)
                .hasMessageContaining(cause));
    }

    private DataSource behind(Interceptor proxy) {
        return RecordingDataSource.intercepting(database.dataSource(), proxy);
    }

    private static Interceptor reporting(Map<String, String> variables) {
        return (connection, statement) -> {
            if (!statement.startsWith("SHOW SESSION VARIABLES")) {
                return statement;
            }
            Map<String, String> shown = new HashMap<>(variables);
            on(connection).query(statement, row -> {
                shown.putIfAbsent(row.getString(1), row.getString(2));
            });
            return shown.entrySet().stream()
                    .map(variable -> "SELECT '%s', '%s'".formatted(variable.getKey(), variable.getValue()))
                    .collect(Collectors.joining(" UNION ALL "));
        };
    }

    private static String on(String database, String statement) {
        return statement.replace("FROM mysqlqueue_", "FROM " + database + ".mysqlqueue_");
    }

    private static JdbcTemplate on(Connection connection) {
        return new JdbcTemplate(new SingleConnectionDataSource(connection, true));
    }
}

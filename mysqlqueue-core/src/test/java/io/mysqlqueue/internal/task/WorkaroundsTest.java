package io.mysqlqueue.internal.task;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.CoreTestSupport;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.SendResult;
import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.internal.dedup.DedupSql;
import io.mysqlqueue.internal.groups.GroupSql;
import io.mysqlqueue.internal.jdbc.Sql;
import io.mysqlqueue.internal.length.Length;
import io.mysqlqueue.internal.length.LengthSql;
import io.mysqlqueue.internal.routing.QueueRow;
import io.mysqlqueue.internal.transaction.Transactions;
import io.mysqlqueue.spi.QueueNode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Each statement here has an odd shape, without which a server would lock or read rows that it should not. */
class WorkaroundsTest extends CoreTestSupport {
    private final QueueNode client = closeAfter(
            QueueNode.builder(database.dataSource()).background(false).build());
    private final Transactions transactions = transactionsOn(impatientPool());

    @Test
    void aLoneRowThatTheWhereRejectsIsNotLeftLocked() {
        long id = client.send(OutgoingTask.to("q").delay(Duration.ofDays(1))).id();

        transactions.run(sql -> {
            assertThat(TaskRows.tryLockDue(sql, "q", List.of(id))).isEmpty();
            assertThat(jdbc.queryForList("SELECT queue_id FROM mysqlqueue_task FOR UPDATE SKIP LOCKED", Long.class))
                    .containsExactly(id);
        });
    }

    @Test
    void aCallersLocksLeaveRoomForSentinels() throws SQLException {
        List<Long> ids = client.sendAll(Collections.nCopies(3, OutgoingTask.to("q"))).stream()
                .map(SendResult::id)
                .toList();
        Connection caller = closeAfter(database.dataSource().getConnection());
        caller.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        caller.setAutoCommit(false);

        assertThat(TaskRows.lockRunningIds(Sql.plain(caller), "another", ids.subList(0, 1)))
                .isEmpty();
        assertThat(TaskUpdates.complete(Sql.plain(caller), "", ids.subList(1, 3)))
                .isEqualTo(2);

        assertThat(transactions.<List<Long>>own(sql -> PurgeLag.behindSentinels(
                        sql,
                        List.of(QueueRow.undeclared("other")),
                        () -> sql.queryLongs("SELECT queue_id FROM mysqlqueue_task WHERE queue_id < 0"))))
                .hasSize(1);
    }

    @Test
    void deletingMostTasksDoesNotWaitForTheRest() throws SQLException {
        List<Long> ids = client.sendAll(Collections.nCopies(10, OutgoingTask.to("q"))).stream()
                .map(SendResult::id)
                .toList();
        hold("SELECT * FROM mysqlqueue_task WHERE queue_id = " + ids.get(9) + " FOR UPDATE");

        transactions.run(sql -> TaskUpdates.delete(sql, ids.subList(0, 9)));

        assertThat(client.admin().countTasks(TaskFilter.all())).isOne();
    }

    @Test
    void deletingMostGroupsOrKeysDoesNotWaitForTheRest() throws SQLException {
        List<String> keys = List.of("a", "b", "c", "d", "e", "f", "g", "h");
        transactions.run(sql -> {
            GroupSql.lock(sql, "q", new TreeSet<>(keys));
            DedupSql.lock(sql, "q", keys);
        });
        hold("SELECT * FROM mysqlqueue_group WHERE worker = 'q' AND group_key = 'h' FOR UPDATE");
        hold("SELECT * FROM mysqlqueue_dedup WHERE worker = 'q' AND dedup_key = 'h' FOR UPDATE");

        transactions.run(sql -> {
            GroupSql.delete(sql, "q", keys.subList(0, 7));
            DedupSql.delete(sql, "q", keys.subList(0, 7));
        });

        assertThat(jdbc.queryForList(
                        "SELECT group_key FROM mysqlqueue_group UNION ALL SELECT dedup_key FROM mysqlqueue_dedup",
                        String.class))
                .containsExactly("h", "h");
    }

    @Test
    void aQueuesLockDoesNotWaitForAChangeOfLengthThatIsNotCommitted() throws SQLException {
        transactions.run(sql -> {
            LengthSql.create(sql, "q");
            IntStream.range(0, 9).forEach(i -> LengthSql.adjust(sql, "q", new Length(1, 1)));
        });
        hold("INSERT INTO mysqlqueue_length (worker, entry, tasks, bytes) VALUES ('q', 1, 100, 100)");

        assertThat(transactions.<Length>own(sql -> LengthSql.lock(sql, "q"))).isEqualTo(new Length(9, 9));
    }

    @Test
    void aMarkIsSoughtEvenAmongTasksThatAreDueAtOnce() {
        List<SendResult> sent = client.sendAll(Collections.nCopies(900, OutgoingTask.to("q")));

        transactions.run(sql -> {
            Position mark =
                    TaskRows.read(sql, List.of(sent.get(800).id())).get(0).before();
            long before = rowsRead(sql);
            assertThat(ClaimIndex.read(sql, "q", List.of(TaskStatus.HIBERNATE), ClaimIndex.Only.DUE, List.of(mark), 5))
                    .hasSize(5);
            assertThat(rowsRead(sql) - before).isLessThan(50);
        });
    }

    @Test
    void rowsThatShareAnInsertEachGetTheirOwnTimesAndIds() {
        Duration hour = Duration.ofHours(1);
        List<SendResult> sent = client.sendAll(List.of(
                OutgoingTask.to("q").title("plain"),
                OutgoingTask.to("q").title("timed").expiration(hour),
                OutgoingTask.to("q").title("later").delay(hour)));
        long alone = client.send(OutgoingTask.to("q").expiration(hour)).id();

        List<Task> tasks = client.admin().listTasks(TaskFilter.all(), 9);
        assertThat(tasks)
                .extracting(Task::id)
                .containsExactly(sent.get(0).id(), sent.get(1).id(), sent.get(2).id(), alone);
        assertThat(tasks)
                .extracting(
                        task -> task.expiresAt() == null ? null : Duration.between(task.dueTime(), task.expiresAt()))
                .containsExactly(null, hour, null, hour);
    }

    private DataSource impatientPool() {
        return database.newPool(config -> config.setConnectionInitSql("SET innodb_lock_wait_timeout = 1"));
    }

    private void hold(String statement) throws SQLException {
        Connection rival = closeAfter(database.dataSource().getConnection());
        rival.setAutoCommit(false);
        new JdbcTemplate(new SingleConnectionDataSource(rival, true)).execute(statement);
    }

    private static long rowsRead(Sql sql) {
        return sql.query("SHOW SESSION STATUS LIKE 'Handler_read_next'", (row, n) -> row.getLong(2))
                .get(0);
    }
}

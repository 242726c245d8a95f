package io.mysqlqueue;

import io.mysqlqueue.internal.batches.BatchesFeature;
import io.mysqlqueue.internal.groups.Groups;
import io.mysqlqueue.internal.groups.GroupsFeature;
import io.mysqlqueue.internal.history.HistoryFeature;
import io.mysqlqueue.internal.lifecycle.Lifecycle;
import io.mysqlqueue.internal.lifecycle.LocalNotifier;
import io.mysqlqueue.internal.lifecycle.StaleTasks;
import io.mysqlqueue.internal.replies.RepliesFeature;
import io.mysqlqueue.internal.routing.TopologyCache;
import io.mysqlqueue.internal.task.PurgeLag;
import io.mysqlqueue.internal.timing.DatabaseClock;
import io.mysqlqueue.internal.timing.ThreadPools;
import io.mysqlqueue.internal.timing.Ticker;
import io.mysqlqueue.internal.transaction.Transactions;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.testing.Resources;
import io.mysqlqueue.testing.SpareDatabases;
import io.mysqlqueue.testing.TestDatabase;
import io.mysqlqueue.testing.Waits;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.springframework.jdbc.core.JdbcTemplate;

/** Gives each test a database with empty tables, and clients on it. */
public abstract class CoreTestSupport {
    /** The tag of tests that move many tasks or depend on speed, and so do not run on an emulated server. */
    public static final String NATIVE = "native";

    /** Without this clause, MySQL 8.0.19 refuses an ALTER of the task table, because it takes the default for a zero date. */
    protected static final String SAME_DEFAULT = "/*!80017 ALTER COLUMN due_time SET DEFAULT (UTC_TIMESTAMP(6)), */";

    public static final SpareDatabases DATABASES = new SpareDatabases(
            pool -> QueueNode.builder(pool).background(false).build().close());

    private final Resources resources = new Resources();
    protected final TestDatabase database = resources.add(newDatabase());
    protected final JdbcTemplate jdbc = database.jdbc();

    /** Override for a database that has no tables, or is on another server. It is called before the subclass's fields are set. */
    protected TestDatabase newDatabase() {
        return DATABASES.take();
    }

    @AfterEach
    final void closeResources() throws Exception {
        resources.close();
    }

    /** Closes something when the test ends, before whatever was made earlier. */
    protected <T extends AutoCloseable> T closeAfter(T resource) {
        return resources.add(resource);
    }

    protected void alterTaskTable(String change) {
        jdbc.execute("ALTER TABLE mysqlqueue_task " + SAME_DEFAULT + " " + change);
    }

    protected QueueNode node() {
        return closeAfter(QueueNode.builder(database.dataSource()).build());
    }

    protected Transactions transactionsOn(DataSource pool) {
        return closeAfter(new Transactions(
                pool,
                type -> List.of(),
                "mysqlqueue_",
                Duration.ofMinutes(1),
                Duration.ofMinutes(1),
                new ThreadPools()));
    }

    /** Makes a lifecycle with no node around it, and no listener. */
    protected static Lifecycle lifecycleOn(
            Transactions transactions, TopologyCache topology, DatabaseClock clock, Ticker ticker) {
        Lifecycle lifecycle = new Lifecycle(
                transactions,
                topology,
                clock,
                new LocalNotifier(clock),
                new StaleTasks(new PurgeLag(ticker), ticker),
                event -> {});
        lifecycle.setEndings(List.of(
                new GroupsFeature(new Groups(transactions, topology, lifecycle, ticker)),
                new RepliesFeature(transactions, clock),
                new HistoryFeature(transactions, topology),
                new BatchesFeature(transactions, topology, lifecycle)));
        return lifecycle;
    }

    protected static ConditionFactory await() {
        return Waits.await();
    }
}

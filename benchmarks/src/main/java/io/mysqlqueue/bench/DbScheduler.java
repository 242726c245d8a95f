package io.mysqlqueue.bench;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.jdbc.MySQL8JdbcCustomization;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import io.mysqlqueue.testing.TestDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;

/** db-scheduler with lock-and-fetch polling, its fastest. */
final class DbScheduler implements Contender {
    static final String NAME = "db-scheduler";

    private final OneTimeTask<String> task;
    private final Scheduler scheduler;
    private volatile Consumer<String> worker = body -> {};

    DbScheduler(TestDatabase database) {
        // The columns are the ones that it reads and writes. It gets only the indexes that its polling needs.
        database.jdbc().execute("""
                CREATE TABLE scheduled_tasks (
                  task_name VARCHAR(100) NOT NULL, task_instance VARCHAR(100) NOT NULL, task_data BLOB,
                  execution_time TIMESTAMP(6) NOT NULL, picked BOOLEAN NOT NULL, picked_by VARCHAR(50),
                  last_success TIMESTAMP(6) NULL, last_failure TIMESTAMP(6) NULL, consecutive_failures INT,
                  last_heartbeat TIMESTAMP(6) NULL, version BIGINT NOT NULL, priority SMALLINT,
                  PRIMARY KEY (task_name, task_instance), KEY (execution_time))""");
        task = Tasks.oneTime("bench", String.class).execute((instance, context) -> deliver(instance.getData()));
        scheduler = Scheduler.create(Contender.tunedPool(database), task)
                .jdbcCustomization(new MySQL8JdbcCustomization(true))
                .threads(WORKERS)
                .pollUsingLockAndFetch(4, 20)
                .pollingInterval(Duration.ofMillis(100))
                .build();
    }

    @Override
    public void send(String body) {
        scheduler.schedule(task.instance(body.substring(0, 10), body), Instant.now());
    }

    @Override
    public void startConsuming(Consumer<String> consumer) {
        worker = consumer;
        scheduler.start();
    }

    @Override
    public void close() {
        scheduler.stop();
    }

    private void deliver(String body) {
        worker.accept(body);
    }
}

package io.mysqlqueue.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.mysqlqueue.api.OutgoingTask;
import io.mysqlqueue.api.RejectTaskException;
import io.mysqlqueue.api.Schedule;
import io.mysqlqueue.api.TaskFilter;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How things ended stays in view. */
class EndingsTest extends BrowserTestSupport {

    @Test
    void aFinishedBatchLeadsToItsFailedMembers() throws Exception {
        Semaphore lastOne = new Semaphore(0);
        application(r -> r.from("mysqlqueue:row?deadLetterQueue=dead&concurrentConsumers=2&prefetchCount=2")
                .process(e -> {
                    int number = e.getMessage().getBody(Integer.class);
                    if (number % 20 == 0) {
                        throw new RejectTaskException("Row " + number + " is unfit");
                    }
                    lastOne.acquire(number == 59 ? 1 : 0);
                }));
        client.sendBatch(
                IntStream.range(0, 60)
                        .mapToObj(n -> OutgoingTask.to("row").title("Row " + n).body("" + n))
                        .toList(),
                OutgoingTask.to("report").title("Import"));

        open("page=batches");
        expect("#open tbody", "Importopen60563");
        click("#open .failed a");
        expect("#matches", "3 tasks match.");
        lastOne.release();
        click("#to-batches");
        expect("#finished tbody", "Importhad failures60573");
        click("#finished .failed a");

        eventually(() -> assertThat(texts("#tasks .title a")).containsExactlyInAnyOrder("Row 0", "Row 20", "Row 40"));
        click("#bulk [data-action=delete]");
        expect("dialog", "Delete 3 tasks of batch");
    }

    @Test
    void aDeadNodeIsMarkedAtOnceAndKeptWithWhatItHeld() throws Exception {
        HikariDataSource pool = database.newPool(config -> {});
        Semaphore never = new Semaphore(0);
        application("doomed", pool, r -> r.from("mysqlqueue:export").process(e -> never.acquire()));
        long id = sql.store("export", "Long export");
        open("page=nodes");
        expect("#nodes", "doomed live", "Last heartbeat", "Started");
        eventually(() ->
                assertThat(texts("#nodes .step")).singleElement().asString().matches("\\d+m?s"));

        pool.close();
        expect("#nodes", "doomed silent", "Long export", "Another node can take its tasks back in");
        click("#to-doctor");
        expect("#findings li", "problem", "Node 'doomed' has sent no heartbeat", "holds 1 task");
        jdbc.update("UPDATE mysqlqueue_node SET expires_at = UTC_TIMESTAMP(6)");
        click("#to-nodes");
        expect("#nodes", "doomed dead");
        application(r -> r.from("mysqlqueue:export").stop());

        expect("#dead", "doomed", "1 task: %d in export".formatted(id));
        // The two lists are read one after the other, so one refresh can show the node in both.
        eventually(() -> assertThat(texts("#nodes h2")).noneMatch(name -> name.contains("doomed")));
    }

    @Test
    void aScheduleShowsHowItsLastRunEndedAndWhyItSkipped() throws Exception {
        Semaphore slow = new Semaphore(0);
        application(r -> r.from("mysqlqueue:jobs?deadLetterQueue=dead&concurrentConsumers=2")
                .process(e -> {
                    String name = e.getMessage().getBody(String.class);
                    if (name.equals("bad")) {
                        throw new RejectTaskException("The ledger is closed");
                    }
                    slow.acquire(name.equals("slow") ? 1 : 0);
                }));
        for (String name : List.of("bad", "good")) {
            admin.declareSchedule(Schedule.of(name, "jobs", "0 0 29 2 *").withBody(name));
            admin.runSchedule(name);
        }
        admin.declareSchedule(Schedule.of("slow", "jobs", "* * * * * *").withBody("slow"));

        open("page=schedules");

        expect("#schedules tbody :nth-child(1) .last", "dead-lettered", "The ledger is closed");
        expect("#schedules tbody :nth-child(2) .last", "done");
        expect("#schedules tbody :nth-child(3) .last", "running", "skipped", "had not ended");
        click("#schedules tbody :nth-child(3) [data-action=run-schedule]");
        expect("dialog", "is still running");
    }

    @Test
    void aReplayKeepsTheTimelineAndLeadsToTheNewTask() throws Exception {
        AtomicBoolean mended = new AtomicBoolean();
        application(r -> r.from(
                        "mysqlqueue:orders?history=1d&historyBodies=true&deadLetterQueue=dead&maximumRetryAttempts=55&retryDelays=1ms")
                .process(e -> {
                    if (!mended.get()) {
                        throw new IOException("The bank is down");
                    }
                }));
        long first = sql.store("orders", "Order 7");
        await().until(() -> admin.countTasks(TaskFilter.inQueue("dead")) == 1);
        long dead = tasks().get(0).id();

        open("page=task&id=" + first);
        expect(".heading", "It was dead-lettered");
        expect(".pages", "There are more rows");
        click(".more");
        eventually(() -> assertThat(texts("#timeline li")).hasSize(55));
        click("[data-action=run-again]");
        expect("dialog", "Its copy, task %d, is still in 'dead'".formatted(dead));
        click("dialog [value=no]");
        click(".heading a");
        click(row(dead) + ".title a");
        mended.set(true);
        click("[data-action=replay]");

        expect(".heading", "It was replayed", "and became task");
        expect("#timeline", "replayed", "dead-lettered");
        click(".heading a");
        expect(".heading", "It was done");
    }
}

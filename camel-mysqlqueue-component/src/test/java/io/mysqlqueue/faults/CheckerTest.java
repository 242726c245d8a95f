package io.mysqlqueue.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.QueueTestSupport;
import io.mysqlqueue.faults.Checker.Promise;
import io.mysqlqueue.faults.Ledger.Event;
import io.mysqlqueue.spi.text.Texts;
import java.io.IOException;
import java.nio.file.Path;
import java.text.ParseException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The checker's other demands can fail too, which a broken fence alone does not show. */
@Tag(QueueTestSupport.NATIVE)
class CheckerTest extends FaultTestSupport {

    @Test
    void itNamesEachTaskThatBreaksAPromise(@TempDir Path folder) throws IOException {
        Checker.install(jdbc);
        Ledger ledger = new Ledger(folder);
        ledger.write(Event.ACKNOWLEDGED, Load.PLAIN, List.of(1L, 2L, 3L), 0);
        ledger.write(Event.REFUSED, Load.PLAIN, List.of(4L), 0);
        ledger.write(Event.RAN, Load.PLAIN, List.of(1L, 1L, 3L, 4L), 0);
        jdbc.update("INSERT INTO mysqlqueue_task (worker, params, status) VALUES ('PLAIN', '3', 'failure')");
        jdbc.update(
                "INSERT INTO effect (kind, number, step, queue) VALUES ('GROUPED', 9, 0, ''), ('GROUPED', 1, 0, '')");

        ledger.write(Event.STARTED, Load.RATED, List.of(0L, 1_000_000L), 0);
        ledger.write(Event.ACKNOWLEDGED, Load.DEBOUNCED, List.of(1L, 9L), 0);
        ledger.write(Event.RAN, Load.DEBOUNCED, List.of(1L), 0);
        send("FAIR?groupKey=tenant&batch=true", numbered(Load.PLACES + 1));
        jdbc.update("UPDATE mysqlqueue_task SET status = 'running' WHERE worker = 'FAIR'");
        jdbc.update("DELETE FROM mysqlqueue_task WHERE worker = 'FAIR'");
        jdbc.update("INSERT INTO firing (second) VALUES (1), (2), (2)");
        jdbc.update("INSERT INTO report (kind, number, succeeded, failed) VALUES ('FANNED_IN', 1, 9, 1)");
        jdbc.update("INSERT INTO mysqlqueue_task (worker, params) VALUES ('TRANSACTED', '5'), ('TRANSACTED', '6')");
        String retry = """
                UPDATE mysqlqueue_task SET attempts = 1, errmsg = ?, retried_at = UTC_TIMESTAMP(6),
                  due_time = UTC_TIMESTAMP(6) + INTERVAL ? MICROSECOND WHERE worker = 'TRANSACTED' AND params = ?""";
        jdbc.update(retry, "", 1000 * Load.LATER_RETRY_MILLIS, "5");
        jdbc.update(
                retry,
                Texts.error(new IOException("", new ParseException("", 0))),
                1000 * Load.FIRST_RETRY_MILLIS,
                "6");
        jdbc.update("DELETE FROM mysqlqueue_task WHERE worker = 'TRANSACTED'");
        ledger.write(Event.ENLISTED, Load.SAGAS, List.of(1L, 2L), 2);
        jdbc.update("""
                INSERT INTO saga_action (saga, step, action)
                VALUES (1, 2, 'completed'), (1, 1, 'completed'), (2, 1, 'completed'), (3, 2, 'completed'), (3, 1, 'compensated'),
                       (4, 1, 'compensated'), (4, 1, 'compensated'), (5, 1, 'compensated'), (5, 2, 'compensated')""");
        send("unconsumed", "body");
        Progress progress = new Progress(Duration.ofMillis(300));
        progress.demand(jdbc);

        assertThat(Checker.check(jdbc, folder, progress).broken())
                .containsOnly(
                        Map.entry(Promise.NOTHING_ACKNOWLEDGED_IS_LOST, List.of("PLAIN 2")),
                        Map.entry(Promise.A_TASK_ENDS_IN_ONE_PLACE, List.of("PLAIN 3")),
                        Map.entry(Promise.NOTHING_REFUSED_IS_STORED, List.of("PLAIN 4")),
                        Map.entry(Promise.QUEUES_KEEP_MOVING, List.of("unconsumed")),
                        Map.entry(Promise.RATES_HOLD, List.of("RATED: 2 steps started in 0.001 s, from nanoTime 0")),
                        Map.entry(Promise.RETRIES_FOLLOW_THEIR_OPTIONS, List.of("TRANSACTED 5", "TRANSACTED 6")),
                        Map.entry(Promise.THE_LAST_VALUE_RUNS, List.of("DEBOUNCED 9")),
                        Map.entry(Promise.GROUPS_AND_KEYS_KEEP_THEIR_LIMIT, List.of("tenant")),
                        Map.entry(Promise.GROUPS_KEEP_THEIR_ORDER, List.of("GROUPED 1")),
                        Map.entry(
                                Promise.AN_ENDING_HAS_ONE_ROW_OF_HISTORY,
                                List.of("" + tasks("PLAIN").get(0).id())),
                        Map.entry(Promise.A_SAGA_ENDS_ONE_WAY_FOR_ALL_OF_ITS_STEPS, List.of("2", "3", "4", "5")),
                        Map.entry(Promise.A_FIRING_MAKES_ONE_TASK, List.of("2")),
                        Map.entry(Promise.A_BATCH_IS_REPORTED_ONCE, List.of("FANNED_IN 1")));
    }

    @Test
    void itNamesEachOrderThatBreaksAPromise() {
        Checker.install(jdbc);
        Map.of(
                        0, "charge quote ask ask ask book mail",
                        1, "charge webhook quote refund mail",
                        2, "charge charge webhook quote refund mail",
                        3, "charge quote ask ask ask book mail")
                .forEach((order, stages) -> List.of(stages.split(" ", 0))
                        .forEach(stage -> jdbc.update("INSERT INTO stage (number, name) VALUES (?, ?)", order, stage)));
        List<String> broken = new ArrayList<>();

        Orders.judge(jdbc, Set.of(0L, 4L), (promise, order) -> broken.add(order.charAt(0) + " " + promise));

        assertThat(broken)
                .containsExactly(
                        "1 A_SIGNAL_RELEASES_ITS_TASK",
                        "2 A_STAGE_IS_SENT_ONCE",
                        "3 NOTHING_RUNS_UNSIGNALLED",
                        "4 AN_ORDER_IS_BOOKED_OR_REFUNDED");
    }
}

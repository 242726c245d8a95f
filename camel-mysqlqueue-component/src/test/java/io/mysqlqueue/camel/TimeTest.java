package io.mysqlqueue.camel;

import static io.mysqlqueue.camel.MySqlQueueConstants.ID;
import static io.mysqlqueue.camel.MySqlQueueConstants.TTL_LEFT;
import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.QueueTestSupport;
import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskFilter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.Test;

class TimeTest extends QueueTestSupport {

    @Test
    void zonesAndTheirChangeoversDoNotMoveAnything() throws Exception {
        CamelContext producer = node(inZone("+13:00", "America/New_York"), c -> {});
        CamelContext worker = node(inZone("-11:00", "Europe/Berlin"), c -> c.setLeaseTimeout("1m"));
        ProducerTemplate sender = producer.createProducerTemplate();
        // As local times, these are skipped or repeated in one zone or the other.
        List<Instant> instants = Stream.of(
                        "2040-03-11T02:30",
                        "2040-03-25T02:30",
                        "2040-10-28T02:30",
                        "2040-11-04T05:30",
                        "2040-11-04T06:30")
                .map(time -> Instant.parse(time + ":00.123456Z"))
                .toList();

        sender.sendBody("mysqlqueue:later?batch=true&deliverAt=$simple{body}", instants);
        sender.sendBody("mysqlqueue:now?messageTtl=10m", "body");
        Exchange held = worker.createConsumerTemplate().receive("mysqlqueue:now", 60_000);

        assertThat(adminOf(worker).listTasks(TaskFilter.inQueue("later"), 9))
                .extracting(Task::dueTime)
                .isEqualTo(instants);
        assertThat(held.getMessage().getHeader(TTL_LEFT, Duration.class))
                .isBetween(Duration.ofMinutes(8), Duration.ofMinutes(10));
        assertThat(jdbc.queryForObject(
                        "SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), expires_at) FROM mysqlqueue_node", Long.class))
                .isBetween(1L, 61L);
    }

    @Test
    void noTaskIsEarlyOrStrandedAroundTheEndOfASecond() throws Exception {
        Map<Long, Boolean> wasDue = new ConcurrentHashMap<>();
        AtomicInteger runs = new AtomicInteger();
        for (CamelContext node : List.of(context, node())) {
            RouteBuilder.addRoutes(
                    node,
                    r -> r.from("mysqlqueue:q").process(e -> {
                        long id = e.getMessage().getHeader(ID, Long.class);
                        runs.incrementAndGet();
                        wasDue.put(
                                id,
                                jdbc.queryForObject(
                                        "SELECT due_time <= UTC_TIMESTAMP(6) FROM mysqlqueue_task WHERE queue_id = ?",
                                        Boolean.class,
                                        id));
                    }));
        }
        Instant second = Instant.now().plusSeconds(2).truncatedTo(ChronoUnit.SECONDS);
        List<Instant> instants = Stream.of(-500_000, -1000, -1, 0, 1, 1000, 499_999, 500_000)
                .map(micros -> second.plus(micros, ChronoUnit.MICROS))
                .toList();

        send("q?batch=true&deliveryDelay=$simple{body}", List.of(0, 1, 500));
        send("q?batch=true&deliverAt=$simple{body}", instants);

        awaitEmpty("q");
        assertThat(runs).hasValue(11);
        assertThat(wasDue.values()).hasSize(11).containsOnly(true);
    }

    private DataSource inZone(String session, String driver) {
        return database.newPool(config -> {
            config.setConnectionInitSql("SET time_zone = '" + session + "'");
            config.addDataSourceProperty("connectionTimeZone", driver);
        });
    }
}

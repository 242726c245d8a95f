package io.mysqlqueue.camel;

import static io.mysqlqueue.api.TaskStatus.HIBERNATE;
import static io.mysqlqueue.api.TaskStatus.RUNNING;
import static io.mysqlqueue.camel.MySqlQueueConstants.ATTEMPT;
import static io.mysqlqueue.camel.MySqlQueueConstants.DELAY;
import static io.mysqlqueue.camel.MySqlQueueConstants.OUTCOME;
import static io.mysqlqueue.camel.MySqlQueueConstants.REJECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.QueueTestSupport;
import io.mysqlqueue.api.Task;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

class UntrustedRowsTest extends QueueTestSupport {
    private static final String INSERT =
            "INSERT INTO mysqlqueue_task (worker, params, body_type, headers) VALUES ('q', ?, ?, ?)";

    @Test
    void undecodableRowsAreSetAsideOneByOneAndNothingIsDeserialized() throws Exception {
        ByteArrayOutputStream serialized = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(serialized)) {
            out.writeObject(new Marker());
        }
        insert("q", "first");
        for (String headers :
                List.of("{broken", "[1]", "{\"a\": {\"$long\": \"x\"}}", "{\"a\":" + "[".repeat(100_000))) {
            jdbc.update(INSERT, "body", "text", headers);
        }
        jdbc.update(INSERT, "{broken", "json", null);
        jdbc.update(INSERT, serialized.toByteArray(), "text", null);
        insert("q", "last");

        List<Exchange> received = collect("q?deadLetterQueue=dead");

        await().until(() -> count("q", HIBERNATE, RUNNING) == 0);
        assertThat(bodies(received)).containsExactly("first", serialized.toByteArray(), "last");
        assertThat(tasks("q"))
                .hasSize(5)
                .allSatisfy(task -> assertThat(task.error()).contains("cannot be decoded"));
        assertThat(admin.getTask(tasks("q").get(0).id()).orElseThrow().headers())
                .containsEntry("undecodable", "{broken");
        assertThat(Marker.READ).isFalse();
    }

    @Test
    void camelHeadersAreNeitherStoredNorAccepted() {
        jdbc.update(INSERT, "body", "text", """
                {"cAmElFileName": "x", "CAMELSqlQuery": "x", "ORG.APACHE.CAMEL.x": "x", "plain": "kept",
                 "camelMysqlQueueAttempt": 99, "CamelMysqlQueueOutcome": "reject"}""");
        send(
                "q?deadLetterQueue=dead",
                "body",
                Map.of("CAMELFILENAME", "x", "org.apache.camel.x", "x", "plain", "kept"));
        assertThat(jdbc.queryForList("SELECT headers FROM mysqlqueue_task ORDER BY queue_id", String.class)
                        .get(1))
                .isEqualTo("{\"plain\":\"kept\"}");

        for (String queue : List.of("q", "q", "dead", "dead")) {
            Exchange received = take(queue);
            assertThat(received.getMessage().getHeaders())
                    .containsEntry("plain", "kept")
                    .containsEntry(ATTEMPT, 1)
                    .doesNotContainValue("x")
                    .doesNotContainKey(OUTCOME);
            settle(received, OUTCOME, REJECT);
        }
    }

    @Test
    void noHeaderSteersTheNextProducer() throws Exception {
        send(
                "a?deliveryDelay=1&expiration=1h&dedupKey=k&groupKey=g&title=t&cursor=5&maxPriority=3&priority=2",
                "body",
                Map.of("queue", "a", "x-delay", 3_600_000, "mysqlqueue.queue", "a"));

        routes(r -> r.from("mysqlqueue:a").setHeader(DELAY, r.constant("1h")).to("mysqlqueue:b"));

        awaitEmpty("a");
        Task task = awaitTask("b", HIBERNATE);
        assertThat(Arrays.asList(
                        task.expiresAt(),
                        task.dedupKey(),
                        task.groupKey(),
                        task.priority(),
                        task.title(),
                        task.cursor()))
                .containsExactly(null, null, null, null, "", "0");
        assertThat(drain("b")).containsExactly("body");
    }

    @Test
    void aPlainInsertWithAnUnreadableExpirationIsRefused() {
        for (String expiration : List.of("soon", "30s", "-1", "999999999999999", "18446744073709551615")) {
            assertThatThrownBy(() -> jdbc.update(
                            "INSERT INTO mysqlqueue_task (worker, params, expiration) VALUES ('q', '', ?)", expiration))
                    .hasRootCauseInstanceOf(SQLException.class);
        }
    }

    private static final class Marker implements Serializable {
        static final AtomicBoolean READ = new AtomicBoolean();
        private static final long serialVersionUID = 1;

        private void readObject(ObjectInputStream in) {
            READ.set(true);
        }
    }
}

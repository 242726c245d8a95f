package io.mysqlqueue.faults;

import static io.mysqlqueue.faults.WatchedTask.State.STALLED;
import static io.mysqlqueue.faults.WatchedTask.State.TAKEN;
import static io.mysqlqueue.faults.WatchedTask.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.QueueTestSupport;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The fault run tells a queue that has stalled from one that is busy with older tasks. */
@Tag(QueueTestSupport.NATIVE)
class WatchedTaskTest extends FaultTestSupport {
    private WatchedTask watched;

    @BeforeEach
    void watchATaskBehindTwoThatAreRunning() {
        send("q", "first");
        send("q", "second");
        send("q", "watched");
        send("q", "younger");
        markRunning("first");
        markRunning("second");
        watched = WatchedTask.in(jdbc, "q", Duration.ofSeconds(10)).orElseThrow();
    }

    @Test
    void aQueueThatWorksThroughOlderTasksHasNotStalled() {
        takeBothOlderTasksAgainBy16Seconds();

        markRunning("watched");
        assertThat(lookAt(24)).isEqualTo(TAKEN);
    }

    @Test
    void theTaskMustStillBeTakenAfterTheOlderOnes() {
        takeBothOlderTasksAgainBy16Seconds();

        assertThat(lookAt(26)).isEqualTo(WAITING);
        assertThat(lookAt(27)).isEqualTo(STALLED);
    }

    @Test
    void takingAYoungerTaskGainsNoTime() {
        assertThat(lookAt(1)).isEqualTo(WAITING);
        markRunning("younger");

        assertThat(lookAt(11)).isEqualTo(STALLED);
    }

    @Test
    void anOlderTaskThatOnlyComesBackGainsNoTime() {
        putBack("first");
        assertThat(lookAt(9)).isEqualTo(WAITING);

        assertThat(lookAt(11)).isEqualTo(STALLED);
    }

    @Test
    void anOlderTaskThatKeepsComingBackGainsTimeOnce() {
        for (int second : new int[] {1, 9}) {
            putBack("first");
            assertThat(lookAt(second)).isEqualTo(WAITING);
            markRunning("first");
            assertThat(lookAt(second + 1)).isEqualTo(WAITING);
        }

        assertThat(lookAt(13)).isEqualTo(STALLED);
    }

    private void takeBothOlderTasksAgainBy16Seconds() {
        putBack("first");
        putBack("second");
        assertThat(lookAt(1)).isEqualTo(WAITING);
        markRunning("first");
        assertThat(lookAt(8)).isEqualTo(WAITING);
        markRunning("second");
        assertThat(lookAt(16)).isEqualTo(WAITING);
    }

    private WatchedTask.State lookAt(int second) {
        return watched.look(Duration.ofSeconds(second));
    }

    private void markRunning(String body) {
        setStatus(body, "running");
    }

    private void putBack(String body) {
        setStatus(body, "hibernate");
    }

    private void setStatus(String body, String status) {
        assertThat(jdbc.update("UPDATE mysqlqueue_task SET status = ? WHERE params = ?", status, body))
                .isOne();
    }
}

package io.mysqlqueue.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchTest {

    @Test
    void aSmokeRunGetsEveryMessageThroughEverySystem(@TempDir Path folder) throws Exception {
        ByteArrayOutputStream report = new ByteArrayOutputStream();
        Path chart = folder.resolve("chart.svg");

        Bench.run(List.of("--smoke", "--chart=" + chart), new PrintStream(report, true, UTF_8), System.err);

        List<String> systems = List.of(
                "mysqlqueue",
                "camel-sql",
                "db-scheduler",
                "Spring Integration",
                "RabbitMQ classic",
                "RabbitMQ quorum",
                "plain JDBC");
        assertThat(report.toString(UTF_8))
                .contains(systems)
                .contains("Drain of 2 million", "two JVMs", "100 idle queues")
                .doesNotContain("NaN");
        assertThat(chart).content().contains(systems);
    }

    @Test
    void aDuplicateCannotStandInForALostMessage() {
        Tally tally = new Tally();
        Stream.of(0, 0, 2).map(Tally::body).forEach(tally::arrived);

        assertThatThrownBy(() -> tally.await(2)).hasMessageContaining("Message 1 never arrived");
    }
}

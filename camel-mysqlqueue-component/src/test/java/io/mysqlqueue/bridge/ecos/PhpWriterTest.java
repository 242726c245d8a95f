package io.mysqlqueue.bridge.ecos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.mysqlqueue.testing.Processes;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PhpWriterTest {

    @Test
    void realPhpFindsTheSameValuesInWhatWeReadAndWroteAgain(@TempDir Path folder) throws IOException {
        List<Sample> samples = Sample.readAll(Shop.file("params.jsonl")).stream()
                .filter(sample -> !sample.name().matches("unparsable.*|nojson_cycle"))
                .toList();
        Path lines = Files.write(
                folder.resolve("lines"),
                samples.stream()
                        .map(sample -> sample.name() + "," + sample.base64() + ","
                                + Base64.getEncoder()
                                        .encodeToString(PhpParams.write(PhpParams.read(sample.serialized()))))
                        .toList());
        Path output = folder.resolve("output");

        // PHP 8.4 reads S: strings, but calls them deprecated.
        Processes.run(
                List.of(
                        Processes.find("php", "php-cli"),
                        "-d",
                        "error_reporting=E_ALL&~E_DEPRECATED",
                        Shop.file("same.php").toString(),
                        lines.toString()),
                output);

        assertThat(Files.readAllLines(output))
                .containsExactlyElementsOf(
                        samples.stream().map(sample -> sample.name() + " same").toList());
    }

    @Test
    void spellsWhatPhpHasNoTypeFor() {
        assertThat(written(List.of(new BigDecimal("19.90"), new BigDecimal("1E+3"), LocalDate.of(2030, 1, 31), 0.1f)))
                .isEqualTo("a:4:{i:0;s:5:\"19.90\";i:1;s:4:\"1000\";i:2;s:10:\"2030-01-31\";i:3;d:0.1;}");
    }

    @Test
    void aKeyIsAnIntWherePhpWouldMakeItOne() {
        assertThat(written(new TreeMap<>(Map.of("-0", 1, "-3", 2, "07", 3, "9223372036854775808", 4))))
                .isEqualTo("a:4:{s:2:\"-0\";i:1;i:-3;i:2;s:2:\"07\";i:3;s:19:\"9223372036854775808\";i:4;}");
    }

    @Test
    void escapesOnlyWhatAUtf8mb3ColumnWouldDamage() {
        assertThat(written("茶\\")).isEqualTo("s:4:\"茶\\\";");
        assertThat(written("a🙏\\")).isEqualTo("S:6:\"a\\f0\\9f\\99\\8f\\5c\";");
    }

    @Test
    void refusesWhatItCannotWrite() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);
        assertRefused(cycle, "limit of 64 levels");
        assertRefused(List.of(new Object()), "a java.lang.Object has no form");
        assertRefused("\uD83D", "half a surrogate pair");
        assertRefused("x".repeat(16 << 20), "limit of 16 MiB");
    }

    private static String written(Object value) {
        return new String(PhpParams.write(value), UTF_8);
    }

    private static void assertRefused(Object value, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> PhpParams.write(value))
                .withMessageContaining(cause);
    }
}

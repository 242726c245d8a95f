package io.mysqlqueue.bridge.ecos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares the reader with what PHP made of the same values. {@code -Dmysqlqueue.phpParams=FILE} runs another file. */
class PhpParamsTest {

    static List<Sample> samples() throws IOException {
        String chosen = System.getProperty("mysqlqueue.phpParams", "");
        return Sample.readAll(
                chosen.isEmpty()
                        ? Shop.file("params.jsonl")
                        : Path.of(System.getProperty("mysqlqueue.root", "")).resolve(chosen));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("samples")
    void readsAsPhpDoes(Sample sample) throws IOException {
        if (sample.json() != null) {
            assertSame(sample.name(), PhpParams.read(sample.serialized()), sample.expected());
        } else if (sample.name().startsWith("unparsable")) {
            assertThatIllegalArgumentException()
                    .as(sample.name())
                    .isThrownBy(() -> PhpParams.read(sample.serialized()))
                    .withMessageStartingWith("The PHP value cannot be read at byte");
        } else {
            assertHasNoJsonForm(sample);
        }
    }

    private static void assertHasNoJsonForm(Sample sample) {
        Object value;
        try {
            value = PhpParams.read(sample.serialized());
        } catch (IllegalArgumentException refused) {
            // PHP reads a nojson value, so only what a task's body cannot hold excuses a refusal.
            assertThat(refused)
                    .as(sample.name())
                    .hasMessageFindingMatch(
                            sample.name().startsWith("nojson")
                                    ? "contains itself|key is not UTF-8|nests deeper"
                                    : "cannot be read");
            return;
        }
        assertThat(lacksJsonForm(value))
                .as("%s holds bytes, INF or NAN: %s", sample, value)
                .isTrue();
    }

    private static boolean lacksJsonForm(Object value) {
        if (value instanceof Map<?, ?> map) {
            return lacksJsonForm(map.values());
        }
        if (value instanceof Collection<?> items) {
            return items.stream().anyMatch(PhpParamsTest::lacksJsonForm);
        }
        return value instanceof byte[] || (value instanceof Double number && !Double.isFinite(number));
    }

    private static void assertSame(String path, Object actual, Object expected) {
        if (actual instanceof Map<?, ?> map && expected instanceof Map<?, ?> wanted) {
            List<Object> keys = new ArrayList<>(map.keySet());
            // json_encode leaves out private and protected properties, whose names start with NUL.
            keys.removeIf(key -> ((String) key).startsWith("\0") && !wanted.containsKey(key));
            assertThat(keys).as(path).containsExactlyElementsOf(wanted.keySet());
            keys.forEach(key -> assertSame(path + "." + key, map.get(key), wanted.get(key)));
        } else if (actual instanceof List<?> list && expected instanceof List<?> wanted) {
            assertThat(list).as(path).hasSameSizeAs(wanted);
            for (int i = 0; i < list.size(); i++) {
                assertSame(path + "[" + i + "]", list.get(i), wanted.get(i));
            }
        } else if (actual instanceof Double number && expected instanceof Number wanted) {
            // json_encode writes the float 100 as 100.
            assertThat(number.doubleValue()).as(path).isEqualTo(wanted.doubleValue());
        } else {
            assertThat(actual).as(path).isEqualTo(expected);
        }
    }
}

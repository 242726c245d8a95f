package io.mysqlqueue.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Opens a file that the command line names, where - means standard input. */
final class Input {
    static final Path STANDARD = Path.of("-");

    interface Reading<T> {
        T from(InputStream input) throws IOException;
    }

    private Input() {}

    static <T> T read(Terminal terminal, Path file, Reading<T> reading) {
        if (!file.equals(STANDARD) && (!Files.isReadable(file) || Files.isDirectory(file))) {
            throw new Failure(
                    Failure.FAILED,
                    "'%s' is not a file that can be read. Check its path and permissions.".formatted(file));
        }
        try (InputStream input = file.equals(STANDARD) ? terminal.in() : Files.newInputStream(file)) {
            return reading.from(input);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

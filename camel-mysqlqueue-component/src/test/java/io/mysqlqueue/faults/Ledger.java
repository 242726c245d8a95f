package io.mysqlqueue.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What one process has seen, kept outside the database. Nothing is buffered, so an entry outlives a SIGKILL. */
final class Ledger {
    enum Event {
        /** The send returned. */
        ACKNOWLEDGED,
        /** The send threw an exception that says that nothing was stored. */
        REFUSED,
        /** The send threw CommitInDoubtException. */
        IN_DOUBT,
        /** A step ran outside any transaction. */
        RAN,
        /** A step of a queue with a rate began. The number is the time, and the step how long it ran, in microseconds. */
        STARTED,
        /** A step of a saga began. The number stands for the saga. */
        ENLISTED,
        /** The writer's clock stepped ahead at this time, which frees the start times that nodes had reserved. */
        CLOCK_AHEAD
    }

    record Entry(Event event, Load load, long number, int step) {}

    private final FileOutputStream file;

    Ledger(Path folder) throws IOException {
        file = new FileOutputStream(Files.createTempFile(folder, "ledger", null).toFile(), true);
    }

    void write(Event event, Load load, List<Long> numbers, int step) throws IOException {
        StringBuilder lines = new StringBuilder();
        numbers.forEach(number -> lines.append(event + " " + load + " " + number + " " + step + "\n"));
        file.write(lines.toString().getBytes(UTF_8));
    }

    static void readAll(Path folder, Consumer<Entry> reader) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path path : files.toList()) {
                String text = Files.readString(path);
                // A kill can cut the last line short.
                text.substring(0, text.lastIndexOf('\n') + 1)
                        .lines()
                        .map(line -> line.split(" ", 0))
                        .map(words -> new Entry(
                                Event.valueOf(words[0]),
                                Load.valueOf(words[1]),
                                Long.parseLong(words[2]),
                                Integer.parseInt(words[3])))
                        .forEach(reader);
            }
        }
    }
}

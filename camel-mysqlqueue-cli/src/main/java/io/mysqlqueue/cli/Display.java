package io.mysqlqueue.cli;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns values into text for a terminal. */
final class Display {
    // Controls move the cursor or start escape sequences; the marks reverse the text that follows.
    private static final Pattern STEERING = Pattern.compile("[\\p{Cc}\\u2028-\\u202E\\u2066-\\u2069]");
    private static final Pattern PACKAGE = Pattern.compile("^(?:[a-z]\\w*+\\.){2,20}(?=[A-Z])");

    private Display() {}

    /** Spells out, as JSON would, every character that a terminal would obey rather than show. */
    static String inert(String text) {
        return STEERING.matcher(text).replaceAll(found -> switch (found.group()) {
            case "\n" -> "\\\\n";
            case "\r" -> "\\\\r";
            case "\t" -> "\\\\t";
            default -> "\\\\u%04x".formatted((int) found.group().charAt(0));
        });
    }

    static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    static String count(long value, String noun) {
        return number(value) + " " + noun + (value == 1 ? "" : "s");
    }

    /** Writes a duration in its two largest units. */
    static String duration(Duration duration) {
        if (duration.toDays() > 0) {
            return duration.toDays() + "d" + duration.toHoursPart() + "h";
        }
        if (duration.toHours() > 0) {
            return duration.toHours() + "h" + duration.toMinutesPart() + "m";
        }
        return (duration.toMinutes() > 0 ? duration.toMinutes() + "m" : "") + duration.toSecondsPart() + "s";
    }

    static String time(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    /** Returns an error's first line, without the package of the exception that leads it. */
    static String headline(@Nullable String error) {
        return error == null
                ? ""
                : PACKAGE.matcher(error.lines().findFirst().orElse("")).replaceFirst("");
    }
}

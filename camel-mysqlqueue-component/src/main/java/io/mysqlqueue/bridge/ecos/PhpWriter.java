package io.mysqlqueue.bridge.ecos;

import static io.mysqlqueue.bridge.ecos.PhpParams.DEEPEST;
import static io.mysqlqueue.bridge.ecos.PhpParams.LARGEST;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.Temporal;
import java.util.Collection;
import java.util.Date;
import java.util.HexFormat;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes one value for PHP's {@code unserialize()}. */
final class PhpWriter {
    private static final Pattern INT_KEY = Pattern.compile("0|-?[1-9]\\d{0,18}");

    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    byte[] write(@Nullable Object value) {
        value(value, 0);
        return output.toByteArray();
    }

    private void value(@Nullable Object value, int depth) {
        if (value == null) {
            append("N;");
        } else if (value instanceof Boolean truth) {
            append(truth ? "b:1;" : "b:0;");
        } else if (value instanceof Integer
                || value instanceof Long
                || value instanceof Short
                || value instanceof Byte) {
            append("i:" + value + ";");
        } else if (value instanceof Double || value instanceof Float) {
            append("d:" + value.toString().replace("Infinity", "INF").replace("NaN", "NAN") + ";");
        } else if (value instanceof byte[] bytes) {
            escaped(bytes);
        } else if (value instanceof Map<?, ?> map) {
            open(map.size(), depth);
            map.forEach((key, entry) -> {
                key(String.valueOf(key));
                value(entry, depth + 1);
            });
            append("}");
        } else if (value instanceof Collection<?> items) {
            open(items.size(), depth);
            int index = 0;
            for (Object item : items) {
                append("i:" + index++ + ";");
                value(item, depth + 1);
            }
            append("}");
        } else {
            string(text(value));
        }
    }

    private void open(int count, int depth) {
        if (depth == DEEPEST) {
            throw unfit("it nests deeper than the limit of " + DEEPEST + " levels");
        }
        append("a:" + count + ":{");
    }

    private void key(String key) {
        if (INT_KEY.matcher(key).matches() && new BigInteger(key).bitLength() < Long.SIZE) {
            append("i:" + key + ";");
        } else {
            string(key);
        }
    }

    private void string(String text) {
        if (text.codePoints().anyMatch(point -> Character.getType(point) == Character.SURROGATE)) {
            throw unfit("a text has half a surrogate pair");
        }
        byte[] bytes = text.getBytes(UTF_8);
        if (text.codePoints().allMatch(Character::isBmpCodePoint)) {
            append("s:" + bytes.length + ":\"" + text + "\";");
        } else {
            escaped(bytes);
        }
    }

    /** Uses PHP's ASCII form of a string, since a utf8mb3 column refuses, cuts or blanks out emoji and raw bytes. */
    private void escaped(byte[] bytes) {
        append("S:" + bytes.length + ":\"");
        for (byte unit : bytes) {
            append(unit < ' ' || unit == '\\' ? "\\" + HexFormat.of().toHexDigits(unit) : Character.toString(unit));
        }
        append("\";");
    }

    private void append(String text) {
        output.writeBytes(text.getBytes(UTF_8));
        if (output.size() > LARGEST) {
            throw unfit("it is larger than the limit of 16 MiB");
        }
    }

    /** Spells what PHP has no type for. Exact numbers go as text, which is how ECOS reads them from its tables. */
    @SuppressWarnings("JavaUtilDate") // the sender's choice
    private static String text(Object value) {
        if (value instanceof Date date) {
            boolean local = value instanceof java.sql.Date || value instanceof java.sql.Time;
            return (local ? date : Instant.ofEpochMilli(date.getTime())).toString();
        }
        // A huge exponent would make the plain form huge.
        if (value instanceof BigDecimal number && Math.abs((long) number.scale()) <= 100) {
            return number.toPlainString();
        }
        if (value instanceof CharSequence
                || value instanceof Character
                || value instanceof Number
                || value instanceof UUID
                || value instanceof Temporal
                || value instanceof Duration) {
            return value.toString();
        }
        throw unfit("a %s has no form there".formatted(value.getClass().getTypeName()));
    }

    private static IllegalArgumentException unfit(String cause) {
        return new IllegalArgumentException("The value cannot be written for PHP: " + cause + ".");
    }
}

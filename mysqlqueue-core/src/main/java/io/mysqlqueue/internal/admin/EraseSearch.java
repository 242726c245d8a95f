package io.mysqlqueue.internal.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mysqlqueue.api.EraseFilter;
import io.mysqlqueue.api.EraseFilter.By;
import io.mysqlqueue.internal.codec.TypedJson;
import io.mysqlqueue.internal.jdbc.Batches;
import io.mysqlqueue.internal.jdbc.Sql;
import io.mysqlqueue.internal.transaction.Transactions;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the rows that a filter matches, with plain reads. */
final class EraseSearch {
    /** A statement reads this many rows of a large table, so that it is short however large the bodies are. */
    private static final int STRETCH = 500;

    /** A shorter text would be found in other data by chance. */
    private static final int SHORTEST_IN_BASE64 = 8;

    private static final List<String> MAY_HOLD_BASE64 = List.of("params", "headers", "body");

    private record Condition(String text, List<Object> arguments) {}

    private final Transactions transactions;
    private final EraseFilter filter;
    private final List<String> spellings;
    private final List<String> inBase64;
    private final List<Long> origins;

    EraseSearch(Transactions transactions, EraseFilter filter) {
        this.transactions = transactions;
        this.filter = filter;
        spellings = filter.values(By.TEXT).stream()
                .flatMap(EraseSearch::spellings)
                .distinct()
                .toList();
        inBase64 =
                filter.values(By.TEXT).stream().flatMap(EraseSearch::inBase64).toList();
        origins = transactions.read(this::keyedOrigins);
    }

    /** Gives the primary keys of a place's matching rows to a visitor, some at a time. */
    void walk(DataPlace place, Consumer<List<List<String>>> visitor) {
        if (conditionFor(place).arguments().isEmpty()) {
            return;
        }
        if (!place.hasId()) {
            Batches.of(transactions.<List<List<String>>>read(sql -> find(sql, place, "TRUE")))
                    .forEach(visitor);
            return;
        }
        String id = place.key().get(0);
        // Without an end, busy senders could keep the search going for ever.
        long last = transactions
                .read(sql -> sql.queryLongs("SELECT MAX(%s) FROM %s".formatted(id, place.table())))
                .get(0);
        for (long after = 0; after < last; ) {
            String next = "SELECT %1$s FROM %2$s WHERE %1$s > %3$s ORDER BY %1$s LIMIT 1 OFFSET %4$s"
                    .formatted(id, place.table(), after, STRETCH - 1);
            long end = transactions.read(sql -> sql.queryLongs(next)).stream()
                    .findFirst()
                    .orElse(last);
            String range = "%1$s > %2$s AND %1$s <= %3$s".formatted(id, after, end);
            List<List<String>> found = transactions.read(sql -> find(sql, place, range));
            if (!found.isEmpty()) {
                visitor.accept(found);
            }
            after = end;
        }
    }

    /** Returns the primary keys of the matching rows in a part of a table. */
    List<List<String>> find(Sql sql, DataPlace place, String range) {
        Condition condition = conditionFor(place);
        return keys(
                sql,
                place,
                range + " AND (" + condition.text() + ")",
                condition.arguments().toArray());
    }

    static List<List<String>> keys(Sql sql, DataPlace place, String condition, Object... arguments) {
        List<String> key = place.key();
        return sql.query(
                "SELECT %s FROM %s WHERE %s".formatted(String.join(", ", key), place.table(), condition),
                (row, n) -> key.size() == 1 ? List.of(row.getString(1)) : List.of(row.getString(1), row.getString(2)),
                arguments);
    }

    private Condition conditionFor(DataPlace place) {
        StringJoiner any = new StringJoiner(" OR ");
        List<Object> arguments = new ArrayList<>();
        for (String column : place.columns()) {
            for (String value : exactValues(column)) {
                any.add(column + " = ?");
                arguments.add(value);
            }
            for (String text : spellings) {
                any.add("(%s AND %s)".formatted(mentions(column, text), standsAlone(column)));
                arguments.addAll(List.of(text, asWord(text)));
                if (column.equals("params") && !isAscii(text)) {
                    any.add("INSTR(params, CAST(? AS BINARY)) > 0");
                    arguments.add(text);
                }
            }
            if (MAY_HOLD_BASE64.contains(column)) {
                for (String text : inBase64) {
                    any.add("INSTR(CAST(%s AS BINARY), CAST(? AS BINARY)) > 0".formatted(column));
                    arguments.add(text);
                }
            }
        }
        if (place == DataPlace.TASK) {
            any.add("origin_id IN (%s)".formatted(Sql.idList(origins)));
            for (String key : filter.values(By.KEY)) {
                any.add("(SELECT signal_key = ? FROM mysqlqueue_wait WHERE task_id = queue_id)");
                arguments.add(key);
            }
        }
        return new Condition(any.toString(), arguments);
    }

    private List<String> exactValues(String column) {
        return switch (column) {
            case "correlation_id" -> filter.values(By.CORRELATION_ID);
            case "group_key" -> filter.values(By.GROUP);
            case "dedup_key", "batch_key", "signal_key" -> filter.values(By.KEY);
            default -> List.of();
        };
    }

    /**
     * MySQL converts a body that is no UTF-8 to NULL. Any bytes are Latin-1, which finds ASCII in either case, and other
     * text in such a body is found as it is written. See EraseTest.
     */
    private static String mentions(String column, String text) {
        return "INSTR(CAST(LOWER(CONVERT(%s USING %s)) AS BINARY), CAST(LOWER(CONVERT(? USING utf8mb4)) AS BINARY)) > 0"
                .formatted(column, column.equals("params") && isAscii(text) ? "latin1" : "utf8mb4");
    }

    /** In bytes, a length or a tag beside the text may look like a letter. */
    private static String standsAlone(String column) {
        String matches = "COALESCE(CONVERT(%s USING utf8mb4) COLLATE utf8mb4_bin REGEXP ?, TRUE)".formatted(column);
        return column.equals("params") ? "(body_type = 'bytes' OR " + matches + ")" : matches;
    }

    /** Returns a pattern by which ann does not match joann. An escape of JSON or of a URL is no part of a word. */
    private static String asWord(String text) {
        String literal = Pattern.quote(text);
        String start = "(?:(?<![a-z0-9]%1$s)|(?<=\\\\[nrt]%1$s)|(?<=%%[0-9a-f]{2}%1$s)|(?<=\\\\u[0-9a-f]{4}%1$s))";
        return "(?i)" + literal
                + (text.matches("(?s)\\p{Alnum}.*") ? start.formatted(literal) : "")
                + (text.matches("(?s).*\\p{Alnum}") ? "(?![a-z0-9])" : "");
    }

    /** Returns the three ways in which Base64 writes a text, each without the letters that depend on its neighbours. */
    private static Stream<String> inBase64(String text) {
        int bytes = text.getBytes(UTF_8).length;
        return IntStream.range(0, bytes < SHORTEST_IN_BASE64 ? 0 : 3)
                .mapToObj(before -> Base64.getEncoder()
                        .encodeToString((" ".repeat(before) + text).getBytes(UTF_8))
                        .substring((before * 8 + 5) / 6, (before + bytes) * 8 / 6));
    }

    /** A dead letter has no dedup key. Only the history and the key's own row still tell which task it was. */
    private List<Long> keyedOrigins(Sql sql) {
        return filter.values(By.KEY).stream()
                .flatMap(key -> sql.queryLongs("""
                        SELECT COALESCE(origin_id, queue_id) FROM mysqlqueue_history WHERE dedup_key = ? AND event = 'dead_lettered'
                        UNION SELECT task_id FROM mysqlqueue_dedup WHERE dedup_key = ?""", key, key).stream())
                .toList();
    }

    /** Returns a text as it is, and as it stands in a URL and in JSON. PHP escapes slashes, and many escape all but ASCII. */
    private static Stream<String> spellings(String text) {
        String quoted = TypedJson.write(text);
        String json = quoted.substring(1, quoted.length() - 1);
        String ascii = json.chars()
                .mapToObj(c -> c < 128 ? Character.toString(c) : "\\u%04x".formatted(c))
                .collect(Collectors.joining());
        String url = URLEncoder.encode(text, UTF_8);
        return Stream.of(text, json, ascii, ascii.replace("/", "\\/"), url, url.replace("+", "%20"));
    }

    private static boolean isAscii(String text) {
        return text.chars().allMatch(c -> c < 128);
    }
}

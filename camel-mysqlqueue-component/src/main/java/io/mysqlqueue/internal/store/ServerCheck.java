package io.mysqlqueue.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mysqlqueue.api.DatabaseException;
import io.mysqlqueue.api.MySqlQueueException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Refuses, at start, a server or connection on which the queue would stall or damage text. */
public final class ServerCheck {
    private static final Pattern VERSION = Pattern.compile("(?:5\\.5\\.5-)?(\\d+)\\.(\\d+)\\.(\\d+)");
    private static final String SAMPLE = "é订🚚";

    private ServerCheck() {}

    public static void run(Sql sql) {
        checkVersion(sql.queryStrings("SELECT VERSION()").get(0));
        String binlog = sql.queryStrings("SELECT IF(@@log_bin AND @@sql_log_bin, @@binlog_format, 'OFF')")
                .get(0);
        if (binlog.equalsIgnoreCase("STATEMENT")) {
            throw new MySqlQueueException("The server has binlog_format=STATEMENT, under which InnoDB refuses writes"
                    + " at READ COMMITTED. Set binlog_format to ROW or MIXED.");
        }
        List<String> echo = sql.query(
                        "SELECT HEX(CONVERT(? USING utf8mb4)), CONVERT(? USING utf8mb4)",
                        (row, n) -> List.of(row.getString(1), row.getString(2)),
                        SAMPLE,
                        SAMPLE)
                .get(0);
        if (!echo.equals(List.of(HexFormat.of().withUpperCase().formatHex(SAMPLE.getBytes(UTF_8)), SAMPLE))) {
            throw new MySqlQueueException("The connection's character set cannot carry all of Unicode, so names and"
                    + " headers would be damaged. Set characterEncoding=UTF-8 in the JDBC URL.");
        }
    }

    /** Some proxies report a recent version but cannot run the claim. */
    public static void checkSkipLocked(Sql sql) {
        try {
            sql.queryLongs("SELECT queue_id FROM mysqlqueue_task WHERE queue_id = 0 FOR UPDATE SKIP LOCKED");
        } catch (DatabaseException refused) {
            if (refused.isRetryable()) {
                throw refused;
            }
            throw new MySqlQueueException(
                    ("The server refused SELECT ... FOR UPDATE SKIP LOCKED on the task table (%s). Check the user's"
                                    + " grants, and that any proxy passes SKIP LOCKED on.")
                            .formatted(refused.getCause().getMessage()),
                    refused);
        }
    }

    static void checkVersion(String version) {
        Matcher parts = VERSION.matcher(version);
        int[] oldest = version.contains("MariaDB") ? new int[] {10, 6, 0} : new int[] {8, 0, 17};
        if (!parts.lookingAt()
                || Arrays.compare(
                                IntStream.rangeClosed(1, 3)
                                        .map(group -> Integer.parseInt(parts.group(group)))
                                        .toArray(),
                                oldest)
                        < 0) {
            throw new MySqlQueueException(
                    "The server's version is %s. Upgrade to MySQL 8.0.17 or MariaDB 10.6, or later."
                            .formatted(version));
        }
    }
}

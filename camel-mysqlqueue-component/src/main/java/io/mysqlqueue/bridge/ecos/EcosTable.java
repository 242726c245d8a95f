package io.mysqlqueue.bridge.ecos;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.bridge.internal.Parameters;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import javax.sql.DataSource;
import org.apache.camel.support.service.ServiceSupport;

/**
 * Every statement on a shop's queue table. Each stands alone, since the table may be MyISAM, and uses only the columns
 * that all of its variants have.
 *
 * <p>A row is taken by fencing it: its worker becomes {@code mqfence_TOKEN.class.method}, a class that PHP cannot load.
 * Neither status nor runkey would hold, because PHP overwrites both, and its claim can succeed on a paused row.
 */
final class EcosTable extends ServiceSupport {
    private static final String FENCE = "mqfence_";
    private static final int FENCE_LENGTH = FENCE.length() + 32 + 1;

    static final int LONGEST_WORKER = 200;
    static final int LONGEST_FENCEABLE_WORKER = LONGEST_WORKER - FENCE_LENGTH;

    /** Starts the task_name of a row that was handed to PHP. No bridge takes it back, so two cannot loop it. */
    static final String HANDED_OVER = "mysqlqueue:";

    /** The rows that may be fenced. */
    enum Eligible {
        UNTOUCHED("status = 'hibernate' AND runkey IS NULL AND worker_active IS NULL"),
        /** What PHP's own claim would take: also rows between two steps, and those whose run has timed out. */
        BEGUN_TOO("status = 'hibernate' OR (status = 'running' AND worker_active < UNIX_TIMESTAMP() - 300)");

        private final String condition;

        Eligible(String state) {
            condition = "(%s) AND COALESCE(task_name, '') NOT LIKE '%s%%'".formatted(state, HANDED_OVER);
        }
    }

    /** Names a row. Ids are reused, but no two rows are ever fenced with the same token. */
    record RowKey(long id, String worker) {
        boolean isFenced() {
            return worker.matches(FENCE + "\\p{XDigit}{32}\\..+\\..+");
        }

        String receipt() {
            return "ecos:" + id + ":" + worker.substring(FENCE.length(), FENCE_LENGTH - 1);
        }
    }

    private final Statements sql;
    private final String name;
    private long paramsCapacity;

    EcosTable(Parameters parameters) {
        sql = new Statements(parameters.context(), parameters.bean("dataSource", DataSource.class));
        name = parameters.matching("tablePrefix", "\\w{0,54}", "letters, digits and underscores, such as sdb_")
                + "base_queue";
    }

    @Override
    protected void doStart() {
        sql.start();
        // The driver sends bytes as hex, which takes twice the room.
        List<Map<String, Object>> columns = sql.query("""
                SELECT LEAST(character_octet_length, @@max_allowed_packet DIV 2 - 4096) AS capacity,
                       character_set_name AS charset
                  FROM information_schema.columns
                 WHERE table_schema = DATABASE() AND table_name = ? AND column_name = 'params'""", name);
        if (columns.isEmpty()) {
            throw new IllegalArgumentException(("There is no ECOS table %s. Set tablePrefix to the shop's DB_PREFIX,"
                            + " and check that the dataSource's URL names the shop's database.")
                    .formatted(name));
        }
        if (columns.get(0).get("charset") instanceof String charset && !charset.startsWith("utf8")) {
            throw new IllegalArgumentException(("%s.params is %s, so its bytes are not those that PHP serialized."
                            + " Convert the table to utf8, as ECOS creates it.")
                    .formatted(name, charset));
        }
        paramsCapacity = number(columns.get(0), "capacity");
    }

    @Override
    protected void doStop() {
        sql.stop();
    }

    /** Returns how many bytes of params a row can take. A server that is not strict would silently cut more. */
    long paramsCapacity() {
        return paramsCapacity;
    }

    /** Returns a worker's oldest rows that may be fenced, or have been, whatever their status is now. */
    List<RowKey> oldest(String worker, Eligible eligible, int limit) {
        String select = """
                SELECT queue_id, worker FROM %s
                 WHERE (worker = ? AND %s) OR (worker LIKE '%s%%' AND SUBSTRING(worker, %d) = ?)
                 ORDER BY queue_id LIMIT ?""".formatted(name, eligible.condition, FENCE, FENCE_LENGTH + 1);
        return sql.query(select, worker, worker, limit).stream()
                .map(row -> new RowKey(number(row, "queue_id"), text(row, "worker")))
                .toList();
    }

    /** Returns the row's new key, unless PHP or another bridge got there first. */
    Optional<RowKey> fence(long id, String worker, Eligible eligible) {
        RowKey fenced = new RowKey(id, FENCE + UUID.randomUUID().toString().replace("-", "") + "." + worker);
        String update = "UPDATE %s SET status = 'paused', worker = ? WHERE queue_id = ? AND worker = ? AND %s"
                .formatted(name, eligible.condition);
        return sql.update(update, fenced.worker(), id, worker) == 1 ? Optional.of(fenced) : Optional.empty();
    }

    /** Reads a fenced row, unless another bridge has moved it. */
    Optional<EcosRow> read(RowKey fenced) {
        String select = """
                SELECT queue_title, start_time, cursor_id, CAST(params AS BINARY) AS bytes
                  FROM %s WHERE queue_id = ? AND worker = ?""".formatted(name);
        return sql.query(select, fenced.id(), fenced.worker()).stream()
                .findFirst()
                .map(row -> new EcosRow(
                        text(row, "queue_title"),
                        Instant.ofEpochSecond(number(row, "start_time")),
                        text(row, "cursor_id"),
                        (byte[]) requireNonNull(row.get("bytes"), "params is larger than max_allowed_packet")));
    }

    void delete(RowKey fenced) {
        sql.update("DELETE FROM %s WHERE queue_id = ? AND worker = ?".formatted(name), fenced.id(), fenced.worker());
    }

    void insert(String worker, String taskName, EcosRow row) {
        String insert = """
                INSERT INTO %s (worker, task_name, queue_title, start_time, cursor_id, params, status)
                VALUES (?, ?, ?, ?, ?, ?, 'hibernate')""".formatted(name);
        sql.update(insert, worker, taskName, row.title(), row.startTime().getEpochSecond(), row.cursor(), row.params());
    }

    boolean contains(String worker, String taskName) {
        String select = "SELECT queue_id FROM %s WHERE worker = ? AND task_name = ? LIMIT 1".formatted(name);
        return !sql.query(select, worker, taskName).isEmpty();
    }

    @Override
    public String toString() {
        return name;
    }

    private static long number(Map<String, Object> row, String column) {
        return ((Number) requireNonNull(row.get(column))).longValue();
    }

    private static String text(Map<String, Object> row, String column) {
        return requireNonNull(row.get(column)).toString();
    }
}

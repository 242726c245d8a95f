package io.mysqlqueue.internal.jdbc;

import io.mysqlqueue.api.DatabaseException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;

/**
 * One unit of work on one connection. Statements name their tables with the default prefix, which is swapped for the
 * configured one here, so each can be pasted into a client as it stands.
 */
public final class Sql {
    public static final String DEFAULT_PREFIX = "mysqlqueue_";
    /** The room that a packet keeps for a statement's own text. */
    public static final int PACKET_MARGIN = 32 * 1024;

    private static final int SMALLEST_PIECE = 4 << 20;

    /** The expression for the database's time, in epoch microseconds. */
    public static final String NOW = "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', UTC_TIMESTAMP(6))";

    /** The first DATETIME, in epoch microseconds. */
    public static final long EARLIEST = Instant.parse("1000-01-01T00:00:00Z").getEpochSecond() * 1_000_000;

    private static final DateTimeFormatter DATETIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private final Connection connection;
    private final String prefix;
    private final ServerLimits limits;
    private final @Nullable Map<Class<?>, Object> callerState;
    private final String lockPrefix;
    private final List<Runnable> afterCommit = new ArrayList<>();

    /**
     * Makes a unit of work.
     *
     * @param callerState what the units of work in a caller's transaction share; null if this has its own
     * @param lockPrefix what goes before each statement that may lock a row that is already there
     */
    public Sql(
            Connection connection,
            String prefix,
            ServerLimits limits,
            @Nullable Map<Class<?>, Object> callerState,
            String lockPrefix) {
        this.connection = connection;
        this.prefix = prefix;
        this.limits = limits;
        this.callerState = callerState;
        this.lockPrefix = lockPrefix;
    }

    /** Returns a way to run statements that name no table. */
    public static Sql plain(Connection connection) {
        return new Sql(connection, DEFAULT_PREFIX, ServerLimits.UNKNOWN, null, "");
    }

    /** Returns whether this runs in the caller's transaction, which may stay open for any length of time. */
    public boolean isJoined() {
        return callerState != null;
    }

    /** Runs an action once the work has committed. In a caller's transaction it must not use the database. */
    public void afterCommit(Runnable action) {
        afterCommit.add(action);
    }

    /** Returns an object that lasts as long as the caller's transaction. Own work gets a new one. */
    public <T> T keptByCaller(Class<T> type, Supplier<T> first) {
        return callerState == null ? first.get() : type.cast(callerState.computeIfAbsent(type, any -> first.get()));
    }

    public ServerLimits limits() {
        return limits;
    }

    /**
     * Undoes all of the work if part of it fails, even if the surrounding transaction goes on to commit. The savepoint
     * is SQL text, because JDBC forbids its own call under JTA.
     */
    public <T> T atomically(Supplier<T> work) {
        setSavepoint("queue_work");
        try {
            return work.get();
        } catch (RuntimeException failure) {
            try {
                execute("ROLLBACK TO SAVEPOINT queue_work");
            } catch (DatabaseException alreadyRolledBack) {
                failure.addSuppressed(alreadyRolledBack);
            }
            throw failure;
        }
    }

    /** Sets a savepoint that may be rolled back to. */
    public void setSavepoint(String name) {
        if (limits.galera()) {
            // If a connection has not written a row before the savepoint, what it rolls back still reaches the other
            // servers, which then differ from this one for good. See GaleraRun. Any row will do, and no scan passes the
            // deleted ones of this table.
            String key = UUID.randomUUID().toString();
            update("INSERT INTO mysqlqueue_rate (worker, rate, free_from, written_at) VALUES (?, '', 0, 0)", key);
            update("DELETE FROM mysqlqueue_rate WHERE worker = ?", key);
        }
        execute("SAVEPOINT " + name);
    }

    public void committed() {
        afterCommit.forEach(Runnable::run);
    }

    public void execute(String statement) {
        try (Statement plain = connection.createStatement()) {
            plain.setEscapeProcessing(false);
            plain.execute(prefixed(statement));
        } catch (SQLException e) {
            throw SqlErrors.translate(e);
        }
    }

    public int update(String statement, @Nullable Object... arguments) {
        try (PreparedStatement prepared = connection.prepareStatement(locking(statement))) {
            return bind(prepared, arguments).executeUpdate();
        } catch (SQLException e) {
            throw SqlErrors.translate(e);
        }
    }

    /** Runs a statement that takes some bytes and a row's key, as often as it takes to send them all within the packet limit. */
    public void appendInPieces(String statement, byte[] bytes, Object key) {
        // Each append rewrites the value, so few pieces keep the cost in proportion to the size.
        long largest = (limits.maxPacket() - PACKET_MARGIN) / 2;
        int piece = (int) Math.min(largest, Math.max(SMALLEST_PIECE, bytes.length / 4 + 1));
        for (long from = 0; from < bytes.length; from += piece) {
            update(statement, Arrays.copyOfRange(bytes, (int) from, (int) Math.min(bytes.length, from + piece)), key);
        }
    }

    /** Returns the id of the first row inserted. */
    public long insert(String statement, @Nullable Object... arguments) {
        try (PreparedStatement prepared =
                connection.prepareStatement(prefixed(statement), Statement.RETURN_GENERATED_KEYS)) {
            bind(prepared, arguments).executeUpdate();
            try (ResultSet keys = prepared.getGeneratedKeys()) {
                keys.next();
                return keys.getLong(1);
            }
        } catch (SQLException e) {
            throw SqlErrors.translate(e);
        }
    }

    public <T> List<T> query(String statement, RowMapper<T> mapper, @Nullable Object... arguments) {
        String text = isJoined() && statement.contains("FOR UPDATE") ? locking(statement) : prefixed(statement);
        // Connector/J parses a prepared statement character by character, which for a long one takes longer than the
        // server does.
        try (Statement query =
                        arguments.length == 0 ? connection.createStatement() : connection.prepareStatement(text);
                ResultSet rows = query instanceof PreparedStatement prepared
                        ? bind(prepared, arguments).executeQuery()
                        : query.executeQuery(text)) {
            List<T> result = new ArrayList<>();
            while (rows.next()) {
                result.add(mapper.mapRow(rows, result.size()));
            }
            return result;
        } catch (SQLException e) {
            throw SqlErrors.translate(e);
        }
    }

    public List<Long> queryLongs(String statement, @Nullable Object... arguments) {
        return query(statement, (row, n) -> row.getLong(1), arguments);
    }

    public List<String> queryStrings(String statement, @Nullable Object... arguments) {
        return query(statement, (row, n) -> row.getString(1), arguments);
    }

    /** Gives the tables in some text their configured names. */
    public String prefixed(String statement) {
        return prefix.equals(DEFAULT_PREFIX) ? statement : statement.replace(DEFAULT_PREFIX, prefix);
    }

    private String locking(String statement) {
        return lockPrefix.isEmpty() ? prefixed(statement) : lockPrefix + prefixed(statement);
    }

    /**
     * Lists ids for an IN clause. MySQL and MariaDB read a lone id as a constant while planning, and then keep its row
     * locked even if the rest of the WHERE rejects it. The leading NULL makes it a range. An id that no row has would do that
     * too, but at REPEATABLE READ it would lock the gap where it belongs. See WorkaroundsTest.
     */
    public static String idList(Collection<Long> ids) {
        StringBuilder list = new StringBuilder("NULL");
        ids.forEach(id -> list.append(',').append(id.longValue()));
        return list.toString();
    }

    public static String repeat(String part, String separator, int times) {
        return String.join(separator, Collections.nCopies(times, part));
    }

    /** Flattens arguments: a collection stands for its items. */
    public static @Nullable Object[] flat(@Nullable Object... arguments) {
        List<@Nullable Object> flat = new ArrayList<>();
        for (Object argument : arguments) {
            if (argument instanceof Collection<?> items) {
                flat.addAll(items);
            } else {
                flat.add(argument);
            }
        }
        return flat.toArray();
    }

    /** Writes epoch microseconds as text, which no driver shifts to a zone or rounds to the second. */
    public static String datetime(long micros) {
        return DATETIME.format(instant(micros));
    }

    public static Instant instant(long micros) {
        return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    }

    public static @Nullable Instant instantOrNull(@Nullable Long micros) {
        return micros == null ? null : instant(micros);
    }

    public static long micros(Instant time) {
        return micros(Duration.between(Instant.EPOCH, time));
    }

    public static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }

    public static @Nullable Long nullableLong(ResultSet row, int column) throws SQLException {
        long value = row.getLong(column);
        return row.wasNull() ? null : value;
    }

    private static PreparedStatement bind(PreparedStatement prepared, @Nullable Object... arguments)
            throws SQLException {
        for (int i = 0; i < arguments.length; i++) {
            prepared.setObject(i + 1, arguments[i]);
        }
        return prepared;
    }
}

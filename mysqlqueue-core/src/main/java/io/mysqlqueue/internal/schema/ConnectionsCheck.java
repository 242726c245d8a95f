package io.mysqlqueue.internal.schema;

import io.mysqlqueue.api.MySqlQueueException;
import io.mysqlqueue.internal.jdbc.Sql;
import io.mysqlqueue.internal.transaction.Transactions;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tries out what claims rely on: that all of the pool's statements reach one server, and that its locks work. A proxy,
 * or a server that only speaks MySQL's protocol, may break that whatever version it reports. Nothing is committed.
 */
public final class ConnectionsCheck {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionsCheck.class);

    // It names a table, so that a proxy routes it as it would any other read.
    private static final String LOOK = """
            SELECT COUNT(*), CONCAT(@@hostname, ':', @@port, ' with server_id ', @@server_id), @@lock_wait_timeout
              FROM mysqlqueue_lease WHERE name = ?""";

    private static final String LOCK = "SELECT id FROM mysqlqueue_topology WHERE id = 1 FOR UPDATE SKIP LOCKED";
    private static final String ONE_WRITER = " Tasks could then run twice. Have the proxy or the URL send all of this"
            + " pool's statements to one writer.";

    private static final int MOST_COMPARED = 10;

    private record Answer(boolean seesRow, String server, long lockWait) {}

    private ConnectionsCheck() {}

    /** Throws if something is missing. A pool with no connection to spare is checked as far as it allows. */
    public static void run(Transactions transactions) {
        CompletableFuture<Boolean> check = transactions.unlessStarved(
                System.nanoTime(),
                connected -> transactions.own(first -> {
                    connected.run();
                    ServerCheck.checkSkipLocked(first);
                    String server = checkOne(first);
                    if (!transactions.readIfSpare(second -> checkReader(server, second))
                            || !checkLocks(transactions, first)) {
                        LOG.info("The pool had no second connection free, so its locks have not been tried out");
                    }
                    if (transactions.profile().isGalera()) {
                        checkMore(transactions, server, MOST_COMPARED - 1);
                    }
                    transactions.tryOutProbe(first);
                    first.execute("ROLLBACK");
                    return true;
                }));
        // A start inside a transaction may have had to go on before the check got its connection.
        CompletableFuture<Boolean> unused = check.exceptionally(failure -> {
            LOG.error("The node has started, but the check of its connections has failed since", failure);
            return false;
        });
    }

    /** Returns the server that takes the writes, which is the only one that can show a row before its commit. */
    private static String checkOne(Sql sql) {
        String name = "check " + UUID.randomUUID();
        sql.update(
                "INSERT INTO mysqlqueue_lease (name, holder, term_micros, expires_at) VALUES (?, '', 0, UTC_TIMESTAMP(6))",
                name);
        Answer answer = look(sql, name);
        if (!answer.seesRow()
                || sql.queryLongs("SELECT 1 FROM mysqlqueue_lease WHERE name = ? FOR UPDATE SKIP LOCKED", name)
                        .isEmpty()) {
            throw new MySqlQueueException(
                    "A transaction's reads do not see its own writes, so they go to a replica." + ONE_WRITER);
        }
        if (answer.lockWait() != 1) {
            throw new MySqlQueueException("SET SESSION lock_wait_timeout has no effect, so the queue could not step"
                    + " back from a backup or an ALTER. Have the proxy pass session settings on, or connect to the"
                    + " server itself.");
        }
        return answer.server();
    }

    private static void checkReader(String writer, Sql second) {
        String reader = look(second, "").server();
        if (!reader.equals(writer)) {
            throw new MySqlQueueException("One of the pool's connections writes to %s, and another reads from %s.%s"
                    .formatted(writer, reader, ONE_WRITER));
        }
    }

    /** Every server of Galera takes writes, so only a connection's own answer shows where it leads. They are all held at once. */
    private static void checkMore(Transactions transactions, String writer, int left) {
        if (left > 0) {
            boolean unused = transactions.readIfSpare(next -> {
                checkReader(writer, next);
                checkMore(transactions, writer, left - 1);
            });
        }
    }

    /** Returns false if the pool had no second connection to spare. */
    private static boolean checkLocks(Transactions transactions, Sql first) {
        // If the first is refused the row, someone else has it, which shows as well that locks work.
        if (!getsLock(first)) {
            return true;
        }
        AtomicBoolean shared = new AtomicBoolean();
        boolean tried = transactions.runIfSpare(second -> shared.set(getsLock(second)));
        // The server may have rolled the first back meanwhile, as Galera does for another server's write.
        // Its next statement then fails, and the whole check is repeated.
        if (shared.get() && getsLock(first)) {
            throw new MySqlQueueException("SELECT ... FOR UPDATE SKIP LOCKED gave one row to two connections, so it"
                    + " takes no lock here, and two nodes could claim one task. Use MySQL or MariaDB, with InnoDB.");
        }
        return tried;
    }

    private static boolean getsLock(Sql sql) {
        return !sql.queryLongs(LOCK).isEmpty();
    }

    private static Answer look(Sql sql, String name) {
        return sql.query(LOOK, (row, n) -> new Answer(row.getLong(1) > 0, row.getString(2), row.getLong(3)), name)
                .get(0);
    }
}

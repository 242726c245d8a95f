package io.mysqlqueue.internal.store;

import java.time.Duration;

/**
 * Has the server roll back a transaction whose node has gone silent. A machine that freezes or loses power closes no
 * socket, so its locks would otherwise last until a TCP keep-alive, which takes hours.
 */
final class SilenceLimit {
    private static final int UNKNOWN = 0;

    private final long seconds;
    private volatile long poolSeconds = UNKNOWN;

    SilenceLimit(Duration limit) {
        seconds = limit.toSeconds() + 1;
    }

    void impose(Sql sql) {
        if (poolSeconds == UNKNOWN) {
            poolSeconds = sql.queryLongs("SELECT @@wait_timeout").get(0);
        }
        sql.execute("SET SESSION wait_timeout = " + Math.min(seconds, poolSeconds));
    }

    void lift(Sql sql) {
        if (poolSeconds != UNKNOWN) {
            sql.execute("SET SESSION wait_timeout = " + poolSeconds);
        }
    }
}

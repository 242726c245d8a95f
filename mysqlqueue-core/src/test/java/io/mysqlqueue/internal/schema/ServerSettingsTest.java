package io.mysqlqueue.internal.schema;

import static io.mysqlqueue.api.QueueArguments.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mysqlqueue.ClientTestSupport;
import io.mysqlqueue.api.DatabaseException;
import io.mysqlqueue.api.MessageTooLargeException;
import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(ClientTestSupport.NATIVE)
class ServerSettingsTest extends ClientTestSupport {
    private static DatabaseServer server;

    @BeforeAll
    static void startServer() {
        server = DatabaseServer.dedicated(
                "--max-allowed-packet=4M", "--log-bin=binlog", "--server-id=1", "--binlog-format=ROW");
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Override
    protected TestDatabase newDatabase() {
        return new TestDatabase(server);
    }

    @Test
    void statementLoggingIsRefusedAtStart() {
        DataSource statements =
                database.newPool(config -> config.setConnectionInitSql("SET binlog_format = STATEMENT"));

        assertThatThrownBy(() -> node(statements)).hasStackTraceContaining("binlog_format=STATEMENT");
    }

    @Test
    void onlyABodyThatCannotFitAPacketFails() {
        byte[] zeros = new byte[3 << 20];
        zeros[zeros.length - 1] = 7;
        List<byte[]> batch = Collections.nCopies(100, new byte[100_000]);

        assertThatThrownBy(() -> send("q", new byte[5 << 20]))
                .isInstanceOf(MessageTooLargeException.class)
                .hasMessageContaining("max_allowed_packet is 4194304");
        declare("dead");
        declare("q", NONE.withDeadLetterQueue("dead"));
        send("q", zeros);
        take("q").reject();
        sendAll("q", batch);

        assertThat(drain("dead")).containsExactly(zeros);
        assertThat(drain("q")).containsExactlyElementsOf(batch);
    }

    @Test
    void aBatchThatNeedsSeveralPacketsIsStillAtomic() {
        List<String> batch = new ArrayList<>(Collections.nCopies(99, "x".repeat(100_000)));
        batch.add("last");
        alterTaskTable("ADD CONSTRAINT not_last CHECK (params <> 'last')");

        assertThatThrownBy(() -> sendAll("q", batch)).isInstanceOf(DatabaseException.class);

        assertThat(count("q")).isZero();
    }
}

package io.mysqlqueue.bridge.ecos;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mysqlqueue.bridge.internal.Parameters;
import io.mysqlqueue.camel.MySqlQueueConstants;
import java.time.Instant;
import java.util.UUID;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.support.service.ServiceSupport;

/** Writes a task as a row of an ECOS table. A task that the table would damage is rejected instead. */
final class ToEcos extends ServiceSupport implements Processor {
    private static final int TITLE_LENGTH = 50;
    private static final int CURSOR_LENGTH = 255;
    private static final long LATEST_START = 0xFFFF_FFFFL;

    private final EcosTable table;
    private final String worker;

    ToEcos(Parameters parameters) {
        table = new EcosTable(parameters);
        String source = parameters.optional("worker") != null ? "worker" : "queue";
        parameters.matching(
                source,
                "\\w+\\.\\w+",
                source.equals("worker")
                        ? "class.method, such as b2c_queue.send_mail"
                        : "PHP's class.method, unless worker names that");
        // A server that is not strict would cut a longer name.
        worker = parameters.matching(
                source, ".{1," + EcosTable.LONGEST_WORKER + "}", "at most " + EcosTable.LONGEST_WORKER + " characters");
    }

    @Override
    protected void doStart() {
        table.start();
    }

    @Override
    protected void doStop() {
        table.stop();
    }

    @Override
    public void process(Exchange exchange) {
        Message task = exchange.getMessage();
        EcosRow row;
        try {
            row = new EcosRow(title(task), startTime(task), cursor(task), params(task));
        } catch (IllegalArgumentException unfit) {
            task.setHeader(MySqlQueueConstants.ERROR, unfit.getMessage());
            return;
        }
        // The table has no room for receipts, so the row is its own, for as long as PHP has not finished it.
        String receipt = receipt(task, row);
        if (!task.getHeader(MySqlQueueConstants.REDELIVERED, boolean.class) || !table.contains(worker, receipt)) {
            table.insert(worker, receipt, row);
        }
        task.setHeader(MySqlQueueConstants.REMAINING, false);
    }

    private String title(Message task) {
        String title = task.getHeader(MySqlQueueConstants.TITLE, String.class);
        String fit = withinUtf8mb3(title.isEmpty() ? worker : title);
        return fit.substring(0, Math.min(fit.length(), TITLE_LENGTH));
    }

    private static Instant startTime(Message task) {
        return Instant.ofEpochSecond(Math.max(0, Math.min(task.getMessageTimestamp() / 1000, LATEST_START)));
    }

    private String cursor(Message task) {
        String cursor = task.getHeader(MySqlQueueConstants.CURSOR, String.class);
        if (cursor.length() > CURSOR_LENGTH || !cursor.equals(withinUtf8mb3(cursor))) {
            throw new IllegalArgumentException(
                    "%s.cursor_id holds at most %d characters, and no emoji. Finish this task in Java."
                            .formatted(table, CURSOR_LENGTH));
        }
        return cursor;
    }

    private byte[] params(Message task) {
        byte[] params = PhpParams.write(task.getBody());
        if (params.length > table.paramsCapacity()) {
            throw new IllegalArgumentException(("The params take %d bytes, but %s takes only %d. Make that column"
                            + " LONGTEXT or raise max_allowed_packet, restart the bridge, and retry the task.")
                    .formatted(params.length, table, table.paramsCapacity()));
        }
        return params;
    }

    /** The params are part of it because the queues of two databases can share a name and an id. */
    private static String receipt(Message task, EcosRow row) {
        String identity = "%s %s %s %s"
                .formatted(
                        task.getHeader(MySqlQueueConstants.QUEUE),
                        task.getHeader(MySqlQueueConstants.ID),
                        row.startTime(),
                        UUID.nameUUIDFromBytes(row.params()));
        return EcosTable.HANDED_OVER + UUID.nameUUIDFromBytes(identity.getBytes(UTF_8));
    }

    private static String withinUtf8mb3(String text) {
        return text.replaceAll("[^\\x{0}-\\x{FFFF}]", "\uFFFD");
    }
}

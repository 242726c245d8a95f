package io.mysqlqueue.examples.dsl;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.camel.MySqlQueueConstants;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.camel.Body;
import org.apache.camel.Header;

/** A worker that knows nothing of where its work comes from. */
public final class Mailer {
    private final BlockingQueue<String> outbox = new LinkedBlockingQueue<>();

    public void welcome(@Body String address, @Header(MySqlQueueConstants.TITLE) String subject) {
        outbox.add("Mail to %s: %s".formatted(address, subject));
    }

    String awaitMail() throws InterruptedException {
        return requireNonNull(outbox.poll(1, TimeUnit.MINUTES), "No mail within a minute");
    }
}

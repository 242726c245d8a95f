package io.mysqlqueue.examples.dsl;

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

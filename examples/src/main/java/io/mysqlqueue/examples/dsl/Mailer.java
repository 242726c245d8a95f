package io.mysqlqueue.examples.dsl;

import io.mysqlqueue.camel.MySqlQueueConstants;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Body;
import org.apache.camel.Header;

/** A worker that knows nothing of where its work comes from. */
public final class Mailer {
    private final List<String> outbox = new CopyOnWriteArrayList<>();

    public void welcome(@Body String address, @Header(MySqlQueueConstants.TITLE) String subject) {
        outbox.add(address + ": " + subject);
    }

    public List<String> outbox() {
        return List.copyOf(outbox);
    }
}

package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Letter;
import io.mysqlqueue.internal.store.QueueRow;
import java.util.List;

/** A message with the queues that it is bound for, in name order. */
record Routed(Outgoing message, List<QueueRow> queues) {

    Letter letter() {
        return message.letter();
    }

    boolean meetsLimit() {
        return queues.stream().anyMatch(QueueRow::isLimited);
    }
}

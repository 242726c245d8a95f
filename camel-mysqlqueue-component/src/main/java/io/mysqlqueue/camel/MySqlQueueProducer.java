package io.mysqlqueue.camel;

import io.mysqlqueue.internal.engine.Engine;
import io.mysqlqueue.internal.engine.Receipt;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.support.DefaultProducer;

/** Stores tasks. It works on the caller's thread, which is what lets it join the caller's transaction. */
final class MySqlQueueProducer extends DefaultProducer {
    private final MySqlQueueEndpoint endpoint;
    private final Destination destination;
    private final OutgoingMessages messages;

    MySqlQueueProducer(MySqlQueueEndpoint endpoint) {
        super(endpoint);
        this.endpoint = endpoint;
        destination = endpoint.target();
        messages = new OutgoingMessages(endpoint);
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        if (!destination.isExchange() && endpoint.getProducerOptions().getPriority() != null) {
            // Another route may be the one that declares maxPriority, so this waits until all have had their turn.
            endpoint.getCamelContext().addStartupListener((context, alreadyStarted) -> checkPriorities());
        }
    }

    @Override
    public void process(Exchange exchange) {
        Engine engine = endpoint.engine();
        if (!destination.isExchange()) {
            engine.declarations().require(destination.name());
        }
        Message message = exchange.getMessage();
        message.removeHeader(MySqlQueueConstants.SENT_ID);
        message.removeHeader(MySqlQueueConstants.DUPLICATE);
        if (endpoint.getProducerOptions().isBatch()) {
            List<Receipt> receipts = engine.sender().sendAll(messages.batch(exchange));
            message.setHeader(
                    MySqlQueueConstants.SENT_ID,
                    receipts.stream().map(Receipt::id).toList());
            message.setHeader(
                    MySqlQueueConstants.DUPLICATE,
                    receipts.stream().map(Receipt::duplicate).toList());
        } else {
            Receipt receipt = engine.sender().send(messages.one(exchange));
            if (receipt.id() != null) {
                message.setHeader(MySqlQueueConstants.SENT_ID, receipt.id());
            }
            message.setHeader(MySqlQueueConstants.DUPLICATE, receipt.duplicate());
        }
    }

    private void checkPriorities() {
        if (endpoint.engine().declarations().require(destination.name()).topLane() == 0) {
            throw new IllegalArgumentException(
                    "priority has no effect, because queue '%s' has no maxPriority. Add maxPriority=N, or remove priority."
                            .formatted(destination.name()));
        }
    }
}

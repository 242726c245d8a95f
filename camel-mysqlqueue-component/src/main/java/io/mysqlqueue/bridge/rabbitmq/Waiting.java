package io.mysqlqueue.bridge.rabbitmq;

import java.util.concurrent.TimeUnit;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.StatefulService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds one message while the other side cannot take it. Giving it back instead would spend its delivery limit. */
final class Waiting {
    static final long LONGEST_PAUSE_MILLIS = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(Waiting.class);
    private static final long WARNING_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Exchange exchange;
    private long pauseMillis = 25;
    private long nextWarning = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);

    Waiting(Exchange exchange) {
        this.exchange = exchange;
    }

    /** Returns whether the route is being stopped or suspended, which a wait must not hold up. */
    boolean isCalledOff() {
        Route route = exchange.getContext().getRoute(exchange.getFromRouteId());
        return route == null
                || (route.getConsumer() instanceof StatefulService consumer
                        && !consumer.isStarted()
                        && !consumer.isStarting());
    }

    void pause(Object reason) throws InterruptedException {
        note(reason);
        Thread.sleep(pauseMillis);
        pauseMillis = Math.min(pauseMillis * 2, LONGEST_PAUSE_MILLIS);
    }

    void note(Object reason) {
        if (System.nanoTime() - nextWarning >= 0) {
            nextWarning = System.nanoTime() + WARNING_NANOS;
            LOG.warn("Bridge '{}' is waiting, and keeps its message: {}", exchange.getFromRouteId(), reason.toString());
        }
    }
}

package io.mysqlqueue.camel;

import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.RollbackExchangeException;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.spi.ManagementStrategy;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.EventNotifierSupport;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * Notices two failures that Camel wipes from an exchange before its consumer sees it. Taking either for a success
 * would lose the task: a dead letter channel whose own send failed, and a transaction undone by markRollbackOnlyLast.
 */
final class HiddenFailures {
    private static final String WITNESS = "CamelMysqlQueueHiddenFailure";
    private static final String LATEST_SEND = "CamelMysqlQueueLatestSend";

    /** Copies of an exchange share it, so a failure inside a split reaches the original. */
    private static final class Witness {
        volatile @Nullable Throwable failure;
    }

    private HiddenFailures() {}

    static @Nullable Throwable of(Exchange exchange) {
        return exchange.getProperty(WITNESS) instanceof Witness witness ? witness.failure : null;
    }

    static void watch(Exchange exchange) {
        witness(exchange);
    }

    static synchronized void watchDeadLetterChannels(CamelContext context) {
        ManagementStrategy management = context.getManagementStrategy();
        if (management.getEventNotifiers().stream().noneMatch(DeadLetterChannelWatch.class::isInstance)) {
            DeadLetterChannelWatch watch = new DeadLetterChannelWatch();
            ServiceHelper.startService(watch);
            management.addEventNotifier(watch);
        }
    }

    /** Wraps the exchange's unit of work, the only party that hears of a transaction's end before its mark is cleared. */
    static void watchTransactions(Exchange exchange) {
        UnitOfWork real = exchange.getUnitOfWork();
        Object watched = Proxy.newProxyInstance(
                UnitOfWork.class.getClassLoader(), new Class<?>[] {UnitOfWork.class}, (proxy, method, arguments) -> {
                    Object result;
                    try {
                        result = method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw requireNonNullElse(e.getCause(), e);
                    }
                    // An inner transaction may roll back alone: that is what the mark is for.
                    if (method.getName().equals("endTransactedBy")
                            && exchange.isRollbackOnlyLast()
                            && !real.isTransacted()) {
                        witness(exchange).failure =
                                requireNonNullElse(exchange.getException(), new RollbackExchangeException(exchange));
                    }
                    return result;
                });
        exchange.getExchangeExtension().setUnitOfWork((UnitOfWork) watched);
    }

    private static Witness witness(Exchange exchange) {
        if (exchange.getProperty(WITNESS) instanceof Witness present) {
            return present;
        }
        Witness witness = new Witness();
        exchange.setProperty(WITNESS, witness);
        return witness;
    }

    /** Of the sends made while a dead letter channel is at work, its own is the last to end. */
    private static final class DeadLetterChannelWatch extends EventNotifierSupport {

        DeadLetterChannelWatch() {
            setIgnoreCamelContextInitEvents(true);
            setIgnoreCamelContextEvents(true);
            setIgnoreRouteEvents(true);
            setIgnoreServiceEvents(true);
            setIgnoreStepEvents(true);
            setIgnoreExchangeCreatedEvent(true);
            setIgnoreExchangeCompletedEvent(true);
            setIgnoreExchangeRedeliveryEvents(true);
        }

        @Override
        public void notify(CamelEvent event) {
            if (event instanceof CamelEvent.ExchangeSentEvent sent) {
                Exchange exchange = sent.getExchange();
                if (exchange.getProperty(LATEST_SEND) != null) {
                    exchange.setProperty(LATEST_SEND, new Send(exchange.getException()));
                }
            } else if (event instanceof CamelEvent.ExchangeFailureEvent handling && handling.isDeadLetterChannel()) {
                Exchange exchange = handling.getExchange();
                if (event instanceof CamelEvent.ExchangeFailureHandlingEvent) {
                    exchange.setProperty(LATEST_SEND, new Send(null));
                } else if (exchange.removeProperty(LATEST_SEND) instanceof Send send && send.failure() != null) {
                    witness(exchange).failure = send.failure();
                }
            }
        }
    }

    private record Send(@Nullable Throwable failure) {}
}

package io.mysqlqueue.camel;

import static io.mysqlqueue.camel.MySqlQueueConstants.CURSOR;
import static io.mysqlqueue.camel.MySqlQueueConstants.DELAY;
import static io.mysqlqueue.camel.MySqlQueueConstants.ERROR;
import static io.mysqlqueue.camel.MySqlQueueConstants.ID;
import static io.mysqlqueue.camel.MySqlQueueConstants.OUTCOME;
import static io.mysqlqueue.camel.MySqlQueueConstants.REJECT;
import static io.mysqlqueue.camel.MySqlQueueConstants.REMAINING;
import static io.mysqlqueue.camel.MySqlQueueConstants.REQUEUE;
import static java.util.Objects.requireNonNullElse;

import io.mysqlqueue.internal.engine.Delivery;
import io.mysqlqueue.internal.engine.Outcome;
import io.mysqlqueue.internal.rules.Durations;
import io.mysqlqueue.internal.rules.Texts;
import io.mysqlqueue.internal.store.TaskRow;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.spi.Synchronization;

/** Reads from a finished exchange what is to become of its task. Whatever is unclear is a failure, never a success. */
final class RouteOutcome {
    private RouteOutcome() {}

    /** Settles the delivery when its exchange ends, on whichever thread it has been handed to by then. */
    static Synchronization settling(Delivery delivery) {
        return new Synchronization() {
            @Override
            public void onComplete(Exchange exchange) {
                delivery.settle(of(exchange, delivery.row()));
            }

            @Override
            public void onFailure(Exchange exchange) {
                onComplete(exchange);
            }
        };
    }

    static Outcome of(Exchange exchange, TaskRow row) {
        try {
            return read(exchange, row);
        } catch (RuntimeException unreadable) {
            return new Outcome.Fail(Texts.error(String.valueOf(unreadable.getMessage())));
        }
    }

    private static Outcome read(Exchange exchange, TaskRow row) {
        Message message = exchange.getMessage();
        Throwable failure = exchange.getException() != null ? exchange.getException() : HiddenFailures.of(exchange);
        if (failure instanceof RejectedExecutionException
                && exchange.getContext().isStopping()) {
            return Outcome.RELEASE;
        }
        String outcome = text(message, OUTCOME).toLowerCase(Locale.ROOT);
        String error = text(message, ERROR);
        if (!error.isEmpty()) {
            return new Outcome.Reject(Texts.error(error));
        }
        if (outcome.equals(REJECT)) {
            Throwable cause =
                    failure != null ? failure : exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Throwable.class);
            return new Outcome.Reject(cause == null ? null : Texts.error(cause));
        }
        if (failure != null) {
            return new Outcome.Fail(Texts.error(failure));
        }
        if (outcome.equals(REQUEUE)) {
            return new Outcome.Requeue(delay(message));
        }
        if (!outcome.isEmpty()) {
            throw new IllegalArgumentException(
                    "%s must be %s or %s, not '%s'.".formatted(OUTCOME, REJECT, REQUEUE, Texts.excerpt(outcome)));
        }
        if (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast()) {
            return new Outcome.Fail("The route marked the exchange for rollback.");
        }
        return progress(message, row);
    }

    private static Outcome progress(Message message, TaskRow row) {
        // pollEnrich can put another task's headers on the message.
        boolean ours = !(message.getHeader(ID) instanceof Long id) || id == row.id();
        String cursor = ours ? message.getHeader(CURSOR, String.class) : null;
        Object remaining = ours ? message.getHeader(REMAINING) : null;
        if (remaining == null) {
            if (row.history().stepped()
                    || (cursor != null && !cursor.equals(row.envelope().cursor()))) {
                throw new IllegalArgumentException(("The task has a cursor, but the route ended without %s. Set it to"
                                + " true or a count to go on, or to false or 0 to finish; split and removeHeaders lose it.")
                        .formatted(REMAINING));
            }
            return Outcome.DONE;
        }
        String text = text(message, REMAINING).toLowerCase(Locale.ROOT);
        Long count = text.equals("true") || text.equals("false") ? null : count(text);
        if (text.equals("false") || Objects.equals(count, 0L)) {
            return Outcome.DONE;
        }
        if (cursor == null) {
            throw new IllegalArgumentException(
                    "The route said that work remains, but lost %s. Set it again after split or removeHeaders."
                            .formatted(CURSOR));
        }
        return new Outcome.Step(Texts.cursor(cursor), count, delay(message));
    }

    private static long count(String text) {
        if (!text.matches("\\d{1,18}(\\.0+)?")) {
            throw new IllegalArgumentException(
                    "%s must be true, false or a count, not '%s'.".formatted(REMAINING, Texts.excerpt(text)));
        }
        return new BigDecimal(text).longValueExact();
    }

    private static Duration delay(Message message) {
        Object delay = message.getHeader(DELAY);
        return delay == null ? Duration.ZERO : Durations.parse(DELAY, delay);
    }

    private static String text(Message message, String header) {
        return requireNonNullElse(message.getHeader(header, String.class), "").strip();
    }
}

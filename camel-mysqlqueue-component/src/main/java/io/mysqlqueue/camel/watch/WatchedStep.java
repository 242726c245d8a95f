package io.mysqlqueue.camel.watch;

import io.mysqlqueue.camel.message.Arrival;
import io.mysqlqueue.spi.StepScope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.processor.SetHeaderProcessor;
import org.apache.camel.processor.idempotent.IdempotentConsumer;
import org.apache.camel.support.AsyncProcessorSupport;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/** Looks at an exchange before and after one step, where no error handler or later step has changed it yet. */
final class WatchedStep extends DelegateAsyncProcessor {
    private final Processor bare;
    private final RouteStep step;
    private final Consumer<Throwable> failures;

    /** The target may be the bare step inside other interceptors. */
    WatchedStep(Processor target, Processor bare, RouteStep step, Consumer<Throwable> failures) {
        super(target);
        this.bare = bare;
        this.step = step;
        this.failures = failures;
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        ExchangeTasks tasks = BatchMembers.unwrap(ExchangeTasks.of(exchange).releaseDropped(step, exchange), exchange);
        if (!tasks.isOnThreadOfTransaction()) {
            return watch(tasks, exchange, callback);
        }
        // Most copies of an exchange lose its transacted flag. Without it, Camel lets the route change threads.
        exchange.getExchangeExtension().setTransacted(true);
        // Even with the flag, Camel would run the error handler on the thread of an asynchronous producer.
        PluginHelper.getAsyncProcessorAwaitManager(exchange.getContext())
                .process(
                        new AsyncProcessorSupport() {
                            @Override
                            public boolean process(Exchange same, AsyncCallback ended) {
                                return watch(tasks, same, ended);
                            }
                        },
                        exchange);
        callback.done(true);
        return true;
    }

    private boolean watch(ExchangeTasks tasks, Exchange exchange, AsyncCallback callback) {
        if (tasks.isEmpty()) {
            Arrival.noteBroker(exchange);
        }
        boolean inTransaction = exchange.isTransacted();
        List<Branches> branches = new ArrayList<>(tasks.parts().size());
        for (RoutePart part : tasks.parts()) {
            branches.add(part.beginStep(step, exchange));
        }
        Exception refusal = refusal(tasks, exchange);
        if (refusal != null) {
            tasks.parts().forEach(part -> part.report(Statement.Kind.FAILURE, refusal));
            exchange.setException(refusal);
            after(tasks, branches, inTransaction, exchange);
            callback.done(true);
            return true;
        }
        prepare(tasks, exchange);
        Runnable leavePattern = PatternStep.enter(step, exchange);
        Runnable stopWaiting = OuterExchange.enter(step, exchange);
        StepScope scope = ExchangeTasks.scopeOf(exchange);
        try {
            AsyncCallback ended = sync -> {
                try {
                    leavePattern.run();
                    stopWaiting.run();
                    after(tasks, branches, inTransaction, exchange);
                } finally {
                    if (sync || scope == null) {
                        callback.done(sync);
                    } else {
                        // The route goes on in another thread, where its error handler logs between the steps.
                        scope.inContext(() -> callback.done(false));
                    }
                }
            };
            return StepScope.call(scope, () -> processor.process(exchange, ended));
        } catch (RuntimeException failure) {
            leavePattern.run();
            stopWaiting.run();
            tasks.putOn(exchange);
            tasks.parts().forEach(part -> part.noteFailure(step, exchange));
            failures.accept(failure);
            throw failure;
        }
    }

    private @Nullable Exception refusal(ExchangeTasks tasks, Exchange exchange) {
        if (step.inOnCompletion()) {
            tasks.parts().forEach(RoutePart::excuseOtherThread);
            return null;
        }
        for (RoutePart part : tasks.parts()) {
            String refusal = part.hasLeftTransaction(exchange)
                    ? step.refusalOfThread()
                    : step.refusal(part.run().rules(), part.isOnThreadOfTransaction());
            if (refusal != null) {
                return new IllegalStateException(refusal);
            }
        }
        return null;
    }

    private void prepare(ExchangeTasks tasks, Exchange exchange) {
        for (RoutePart part : tasks.parts()) {
            TaskRun run = part.run();
            run.idempotentKeys().afterLookUp(part, exchange);
            if (bare instanceof IdempotentConsumer consumer) {
                run.idempotentKeys().beforeLookUp(part, consumer, exchange);
            } else if (bare instanceof SetHeaderProcessor setter) {
                part.expect(setter.getHeaderName());
            } else if (step.eip() == Eip.RESEQUENCES) {
                run.watchHandover(exchange);
            }
        }
        if (!tasks.isEmpty() && (step.eip() == Eip.TAPS || step.eip() == Eip.AGGREGATES)) {
            // Such a step's copies outlive the task, so nothing that happens to them counts for it.
            ExchangeTasks.NONE.putOn(exchange);
        }
    }

    private void after(ExchangeTasks before, List<Branches> branches, boolean inTransaction, Exchange exchange) {
        for (Branches ofPart : branches) {
            RoutePart part = ofPart.owner();
            part.run().idempotentKeys().afterLookUp(part, exchange);
            // If a producer throws, Camel fires no event for the end of the send, so that is noted here.
            part.sent(exchange, false);
            part.endStep(ofPart);
            if (step.eip() == Eip.BREAKER) {
                CircuitBreakers.afterCall(ofPart, exchange);
            } else {
                BatchMembers.afterSplit(ofPart, step, exchange);
                ofPart.end(exchange.isFailed());
            }
        }
        if (inTransaction && !before.isEmpty()) {
            // Camel clears this when an inner transacted() ends, and would then let the route change threads.
            exchange.getExchangeExtension().setTransacted(true);
        }
        before.afterStep(exchange);
        if (inTransaction && !exchange.isRollbackOnlyLast()) {
            before.parts().forEach(RoutePart::forgetInnerRollback);
        }
        if (exchange.getException() != null) {
            ExchangeTasks.of(exchange).parts().forEach(part -> part.noteFailure(step, exchange));
            // Camel may redeliver the step or handle its error, though the server has rolled back the steps before it.
            failures.accept(exchange.getException());
        }
    }
}

package io.mysqlqueue.camel;

import io.mysqlqueue.camel.options.ConsumerOptions;
import io.mysqlqueue.camel.watch.BatchMembers;
import io.mysqlqueue.camel.watch.TaskRun;
import io.mysqlqueue.camel.watch.WorkerRules;
import io.mysqlqueue.spi.Delivery;
import io.mysqlqueue.spi.Outcome;
import io.mysqlqueue.spi.Subscription;
import io.mysqlqueue.spi.TaskHandler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ExtendedStartupListener;
import org.apache.camel.Processor;
import org.apache.camel.RollbackExchangeException;
import org.apache.camel.ShutdownRunningTask;
import org.apache.camel.Suspendable;
import org.apache.camel.spi.ShutdownAware;
import org.apache.camel.support.DefaultConsumer;
import org.jspecify.annotations.Nullable;

/** Runs a queue's tasks through a route, on threads of its own. */
final class MySqlQueueConsumer extends DefaultConsumer implements Suspendable, ShutdownAware, TaskHandler {
    private final Runnable resubscribe = this::resubscribe;
    private final MySqlQueueEndpoint endpoint;
    private final String queue;
    private final WorkerRules rules;

    private volatile @Nullable Subscription subscription;
    private volatile Runnable ignoreRestarts = () -> {};

    MySqlQueueConsumer(MySqlQueueEndpoint endpoint, String queue, Processor processor) {
        super(endpoint, processor);
        this.endpoint = endpoint;
        this.queue = queue;
        rules = rules(endpoint);
    }

    static WorkerRules rules(MySqlQueueEndpoint endpoint) {
        ConsumerOptions options = endpoint.getConsumerOptions();
        return new WorkerRules(
                options.isTransacted(),
                options.isAllowInMemoryAggregation(),
                options.settings().retries(),
                exchange -> endpoint.content().reply(exchange));
    }

    @Override
    protected void doInit() throws Exception {
        super.doInit();
        ConsumerHealth health = new ConsumerHealth(getRouteId(), queue, () -> subscription);
        health.setEnabled(endpoint.getComponent().isHealthCheckConsumerEnabled());
        setHealthCheck(health);
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        CamelContext context = endpoint.getCamelContext();
        endpoint.getComponent().watch().admit(context, getRouteId(), rules);
        ConsumerOptions options = endpoint.getConsumerOptions();
        endpoint.declareForConsuming();
        Subscription started = endpoint.node().subscribe(queue, options.settings(), this);
        subscription = started;
        ignoreRestarts = endpoint.getComponent().afterRestart(resubscribe);
        if (context.getStatus().isStarting()) {
            resumeOnceStarted(context, started);
        } else {
            started.resume();
        }
        if (getRoute() == null) {
            gracefulStop(started).coverIfWrapped(this);
        }
    }

    /** Until the context has started, the routes that this one calls may not be there. */
    private void resumeOnceStarted(CamelContext context, Subscription started) throws Exception {
        context.addStartupListener(new ExtendedStartupListener() {
            @Override
            public void onCamelContextStarted(CamelContext ignored, boolean alreadyStarted) {
                if (alreadyStarted && context.isStarted()) {
                    started.resume();
                }
            }

            @Override
            public void onCamelContextFullyStarted(CamelContext ignored, boolean alreadyStarted) {
                if (!isSuspendingOrSuspended()) {
                    started.resume();
                }
            }
        });
    }

    @Override
    protected void doSuspend() {
        ifSubscribed(current -> gracefulStop(current).suspend());
    }

    @Override
    protected void doResume() throws Exception {
        if (subscription == null) {
            doStart();
        }
        ifSubscribed(Subscription::resume);
    }

    @Override
    protected void doStop() throws Exception {
        ignoreRestarts.run();
        ifSubscribed(current -> gracefulStop(current).stop());
        subscription = null;
        super.doStop();
    }

    @Override
    public boolean deferShutdown(ShutdownRunningTask shutdownRunningTask) {
        return false;
    }

    @Override
    public int getPendingExchangesSize() {
        Subscription current = subscription;
        return current == null ? 0 : current.inFlight();
    }

    @Override
    public void prepareShutdown(boolean suspendOnly, boolean forced) {
        if (forced && !suspendOnly) {
            ifSubscribed(Subscription::cutShort);
        }
    }

    @Override
    public void report(Throwable failure) {
        handleException(
                "The consumer of queue '%s' cannot claim or settle tasks, and will keep trying".formatted(queue),
                failure);
    }

    @Override
    public void handle(Delivery delivery) {
        Exchange exchange = createExchange(false);
        ConsumerOptions options = endpoint.getConsumerOptions();
        if (options.getMaxBatchSize() == null) {
            endpoint.fill(exchange, delivery.task());
            TaskRun run = TaskRun.consumed(delivery, rules, exchange);
            handle(delivery, exchange, run, () -> route(run, exchange));
        } else {
            BatchMembers members =
                    new BatchMembers(delivery, task -> endpoint.fill(endpoint.createExchange(), task), rules);
            exchange.getMessage().setBody(members.body());
            exchange.getMessage().setHeader(MySqlQueueConstants.QUEUE, queue);
            String group = delivery.task().task().groupKey();
            if (options.getBatchBy() != null && group != null) {
                exchange.getMessage().setHeader(MySqlQueueConstants.GROUP_KEY, group);
            }
            TaskRun run = TaskRun.ofBatch(delivery, members, rules, exchange);
            handle(
                    delivery,
                    exchange,
                    run,
                    () -> route(run, exchange).thenCompose(outcome -> members.end(exchange, outcome)));
        }
    }

    private void handle(Delivery delivery, Exchange exchange, TaskRun run, Supplier<CompletableFuture<Outcome>> route) {
        CompletableFuture<Outcome> outcome;
        try {
            // A pooled exchange has one already. Unless that is prepared here, the route would take it over and end it.
            createUoW(exchange).onPrepare(exchange);
            outcome = endpoint.getConsumerOptions().isTransacted()
                    ? CompletableFuture.completedFuture(routeInTransaction(route, exchange, delivery))
                    : route.get();
        } catch (Exception | Error failure) {
            exchange.setException(failure);
            outcome = CompletableFuture.completedFuture(Outcome.failure(failure));
        }
        try {
            doneUoW(exchange);
            if (!run.isAbandoned()) {
                releaseExchange(exchange, false);
            }
        } finally {
            run.settleWhen(outcome);
        }
    }

    private Outcome routeInTransaction(
            Supplier<CompletableFuture<Outcome>> route, Exchange exchange, Delivery delivery) {
        Outcome outcome = delivery.inTransaction(() -> {
            // This keeps threads, delay and split on the thread that has the transaction.
            exchange.getExchangeExtension().setTransacted(true);
            return await(route.get());
        });
        if (!Outcome.isSuccess(outcome) && !exchange.isFailed()) {
            // Whatever else waits for this exchange must learn that its work was undone.
            exchange.setException(new RollbackExchangeException(exchange));
        }
        return outcome;
    }

    /** Runs the route to its end. An interrupt is for the step alone: the task stays held until that returns, or is abandoned. */
    private CompletableFuture<Outcome> route(TaskRun run, Exchange exchange) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        if (!getAsyncProcessor().process(exchange, done::complete)) {
            run.await(done);
        }
        return run.end(exchange);
    }

    private static Outcome await(CompletableFuture<Outcome> outcome) {
        try {
            return outcome.get();
        } catch (InterruptedException | ExecutionException e) {
            return new Outcome.Fail("The step was interrupted while it waited for what it had handed over.");
        }
    }

    private GracefulStop gracefulStop(Subscription current) {
        return new GracefulStop(endpoint.getCamelContext(), current);
    }

    private void ifSubscribed(Consumer<Subscription> action) {
        Subscription current = subscription;
        if (current != null) {
            action.accept(current);
        }
    }

    /** The subscription has ended with its node. A consumer that is suspended makes a new one when it is resumed. */
    private void resubscribe() {
        subscription = null;
        if (isStarted()) {
            stop();
            start();
        }
    }
}

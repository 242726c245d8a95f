package io.mysqlqueue.internal.engine;

import static java.util.Objects.requireNonNullElseGet;

import io.mysqlqueue.internal.admin.Admin;
import io.mysqlqueue.internal.admin.Declarations;
import io.mysqlqueue.internal.admin.QueueNames;
import io.mysqlqueue.internal.admin.ScheduleAdmin;
import io.mysqlqueue.internal.admin.TaskAdmin;
import io.mysqlqueue.internal.audit.KeyAudit;
import io.mysqlqueue.internal.batches.BatchSender;
import io.mysqlqueue.internal.batches.BatchesFeature;
import io.mysqlqueue.internal.cluster.CompletedTasks;
import io.mysqlqueue.internal.cluster.Elections;
import io.mysqlqueue.internal.cluster.Lease;
import io.mysqlqueue.internal.cluster.Upkeep;
import io.mysqlqueue.internal.codec.ObjectBodies;
import io.mysqlqueue.internal.consume.Claimer;
import io.mysqlqueue.internal.consume.Consumers;
import io.mysqlqueue.internal.consume.Feeders;
import io.mysqlqueue.internal.consume.IdleProbe;
import io.mysqlqueue.internal.consume.RunningSteps;
import io.mysqlqueue.internal.consume.StepSends;
import io.mysqlqueue.internal.consume.WorkerPool;
import io.mysqlqueue.internal.dedup.DedupFeature;
import io.mysqlqueue.internal.expiry.QueueExpiry;
import io.mysqlqueue.internal.expiry.Sweeper;
import io.mysqlqueue.internal.groups.GroupAdmin;
import io.mysqlqueue.internal.groups.GroupBacklogs;
import io.mysqlqueue.internal.groups.Groups;
import io.mysqlqueue.internal.groups.GroupsFeature;
import io.mysqlqueue.internal.history.HistoryFeature;
import io.mysqlqueue.internal.holds.HoldsFeature;
import io.mysqlqueue.internal.lifecycle.Admitting;
import io.mysqlqueue.internal.lifecycle.Ending;
import io.mysqlqueue.internal.lifecycle.Feature;
import io.mysqlqueue.internal.lifecycle.Lifecycle;
import io.mysqlqueue.internal.lifecycle.LocalNotifier;
import io.mysqlqueue.internal.lifecycle.LossLog;
import io.mysqlqueue.internal.lifecycle.StaleTasks;
import io.mysqlqueue.internal.lifecycle.TaskListeners;
import io.mysqlqueue.internal.limits.LimitsFeature;
import io.mysqlqueue.internal.outcome.ClaimedTasks;
import io.mysqlqueue.internal.outcome.OutcomeWriter;
import io.mysqlqueue.internal.outcome.Reclaimer;
import io.mysqlqueue.internal.rates.RatesFeature;
import io.mysqlqueue.internal.replies.RepliesFeature;
import io.mysqlqueue.internal.replies.Requests;
import io.mysqlqueue.internal.routing.TopologyCache;
import io.mysqlqueue.internal.sagas.Coordinator;
import io.mysqlqueue.internal.sagas.SagaAdmin;
import io.mysqlqueue.internal.sagas.SagasFeature;
import io.mysqlqueue.internal.schedules.SchedulesFeature;
import io.mysqlqueue.internal.schedules.StaleFirings;
import io.mysqlqueue.internal.send.GaleraSync;
import io.mysqlqueue.internal.send.HandOverSender;
import io.mysqlqueue.internal.send.Sender;
import io.mysqlqueue.internal.send.Storing;
import io.mysqlqueue.internal.signals.SignalSender;
import io.mysqlqueue.internal.signals.SignalsFeature;
import io.mysqlqueue.internal.simulation.LocalNode;
import io.mysqlqueue.internal.simulation.Simulation;
import io.mysqlqueue.internal.task.PurgeLag;
import io.mysqlqueue.internal.task.StoredReply;
import io.mysqlqueue.internal.telemetry.Tracing;
import io.mysqlqueue.internal.timing.Chore;
import io.mysqlqueue.internal.timing.Chores;
import io.mysqlqueue.internal.timing.DatabaseClock;
import io.mysqlqueue.internal.timing.DatabaseSilence;
import io.mysqlqueue.internal.timing.ThreadPools;
import io.mysqlqueue.internal.timing.Ticker;
import io.mysqlqueue.internal.transaction.Transactions;
import io.mysqlqueue.spi.TestControls;
import io.mysqlqueue.spi.text.Texts;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;

/** The parts of one node, wired together. {@link Node} puts them to work. */
final class Engine {

    final Transactions transactions;
    final ThreadPools threads;
    final TopologyCache topology;
    final TaskListeners listeners;
    final LossLog losses;
    final Tracing tracing;
    final DatabaseSilence silence;
    final Lease lease;
    final Elections elections;
    final ClaimedTasks claimed = new ClaimedTasks();
    final OutcomeWriter writer;
    final Consumers consumers;
    final List<ExecutorService> pools;
    final ObjectBodies objects;
    final GaleraSync galeraSync;
    final Sender sender;
    final SignalSender signals;
    final BatchSender batches;
    final Requests requests;
    final Declarations declarations;
    final QueueNames names;
    final StepSends stepSends;
    final ScheduleAdmin schedules;
    final StaleFirings staleFirings;
    final Coordinator sagas;
    final Admin admin;
    final LocalNode local;
    final Supplier<TestControls> simulations;
    final IdleProbe probe;
    final Supplier<Upkeep> upkeep;

    Engine(Transactions transactions, EngineBuilder settings, Ticker ticker) {
        this.transactions = transactions;
        threads = settings.threads;
        DatabaseClock clock = new DatabaseClock(ticker);
        LocalNotifier notifier = new LocalNotifier(clock);
        topology = new TopologyCache(transactions, clock);

        silence = new DatabaseSilence(ticker);
        tracing = new Tracing(settings.tracers());
        listeners = new TaskListeners(ticker);
        losses = new LossLog(ticker);
        listeners.add(losses);
        String name = requireNonNullElseGet(
                settings.nodeName,
                () -> Texts.title(ManagementFactory.getRuntimeMXBean().getName()));
        CompletedTasks completed = new CompletedTasks(topology);
        listeners.add(completed);
        lease = new Lease(transactions, name, settings.leaseTimeout, completed, threads, ticker);
        PurgeLag purgeLag = new PurgeLag(ticker);
        StaleTasks stale = new StaleTasks(purgeLag, ticker);
        Lifecycle lifecycle = new Lifecycle(transactions, topology, clock, notifier, stale, listeners);

        Groups groups = new Groups(transactions, topology, lifecycle, ticker);
        staleFirings = new StaleFirings(transactions, lifecycle, clock);
        sagas = new Coordinator(transactions, lifecycle, lease);
        // The hooks call the features in this order, so it must follow the order of their locks.
        List<Feature> features = List.of(
                new DedupFeature(transactions, clock),
                new LimitsFeature(transactions, topology, lifecycle),
                new RatesFeature(ticker),
                new HoldsFeature(transactions, topology, notifier),
                new GroupsFeature(groups),
                new RepliesFeature(transactions, clock),
                new SagasFeature(transactions, lifecycle, sagas),
                new HistoryFeature(transactions, topology),
                new BatchesFeature(transactions, topology, lifecycle),
                new SignalsFeature(transactions, lifecycle, notifier, ticker),
                new SchedulesFeature(transactions, topology, lifecycle, clock, lease.nodeId(), staleFirings));
        lifecycle.setEndings(Feature.with(Ending.class, features));

        objects = new ObjectBodies(settings.mappers());
        galeraSync = new GaleraSync(transactions, settings.networkTimeout);
        sender = new Sender(
                transactions,
                topology,
                lifecycle,
                Feature.with(Storing.class, features),
                settings.maxMessageSize,
                objects,
                galeraSync,
                ticker);
        batches = new BatchSender(topology, objects);
        signals = new SignalSender(transactions, lifecycle, objects);
        requests = new Requests(sender, transactions, lifecycle, clock, ticker, threads, settings.pollInterval);
        HandOverSender handOvers = new HandOverSender(sender, topology, lifecycle);
        writer = new OutcomeWriter(
                lifecycle,
                claimed,
                (address, done) ->
                        StoredReply.of(address, done, settings.maxMessageSize, objects, transactions.limits()),
                handOvers);
        Claimer claimer = new Claimer(
                lifecycle, writer, claimed, lease, clock, purgeLag, Feature.with(Admitting.class, features));
        probe = new IdleProbe(transactions, clock, purgeLag, ticker, settings.pollInterval);
        ExecutorService pool = threads.cached("claims");
        ExecutorService workerThreads = threads.forApplication("consumer");
        pools = List.of(pool, workerThreads);
        elections = new Elections(transactions, lease, pool, ticker);
        RunningSteps steps = new RunningSteps(lease, pool, ticker);
        WorkerPool workers =
                new WorkerPool(transactions, clock, lease, steps, listeners, tracing, workerThreads, ticker);
        Feeders feeders = new Feeders(
                topology,
                claimer,
                writer,
                claimed,
                overtake -> new GroupBacklogs(transactions, lifecycle, groups, notifier, overtake, ticker),
                pool);
        consumers = new Consumers(
                transactions, notifier, lease, probe, feeders, workers, requests::awaitsReplyFrom, ticker);

        declarations = new Declarations(transactions, topology, notifier, settings.history);
        names = new QueueNames(topology, declarations);
        stepSends = new StepSends(handOvers, writer, names::prepare);
        TaskAdmin tasks = new TaskAdmin(transactions, lifecycle, changed -> {});
        schedules = new ScheduleAdmin(lifecycle, topology, declarations, names, clock, objects);

        admin = new Admin(
                transactions,
                topology,
                declarations,
                tasks,
                schedules,
                new GroupAdmin(transactions, topology, lifecycle, groups),
                new SagaAdmin(transactions, lifecycle));

        local = LocalNode.open(lease.nodeId(), consumers, notifier);
        simulations = () -> new Simulation(transactions, topology, lifecycle, local, declarations, clock);

        Sweeper sweeper = new Sweeper(transactions, topology, lifecycle, notifier, stale, ticker);
        QueueExpiry queueExpiry = new QueueExpiry(transactions, topology, declarations, tasks, ticker);
        List<Chores> owners = new ArrayList<>(Feature.with(Chores.class, features));
        owners.addAll(List.of(lease, galeraSync, elections, workers, consumers, new KeyAudit(transactions, groups)));
        owners.add(new Reclaimer(
                transactions, writer, claimed, lease, consumers::retryPolicy, groups::suspectAll, ticker));
        owners.add(() -> List.of(
                Chore.every("topology", Duration.ofMillis(500), () -> {
                    topology.maintain();
                    silence.answered();
                }),
                Chore.every("loss log", Chore.TICK, () -> losses.flush(false)).withoutDatabase(),
                Chore.partlyShared("sweeper", Chore.TICK, sweeper::sweep),
                Chore.every("queue expiry", Chore.TICK, queueExpiry::expire).onOneNode(),
                Chore.every("outcome repair", Chore.TICK, writer::retryUnwritten),
                purgeLag.sampler(transactions)));
        upkeep = () -> new Upkeep(owners, transactions, lease.nodeId(), threads, ticker);
    }
}

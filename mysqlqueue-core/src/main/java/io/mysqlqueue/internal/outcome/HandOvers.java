package io.mysqlqueue.internal.outcome;

import static java.util.Objects.requireNonNullElse;

import io.mysqlqueue.api.MessageTooLargeException;
import io.mysqlqueue.internal.send.HandOver;
import io.mysqlqueue.internal.send.RoutedTask;
import io.mysqlqueue.internal.task.ResultAddress;
import io.mysqlqueue.internal.task.StoredReply;
import io.mysqlqueue.spi.Outcome;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Gathers the tasks that one step sends with onSuccess, from any thread, and puts them on the step's outcomes. */
public final class HandOvers {
    private static final int MOST_TASKS = 10_000;
    private static final long MOST_BYTES = 64 << 20;

    /** Stands for all tasks of the step, in place of one member's number. */
    private static final int WHOLE = -1;

    /** Tasks that are stored together with the outcomes that carry them, or not at all. */
    static final class Bundle {
        final List<HandOver> sends;
        private final List<Share> shares;

        private Bundle(List<HandOver> sends, List<Share> shares) {
            this.sends = sends;
            this.shares = shares;
        }

        boolean passesReplyOn() {
            return sends.stream().anyMatch(send -> send.replyTo() != null);
        }

        void ended(boolean stored) {
            shares.forEach(share -> share.stored.complete(stored));
        }
    }

    /** What one member, or the step as a whole, has handed over. */
    private static final class Share {
        final CompletableFuture<Boolean> stored = new CompletableFuture<>();
        List<HandOver> sends = new ArrayList<>();
    }

    private final Map<Integer, Share> shares = new HashMap<>();
    private final Set<String> repliesPassedOn = new HashSet<>();
    private List<HandOver> inOrder = new ArrayList<>();
    private int tasks;
    private long bytes;
    private boolean closed;

    /** Reads the tasks of one send, which may have no end, and stops as soon as they are too many for a step. */
    public static List<RoutedTask> read(Iterator<RoutedTask> tasks) {
        List<RoutedTask> read = new ArrayList<>();
        long bytes = 0;
        while (tasks.hasNext()) {
            read.add(tasks.next());
            bytes += sizeAt(read, read.size() - 1);
            checkSize(read.size(), bytes);
        }
        return read;
    }

    /** Adds all of a send's tasks or none. The member is null for the step as a whole. */
    public synchronized void add(@Nullable Integer member, HandOver send) {
        if (closed) {
            throw new IllegalStateException(
                    "The step has ended, so a send with onSuccess=true comes too late. Have the step wait for this thread.");
        }
        int moreTasks = countOf(send);
        long moreBytes = sizeOf(send);
        checkSize(tasks + moreTasks, bytes + moreBytes);
        if (send.replyTo() != null && !repliesPassedOn.add(send.replyTo())) {
            throw ResultAddress.passedToSeveral();
        }
        shares.computeIfAbsent(requireNonNullElse(member, WHOLE), first -> new Share())
                .sends
                .add(send);
        inOrder.add(send);
        tasks += moreTasks;
        bytes += moreBytes;
    }

    /** Takes a send back, unless the step has ended. That is quickest for the latest. */
    public synchronized void remove(@Nullable Integer member, HandOver send) {
        Share share = shares.get(requireNonNullElse(member, WHOLE));
        if (closed || share == null) {
            return;
        }
        removeLast(share.sends, send);
        removeLast(inOrder, send);
        repliesPassedOn.remove(send.replyTo());
        tasks -= countOf(send);
        bytes -= sizeOf(send);
        if (share.sends.isEmpty()) {
            shares.values().remove(share);
            share.stored.complete(false);
        }
    }

    /** Tells in the end whether what has been handed over so far for a member, or with null for any, was stored. */
    public synchronized CompletableFuture<Boolean> stored(@Nullable Integer member) {
        CompletableFuture<Boolean> all = CompletableFuture.completedFuture(true);
        for (Integer sender : member == null ? shares.keySet() : List.of(member, WHOLE)) {
            Share share = shares.get(sender);
            all = share == null ? all : all.thenCombine(share.stored, Boolean::logicalAnd);
        }
        return all;
    }

    /**
     * Takes no more tasks, and returns the members' outcomes with the tasks that are to be stored with them.
     *
     * @param ordered whether a member may complete only if those before it do
     */
    public synchronized List<Settlement> putOn(List<Settlement> outcomes, boolean ordered) {
        closed = true;
        if (inOrder.isEmpty()) {
            return outcomes;
        }
        List<Settlement> members = repliesPassedOn.isEmpty()
                ? outcomes
                : outcomes.stream().map(this::withoutPassedReply).toList();
        if (shares.containsKey(WHOLE)) {
            // What a batch hands over as a whole may come from any member, so it stands only if they all do.
            Bundle bundle = new Bundle(inOrder, List.copyOf(shares.values()));
            boolean stands = members.stream().allMatch(HandOvers::isSuccess);
            return members.stream()
                    .map(member -> stands ? member.carrying(bundle) : isSuccess(member) ? member.toRunAlone() : member)
                    .toList();
        }
        Bundle shared = new Bundle(new ArrayList<>(), new ArrayList<>());
        List<Settlement> carrying = new ArrayList<>();
        for (Settlement member : members) {
            Share share = shares.get(carrying.size());
            if (!isSuccess(member) || (share == null && !ordered)) {
                carrying.add(member);
                continue;
            }
            Bundle bundle = ordered ? shared : new Bundle(new ArrayList<>(), new ArrayList<>());
            if (share != null) {
                bundle.sends.addAll(share.sends);
                bundle.shares.add(share);
            }
            carrying.add(member.carrying(bundle));
        }
        return carrying;
    }

    /** Gives up on the tasks that are not stored already, and that none of the step's final outcomes carries. */
    public void dropAllBut(List<Settlement> outcomes) {
        List<Share> dropped;
        synchronized (this) {
            closed = true;
            if (shares.isEmpty()) {
                return;
            }
            dropped = new ArrayList<>(shares.values());
        }
        dropped.removeAll(HandOverWriter.byBundle(outcomes).keySet().stream()
                .flatMap(bundle -> bundle.shares.stream())
                .collect(Collectors.toSet()));
        dropped.forEach(share -> share.stored.complete(false));
    }

    /** Lets go of the tasks, since a worker keeps its last step while it waits. */
    public synchronized void clear() {
        inOrder = List.of();
        shares.values().forEach(share -> share.sends = List.of());
    }

    private Settlement withoutPassedReply(Settlement member) {
        StoredReply reply = member.reply();
        return reply != null && repliesPassedOn.contains(reply.address()) ? member.replying(null) : member;
    }

    private static void removeLast(List<HandOver> sends, HandOver send) {
        sends.remove(sends.lastIndexOf(send));
    }

    /** A send with no task counts as one, so that the limit bounds those too. */
    private static int countOf(HandOver send) {
        return Math.max(1, send.tasks().size());
    }

    private static long sizeOf(HandOver send) {
        long size = send.otherBytes();
        for (int i = 0; i < send.tasks().size(); i++) {
            size += sizeAt(send.tasks(), i);
        }
        return size;
    }

    private static long sizeAt(List<RoutedTask> tasks, int index) {
        return tasks.get(index).sizeAfter(index == 0 ? null : tasks.get(index - 1));
    }

    private static boolean isSuccess(Settlement member) {
        return Outcome.isSuccess(member.outcome());
    }

    private static void checkSize(int tasks, long bytes) {
        if (tasks > MOST_TASKS || bytes > MOST_BYTES) {
            throw new MessageTooLargeException(
                    "A step may hand over %d tasks and %d MiB, headers included. Use a cursor to send them in several steps."
                            .formatted(MOST_TASKS, MOST_BYTES >> 20));
        }
    }
}

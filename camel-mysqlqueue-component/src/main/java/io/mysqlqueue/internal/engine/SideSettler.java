package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.QueueRow;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Deletes a large batch of finished tasks on a second connection while the feeder claims the next, since the server
 * works on each connection with one core. Its thread exists only while a consumer is that busy.
 */
final class SideSettler implements AutoCloseable {
    /** Below this, the second transaction costs more than it saves. */
    private static final int SMALLEST_BATCH = 64;

    private final Settler settler;
    private final ExecutorService thread;

    SideSettler(Settler settler, Threads threads, String name) {
        this.settler = settler;
        thread = new ThreadPoolExecutor(
                0, 1, 10, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), body -> threads.newThread(name, body));
    }

    /** A claim must see the tasks that have come back and the slots that are free, so those cannot be written beside it. */
    static boolean suits(Prefetch.Order order, QueueRow queue) {
        return order.tasks() > 0
                && order.settlements().size() >= SMALLEST_BATCH
                && queue.arguments().maxConcurrency() == null
                && order.settlements().stream().allMatch(settlement -> settlement.outcome() instanceof Outcome.Done);
    }

    /** Returns the claim once both have ended, so unwritten outcomes never pile up. */
    Claimer.Claim settleBeside(List<Settlement> finished, Supplier<Claimer.Claim> claim) {
        CompletableFuture<Void> written = CompletableFuture.runAsync(() -> settler.settle(finished), thread);
        try {
            return claim.get();
        } finally {
            written.exceptionally(failure -> {
                        settler.later(finished);
                        return null;
                    })
                    .join();
        }
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}

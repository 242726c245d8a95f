package io.mysqlqueue.internal.engine;

import io.mysqlqueue.api.DatabaseException;
import io.mysqlqueue.api.MySqlQueueException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Lets concurrent sends share an INSERT and a commit. There is no writer thread and no timer: a sender that finds no
 * write under way writes at once, and those that arrive meanwhile are written together by the first of them.
 */
final class SharedSends {
    private static final int MOST_SHARING = 256;

    /** What a waiting sender is told. */
    private sealed interface Word {}

    private record Stored(Admission.Verdict verdict) implements Word {}

    private record Failed(Throwable failure) implements Word {}

    private enum Turn implements Word {
        WRITE_FOR_ALL,
        WRITE_ALONE
    }

    private record Waiter(Routed send, CompletableFuture<Word> word) {}

    private final Function<List<Routed>, List<Admission.Verdict>> write;
    private final Deque<Waiter> waiting = new ArrayDeque<>();
    private boolean writing;

    SharedSends(Function<List<Routed>, List<Admission.Verdict>> write) {
        this.write = write;
    }

    Admission.Verdict send(Routed send) {
        Waiter self = new Waiter(send, new CompletableFuture<>());
        // The wait ignores interrupts, since the message may be on its way; the writer's timeouts bound it.
        Word word = enter(self) ? Turn.WRITE_FOR_ALL : self.word().join();
        if (word == Turn.WRITE_FOR_ALL) {
            word = writeForAll();
        }
        if (word instanceof Stored stored) {
            return stored.verdict();
        }
        if (word instanceof Failed failed) {
            throw failed.failure() instanceof RuntimeException unchecked
                    ? unchecked
                    : new MySqlQueueException("The send failed: " + failed.failure(), failed.failure());
        }
        return write.apply(List.of(send)).get(0);
    }

    /** Writes the batch whose first waiter is this thread, tells the others, and returns its own word. */
    private Word writeForAll() {
        List<Waiter> batch = takeBatch();
        List<? extends Word> words;
        try {
            words = write.apply(batch.stream().map(Waiter::send).toList()).stream()
                    .map(Stored::new)
                    .toList();
        } catch (RuntimeException | Error failure) {
            // A refusal may be one message's fault. Nothing was stored, so each can find out for itself.
            boolean refused = failure instanceof DatabaseException database && !database.isRetryable();
            words = Collections.nCopies(
                    batch.size(), refused && batch.size() > 1 ? Turn.WRITE_ALONE : new Failed(failure));
        }
        for (int i = 1; i < batch.size(); i++) {
            batch.get(i).word().complete(words.get(i));
        }
        // Last, so that those just woken can join the next batch.
        passTurn();
        return words.get(0);
    }

    private synchronized boolean enter(Waiter waiter) {
        waiting.add(waiter);
        boolean first = !writing;
        writing = true;
        return first;
    }

    private synchronized List<Waiter> takeBatch() {
        List<Waiter> batch = new ArrayList<>();
        while (!waiting.isEmpty() && batch.size() < MOST_SHARING) {
            batch.add(waiting.remove());
        }
        return batch;
    }

    private synchronized void passTurn() {
        Waiter next = waiting.peek();
        writing = next != null;
        if (next != null) {
            next.word().complete(Turn.WRITE_FOR_ALL);
        }
    }
}

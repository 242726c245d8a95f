package io.mysqlqueue.internal.engine;

/** Makes the engine's threads, so that the host can name them its own way. */
@FunctionalInterface
public interface Threads {

    /** Returns a thread that has not been started. */
    Thread newThread(String name, Runnable body);
}

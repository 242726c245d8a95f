package io.mysqlqueue.api;

/**
 * A declared queue.
 *
 * @param implicit true until a declaration gives it arguments
 */
public record QueueDefinition(String name, QueueArguments arguments, boolean implicit, boolean paused) {}

package io.mysqlqueue.api;

import org.jspecify.annotations.Nullable;

/**
 * A declared exchange.
 *
 * @param alternateExchange where messages go that match none of its bindings
 * @param implicit true until a declaration gives it a type
 */
public record ExchangeDefinition(
        String name, ExchangeType type, @Nullable String alternateExchange, boolean implicit) {}

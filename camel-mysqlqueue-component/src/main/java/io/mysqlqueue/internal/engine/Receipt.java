package io.mysqlqueue.internal.engine;

import org.jspecify.annotations.Nullable;

/**
 * What became of a message that was sent.
 *
 * @param id its task in the first queue by name, or null if it reached none
 * @param duplicate whether every queue already had its dedupKey, in which case the id is the first send's
 */
public record Receipt(@Nullable Long id, boolean duplicate) {}

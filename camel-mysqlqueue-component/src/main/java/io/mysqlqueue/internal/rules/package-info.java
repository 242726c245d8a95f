/** Pure functions: matching, death history, backoff, encodings. Not for applications. */
@NullMarked
package io.mysqlqueue.internal.rules;

import org.jspecify.annotations.NullMarked;

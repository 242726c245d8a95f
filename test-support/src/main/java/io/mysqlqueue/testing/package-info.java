/** Throw-away servers and processes for the tests, the demo and the benchmark. */
@NullMarked
package io.mysqlqueue.testing;

import org.jspecify.annotations.NullMarked;

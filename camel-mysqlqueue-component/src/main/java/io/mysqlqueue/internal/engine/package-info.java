/** Sending, claiming, settling, leases and sweeping: threads and policy. Not for applications. */
@NullMarked
package io.mysqlqueue.internal.engine;

import org.jspecify.annotations.NullMarked;

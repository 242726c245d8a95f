/** Every SQL statement, the migrations and transactions. Not for applications. */
@NullMarked
package io.mysqlqueue.internal.store;

import org.jspecify.annotations.NullMarked;

/** What bin/bench runs. */
@NullMarked
package io.mysqlqueue.bench;

import org.jspecify.annotations.NullMarked;

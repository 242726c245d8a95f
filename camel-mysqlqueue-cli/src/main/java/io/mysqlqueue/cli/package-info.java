/** The mysqlqueue command. */
@NullMarked
package io.mysqlqueue.cli;

import org.jspecify.annotations.NullMarked;

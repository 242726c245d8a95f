/** The web console: a JSON interface, and static pages that use it. */
@NullMarked
package io.mysqlqueue.cli.console;

import org.jspecify.annotations.NullMarked;

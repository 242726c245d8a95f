/** What the command and the console both show and do. */
@NullMarked
package io.mysqlqueue.cli.view;

import org.jspecify.annotations.NullMarked;

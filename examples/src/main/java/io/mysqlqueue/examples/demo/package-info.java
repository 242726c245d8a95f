/** What bin/demo runs. */
@NullMarked
package io.mysqlqueue.examples.demo;

import org.jspecify.annotations.NullMarked;

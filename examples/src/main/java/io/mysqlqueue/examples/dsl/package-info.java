/** One worker, wired from Java, Spring XML and YAML. */
@NullMarked
package io.mysqlqueue.examples.dsl;

import org.jspecify.annotations.NullMarked;

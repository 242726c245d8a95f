/** A shop that moves one of its ECOS workers to Java, and leaves another in PHP. */
@NullMarked
package io.mysqlqueue.examples.ecos;

import org.jspecify.annotations.NullMarked;

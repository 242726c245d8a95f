/** The {@code mysqlqueue:} component, its endpoints, and routes for bean workers. */
@NullMarked
package io.mysqlqueue.camel;

import org.jspecify.annotations.NullMarked;

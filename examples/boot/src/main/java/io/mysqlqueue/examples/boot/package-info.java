/** A Spring Boot application with JPA. Run it with {@code bin/example boot}. */
@NullMarked
package io.mysqlqueue.examples.boot;

import org.jspecify.annotations.NullMarked;

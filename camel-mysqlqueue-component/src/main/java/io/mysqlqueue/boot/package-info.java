/** Spring Boot's auto-configuration. */
@NullMarked
package io.mysqlqueue.boot;

import org.jspecify.annotations.NullMarked;

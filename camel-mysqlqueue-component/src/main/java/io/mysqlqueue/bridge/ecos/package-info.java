/** Route templates that move tasks between the queue table of an ECOS shop and queues here. */
@NullMarked
package io.mysqlqueue.bridge.ecos;

import org.jspecify.annotations.NullMarked;

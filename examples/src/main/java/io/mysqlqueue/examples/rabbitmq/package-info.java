/** A shop that moves its unpaid orders off RabbitMQ while their TTLs are running. */
@NullMarked
package io.mysqlqueue.examples.rabbitmq;

import org.jspecify.annotations.NullMarked;

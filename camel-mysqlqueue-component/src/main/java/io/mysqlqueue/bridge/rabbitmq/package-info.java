/** Route templates that move messages between RabbitMQ and this queue. They need camel-spring-rabbitmq. */
@NullMarked
package io.mysqlqueue.bridge.rabbitmq;

import org.jspecify.annotations.NullMarked;

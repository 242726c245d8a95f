/** The routes of a small shop. */
@NullMarked
package io.mysqlqueue.examples.shop;

import org.jspecify.annotations.NullMarked;

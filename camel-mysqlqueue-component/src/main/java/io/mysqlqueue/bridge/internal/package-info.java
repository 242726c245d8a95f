/** What the bridges share. It is not for applications, and may change in any release. */
@NullMarked
package io.mysqlqueue.bridge.internal;

import org.jspecify.annotations.NullMarked;

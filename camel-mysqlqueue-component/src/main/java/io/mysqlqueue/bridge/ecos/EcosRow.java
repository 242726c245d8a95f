package io.mysqlqueue.bridge.ecos;

import java.time.Instant;

/** What a task keeps when it crosses a bridge. */
@SuppressWarnings("ArrayRecordComponent") // params are large, and never compared
record EcosRow(String title, Instant startTime, String cursor, byte[] params) {}

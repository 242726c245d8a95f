package io.mysqlqueue.internal.engine;

import java.time.Duration;

/** The component's options that the engine needs. */
public record Settings(
        String tablePrefix,
        boolean autoCreateSchema,
        Duration pollInterval,
        Duration leaseTimeout,
        Duration networkTimeout) {

    public static final Settings DEFAULT =
            new Settings("mysqlqueue_", true, Duration.ofMillis(100), Duration.ofSeconds(30), Duration.ofSeconds(60));
}

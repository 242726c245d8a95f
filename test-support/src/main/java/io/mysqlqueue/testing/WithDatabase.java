package io.mysqlqueue.testing;

import java.io.IOException;

/** Runs a command with MYSQLQUEUE_URL, MYSQLQUEUE_USER and MYSQLQUEUE_PASSWORD naming a throw-away database. */
public final class WithDatabase {
    private WithDatabase() {}

    public static void main(String[] command) throws IOException, InterruptedException {
        int status;
        try (DatabaseServer server = DatabaseServer.dedicated();
                TestDatabase database = new TestDatabase(server)) {
            ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
            builder.environment().putAll(database.environment());
            status = builder.start().waitFor();
        }
        System.exit(status);
    }
}

package io.mysqlqueue.examples.demo;

import com.zaxxer.hikari.HikariDataSource;
import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.TestDatabase;
import java.io.PrintStream;
import javax.sql.DataSource;

/** Runs every scene, on the database that the environment names or on a throw-away one. */
public final class Demo {
    private Demo() {}

    public static void main(String[] arguments) throws Exception {
        if (DatabaseServer.fromEnvironment("MYSQLQUEUE_").isPresent()) {
            System.out.println(
                    "Using the database at MYSQLQUEUE_URL. The demo makes tables named demo_*, and drops them.");
            try (HikariDataSource pool = TestDatabase.poolFromEnvironment(config -> {})) {
                run(pool, System.out);
            }
        } else {
            System.out.println("Starting a throw-away database.");
            try (DatabaseServer server = DatabaseServer.dedicated();
                    TestDatabase database = new TestDatabase(server)) {
                run(database.dataSource(), System.out);
            }
        }
    }

    static void run(DataSource dataSource, PrintStream out) throws Exception {
        try (Stage stage = new Stage(dataSource, out)) {
            OrderScenes.play(stage);
            MailingScene.play(stage);
            WorkerScenes.play(stage);
            stage.scene("Done.");
        }
    }
}

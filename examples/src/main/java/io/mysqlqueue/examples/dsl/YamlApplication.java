package io.mysqlqueue.examples.dsl;

import com.zaxxer.hikari.HikariDataSource;
import io.mysqlqueue.testing.TestDatabase;
import javax.sql.DataSource;
import org.apache.camel.main.Main;

/** camel-main with welcome.yaml. Run it with {@code bin/example yaml}. */
public final class YamlApplication {
    private YamlApplication() {}

    public static void main(String[] arguments) throws Exception {
        try (HikariDataSource pool = TestDatabase.poolFromEnvironment(config -> {})) {
            Mailer mailer = new Mailer();
            Main main = start(pool, mailer);
            try {
                main.getCamelTemplate().sendBody("direct:signUp", "ann@example.org");
                System.out.println(mailer.awaitMail());
            } finally {
                main.stop();
            }
        }
    }

    static Main start(DataSource dataSource, Mailer mailer) {
        Main main = new Main();
        main.bind("dataSource", dataSource);
        main.bind("mailer", mailer);
        main.configure().withRoutesIncludePattern("dsl/welcome.yaml");
        main.start();
        return main;
    }
}

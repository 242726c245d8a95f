package io.mysqlqueue.examples.dsl;

import com.zaxxer.hikari.HikariDataSource;
import io.mysqlqueue.testing.TestDatabase;
import javax.sql.DataSource;
import org.apache.camel.ProducerTemplate;
import org.springframework.context.support.GenericXmlApplicationContext;

/** Spring with welcome.xml. Run it with {@code bin/example xml}. */
public final class XmlApplication {
    private XmlApplication() {}

    public static void main(String[] arguments) throws InterruptedException {
        Mailer mailer = new Mailer();
        try (HikariDataSource pool = TestDatabase.poolFromEnvironment(config -> {});
                GenericXmlApplicationContext spring = start(pool, mailer)) {
            spring.getBean(ProducerTemplate.class).sendBody("direct:signUp", "ann@example.org");
            System.out.println(mailer.awaitMail());
        }
    }

    static GenericXmlApplicationContext start(DataSource dataSource, Mailer mailer) {
        GenericXmlApplicationContext spring = new GenericXmlApplicationContext();
        spring.getBeanFactory().registerSingleton("dataSource", dataSource);
        spring.getBeanFactory().registerSingleton("mailer", mailer);
        spring.load("dsl/welcome.xml");
        spring.refresh();
        return spring;
    }
}

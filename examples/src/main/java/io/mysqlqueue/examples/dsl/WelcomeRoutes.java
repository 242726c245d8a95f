package io.mysqlqueue.examples.dsl;

import org.apache.camel.builder.RouteBuilder;

/** The Java twin of welcome.xml and welcome.yaml. */
public final class WelcomeRoutes extends RouteBuilder {

    @Override
    public void configure() {
        from("direct:signUp").to("mysqlqueue:member.welcome?title=Welcome $simple{body}");

        from("mysqlqueue:member.welcome?concurrentConsumers=4&messageTtl=1d").bean("mailer", "welcome");
    }
}

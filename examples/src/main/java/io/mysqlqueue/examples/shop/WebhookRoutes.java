package io.mysqlqueue.examples.shop;

import io.mysqlqueue.camel.MySqlQueueConstants;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;

/** Posts each customer's events in order, and customers side by side. A partner's Retry-After holds only its own. */
public final class WebhookRoutes extends RouteBuilder {

    @Override
    public void configure() {
        from("direct:event").to("mysqlqueue:webhook?maxConcurrency=20&groupKey=customer-$simple{header.customer}");

        from("mysqlqueue:webhook?concurrentConsumers=8")
                .to("{{partnerUrl}}?httpMethod=POST&okStatusCodeRange=200-299,429&automaticRetriesDisabled=true")
                .filter(header(Exchange.HTTP_RESPONSE_CODE).isEqualTo(429))
                .setHeader(MySqlQueueConstants.OUTCOME, constant(MySqlQueueConstants.REQUEUE))
                .setHeader(MySqlQueueConstants.DELAY, simple("${header.Retry-After}s"));
    }
}

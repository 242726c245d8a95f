package io.mysqlqueue.examples.shop;

import org.apache.camel.builder.RouteBuilder;

/** A bounded queue behind a topic exchange. When it is full, its oldest tasks go to a dead-letter queue. */
public final class PriceRoutes extends RouteBuilder {

    @Override
    public void configure() {
        from("direct:priceChanged")
                .to("mysqlqueue:exchange:catalog?exchangeType=topic&routingKey=price.$simple{header.sku}");

        from("mysqlqueue:price.feed?exchangeName=catalog&bindingKeys=price.*&maxLength=3&deadLetterQueue=price.missed")
                .routeId("priceFeed")
                .autoStartup(false)
                .to("log:prices");
    }
}

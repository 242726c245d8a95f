<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="
         http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
         http://camel.apache.org/schema/spring http://camel.apache.org/schema/spring/camel-spring.xsd">

  <!-- The application supplies a DataSource and a ConnectionFactory. -->
  <bean class="io.mysqlqueue.bridge.rabbitmq.RabbitMqBridges" factory-method="addTo">
    <constructor-arg ref="camel"/>
  </bean>

  <camelContext id="camel" xmlns="http://camel.apache.org/schema/spring">
    <templatedRoute routeTemplateRef="mysqlqueue-from-rabbitmq">
      <parameter name="rabbitQueue" value="mail.requested"/>
      <parameter name="queue" value="mail"/>
    </templatedRoute>
    <templatedRoute routeTemplateRef="mysqlqueue-to-rabbitmq">
      <parameter name="queue" value="mail"/>
      <parameter name="rabbitQueue" value="mail.ready"/>
    </templatedRoute>
  </camelContext>
</beans>

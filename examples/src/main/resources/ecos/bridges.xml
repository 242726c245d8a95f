<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="
         http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
         http://camel.apache.org/schema/spring http://camel.apache.org/schema/spring/camel-spring.xsd">

  <!-- The application supplies the beans dataSource and shop. -->
  <bean id="mysqlqueue" class="io.mysqlqueue.camel.MySqlQueueComponent">
    <property name="dataSource" ref="dataSource"/>
  </bean>
  <bean class="io.mysqlqueue.bridge.ecos.EcosBridges" factory-method="addTo">
    <constructor-arg ref="camel"/>
  </bean>
  <camelContext id="camel" xmlns="http://camel.apache.org/schema/spring">
    <templatedRoute routeTemplateRef="mysqlqueue-from-ecos">
      <parameter name="dataSource" value="shop"/>
      <parameter name="workers" value="b2c_queue.send_msg"/>
    </templatedRoute>
    <templatedRoute routeTemplateRef="mysqlqueue-to-ecos">
      <parameter name="dataSource" value="shop"/>
      <parameter name="queue" value="image_rebuild.run"/>
    </templatedRoute>
  </camelContext>
</beans>

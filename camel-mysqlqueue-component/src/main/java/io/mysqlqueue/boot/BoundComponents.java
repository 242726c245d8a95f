package io.mysqlqueue.boot;

import io.mysqlqueue.camel.MySqlQueueComponent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Component;
import org.apache.camel.spi.ComponentCustomizer;
import org.apache.camel.support.PropertyBindingSupport;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;

/** Gives each mysqlqueue component its properties, and stops it with the application. */
final class BoundComponents implements ComponentCustomizer, DisposableBean {
    private final Binder binder;
    private final List<Component> components = new CopyOnWriteArrayList<>();

    BoundComponents(Binder binder) {
        this.binder = binder;
    }

    /** Camel does the binding, so {@code #bean:} references work and a misspelt option fails. */
    @Override
    public void configure(String name, Component component) {
        if (!(component instanceof MySqlQueueComponent)) {
            return;
        }
        components.add(component);
        Map<String, Object> options = new HashMap<>();
        binder.bind("camel.component." + name, Bindable.mapOf(String.class, String.class))
                // An environment variable's POLL_INTERVAL arrives as poll.interval.
                .ifBound(bound -> bound.forEach((key, value) -> options.put(key.replaceAll("[.-]", ""), value)));
        PropertyBindingSupport.build()
                .withIgnoreCase(true)
                .withMandatory(true)
                .withConfigurer(component.getComponentPropertyConfigurer())
                .bind(component.getCamelContext(), component, options);
    }

    /** A component can start before Camel does. If the application then fails, Camel does not stop it. */
    @Override
    public void destroy() {
        components.forEach(Component::stop);
    }
}

package io.mysqlqueue.examples.boot;

import jakarta.persistence.EntityManager;
import java.util.List;
import org.apache.camel.ProducerTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Checkout {
    private final EntityManager entities;
    private final ProducerTemplate camel;

    Checkout(EntityManager entities, ProducerTemplate camel) {
        this.entities = entities;
        this.camel = camel;
    }

    @Transactional
    public void buy(String item, Runnable payment) {
        Purchase purchase = new Purchase();
        purchase.item = item;
        entities.persist(purchase);
        camel.sendBody("mysqlqueue:exchange:orders?routingKey=order.new", item);
        payment.run();
    }

    List<String> shipped() {
        return entities.createQuery("SELECT p.item FROM Purchase p WHERE p.shipped", String.class)
                .getResultList();
    }
}

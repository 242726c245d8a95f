package io.mysqlqueue.examples.boot;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Purchase {
    @Id
    String item = "";

    boolean shipped;
}

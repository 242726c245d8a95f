package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Transactions;

/** The parts that every duty shares. None has a thread of its own. */
record Core(
        Transactions transactions,
        Catalog catalog,
        Signals signals,
        Groups groups,
        DeadLetters deadLetters,
        Settler settler) {

    static Core on(Transactions transactions) {
        Catalog catalog = new Catalog(transactions);
        Signals signals = new Signals(catalog);
        Groups groups = new Groups(transactions, signals);
        DeadLetters deadLetters = new DeadLetters(catalog, signals, groups);
        Settler settler = new Settler(transactions, catalog, signals, groups, deadLetters);
        return new Core(transactions, catalog, signals, groups, deadLetters, settler);
    }
}

package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Transactions;

/** The parts that every duty shares. None has a thread of its own. */
record Core(
        Transactions transactions,
        Catalog catalog,
        Signals signals,
        Groups groups,
        DeadLetters deadLetters,
        Settler settler,
        Holdings holdings,
        BodyBudget bodies,
        Activity activity) {

    static Core on(Transactions transactions) {
        Catalog catalog = new Catalog(transactions);
        Signals signals = new Signals(catalog);
        Groups groups = new Groups(transactions, signals);
        Activity activity = new Activity();
        DeadLetters deadLetters = new DeadLetters(catalog, signals, groups, activity);
        Holdings holdings = new Holdings();
        Settler settler = new Settler(transactions, catalog, signals, groups, deadLetters, holdings, activity);
        return new Core(
                transactions, catalog, signals, groups, deadLetters, settler, holdings, new BodyBudget(), activity);
    }
}

package io.mysqlqueue.bench;

/** One round's messages a second, with the database's statements and commits for each message. */
record Sample(double rate, double statements, double commits) {}

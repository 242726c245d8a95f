package io.mysqlqueue.cli;

/** Ends a command with a message and an exit code. */
final class Failure extends RuntimeException {
    static final int FAILED = 1;
    static final int USAGE = 2;
    static final int PROBLEM = 3;
    static final int NOT_FOUND = 4;
    static final int NOT_CONFIRMED = 5;

    private static final long serialVersionUID = 1;

    private final int exitCode;

    Failure(int exitCode, String message) {
        super(message);
        this.exitCode = exitCode;
    }

    int exitCode() {
        return exitCode;
    }
}

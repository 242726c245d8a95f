package io.mysqlqueue.testing;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * A server process on loopback, with its data in a temporary folder. It runs the installed mariadbd, or the MySQL
 * program that MYSQLQUEUE_TEST_MYSQLD names. It is stopped and removed when the JVM exits, if not before.
 */
public final class PrivateServer implements AutoCloseable {
    private static final @Nullable String MYSQLD = System.getenv("MYSQLQUEUE_TEST_MYSQLD");
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final Path folder;
    private final int port = Processes.freePort();
    private final List<String> options;
    private @Nullable Process process;

    private PrivateServer(Path folder, List<String> options) {
        this.folder = folder;
        this.options = options;
    }

    public static PrivateServer start(String... options) {
        PrivateServer server = new PrivateServer(Processes.temporaryFolder("mysqlqueue-db"), List.of(options));
        Runtime.getRuntime().addShutdownHook(new Thread(server::close));
        Processes.run(
                server.command(
                        MYSQLD != null ? MYSQLD : Processes.find("mariadb-install-db", "mariadb-server-core"),
                        MYSQLD != null
                                ? List.of("--initialize-insecure")
                                : List.of("--auth-root-authentication-method=normal", "--skip-test-db")),
                server.log());
        server.restart();
        return server;
    }

    static boolean isChosen() {
        return MYSQLD != null;
    }

    public int port() {
        return port;
    }

    public DatabaseServer server() {
        String url = "jdbc:mysql://127.0.0.1:%d/?sslMode=DISABLED&allowPublicKeyRetrieval=true".formatted(port);
        return new DatabaseServer(url, "root", "", this::close);
    }

    /** Ends the process as a crash would. */
    public synchronized void kill() {
        if (process != null) {
            Processes.kill(process);
            process = null;
        }
    }

    /** Starts the process on the same port and data, killing it first if it runs, and waits until it answers. */
    public synchronized void restart() {
        kill();
        List<String> arguments = new ArrayList<>(List.of(
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + folder.resolve("socket"),
                "--pid-file=" + folder.resolve("pid"),
                "--max-connections=1000",
                "--innodb-buffer-pool-size=512M"));
        arguments.addAll(MYSQLD != null ? List.of("--mysqlx=OFF", "--performance-schema=OFF") : List.of());
        arguments.addAll(options);
        Process started = Processes.start(
                command(MYSQLD != null ? MYSQLD : Processes.find("mariadbd", "mariadb-server-core"), arguments), log());
        process = started;
        Processes.awaitReady(started, log(), PATIENCE, () -> server().execute("DO 1"));
    }

    @Override
    public synchronized void close() {
        kill();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    private List<String> command(String program, List<String> arguments) {
        List<String> command =
                new ArrayList<>(List.of(program, "--no-defaults", "--datadir=" + folder.resolve("data")));
        // A server that starts deletes the temporary tables that it finds, even if they are another's.
        command.add("--tmpdir=" + folder);
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=root");
        }
        command.addAll(arguments);
        return command;
    }

    private Path log() {
        return folder.resolve("log");
    }
}

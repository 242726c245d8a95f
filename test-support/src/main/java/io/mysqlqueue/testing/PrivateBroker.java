package io.mysqlqueue.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/** A broker process on loopback, with its data in a temporary folder. A restart kills it as a crash would. */
final class PrivateBroker extends RabbitBroker {
    // Debian's script on the PATH switches to the system's user and folders; this is the one behind it.
    private static final Path DEBIAN = Path.of("/usr/lib/rabbitmq/bin/rabbitmq-server");
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final String program =
            Files.isExecutable(DEBIAN) ? DEBIAN.toString() : Processes.find("rabbitmq-server", "rabbitmq-server");
    private final Path folder = Processes.temporaryFolder("mysqlqueue-rabbitmq");
    private final int port = Processes.freePort();
    private final int epmdPort = Processes.freePort();
    // Erlang would otherwise start this name service as a daemon, which outlives the broker.
    private final Process epmd = Processes.start(
            List.of(Processes.find("epmd", "rabbitmq-server"), "-address", host(), "-port", "" + epmdPort), log());
    private @Nullable Process process;

    private PrivateBroker() {}

    static PrivateBroker start() {
        PrivateBroker broker = new PrivateBroker();
        Runtime.getRuntime().addShutdownHook(new Thread(broker::close));
        Processes.awaitReady(broker.epmd, broker.log(), PATIENCE, broker::callEpmd);
        broker.write("plugins", "[].\n");
        broker.write("rabbitmq.conf", """
                listeners.tcp.1 = 127.0.0.1:%d
                distribution.listener.interface = 127.0.0.1
                """.formatted(broker.port));
        broker.restart();
        return broker;
    }

    @Override
    public String host() {
        return "127.0.0.1";
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public synchronized void restart() {
        kill();
        ProcessBuilder builder = new ProcessBuilder(program).directory(folder.toFile());
        Map<String, String> environment = builder.environment();
        environment.keySet().removeIf(name -> name.startsWith("RABBITMQ_"));
        environment.put("HOME", folder.toString());
        environment.put("ERL_EPMD_ADDRESS", host());
        environment.put("ERL_EPMD_PORT", "" + epmdPort);
        environment.put("RABBITMQ_NODENAME", "test@localhost");
        environment.put("RABBITMQ_DIST_PORT", "" + Processes.freePort());
        // Idle schedulers spin by default, which starves the tests on a small machine.
        environment.put("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", "+sbwt none +sbwtdcpu none +sbwtdio none");
        Map.of(
                        "RABBITMQ_CONF_ENV_FILE", "env.conf",
                        "RABBITMQ_CONFIG_FILE", "rabbitmq.conf",
                        "RABBITMQ_ADVANCED_CONFIG_FILE", "advanced.config",
                        "RABBITMQ_ENABLED_PLUGINS_FILE", "plugins",
                        "RABBITMQ_MNESIA_BASE", "data",
                        "RABBITMQ_LOG_BASE", "logs",
                        "RABBITMQ_PID_FILE", "pid")
                .forEach((name, file) ->
                        environment.put(name, folder.resolve(file).toString()));
        Process started = Processes.start(builder, log());
        process = started;
        Processes.awaitReady(started, log(), PATIENCE, () -> connect().abort());
    }

    @Override
    public synchronized void close() {
        kill();
        Processes.kill(epmd);
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    private void kill() {
        if (process != null) {
            Processes.kill(process);
            process = null;
        }
    }

    private void callEpmd() {
        try {
            new Socket(host(), epmdPort).close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void write(String file, String text) {
        try {
            Files.writeString(folder.resolve(file), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path log() {
        return folder.resolve("log");
    }
}

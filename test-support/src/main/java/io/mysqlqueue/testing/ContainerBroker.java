package io.mysqlqueue.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.RabbitMQContainer;

/** RabbitMQ in a container. */
final class ContainerBroker extends RabbitBroker {
    private final RabbitMQContainer container = new RabbitMQContainer("rabbitmq:3.10-management");

    ContainerBroker() {
        container.start();
    }

    @Override
    public String host() {
        return container.getHost();
    }

    @Override
    public int port() {
        return container.getAmqpPort();
    }

    // Restarting the container itself would change its port.
    @Override
    public void restart() {
        try {
            ExecResult result = container.execInContainer("sh", "-c", "rabbitmqctl stop_app && rabbitmqctl start_app");
            if (result.getExitCode() != 0) {
                throw new IllegalStateException("The broker did not restart: " + result.getStderr());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        container.stop();
    }
}

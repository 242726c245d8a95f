package io.mysqlqueue.bench;

import io.mysqlqueue.testing.TestDatabase;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.integration.jdbc.store.JdbcChannelMessageStore;
import org.springframework.integration.jdbc.store.channel.MySqlChannelMessageStoreQueryProvider;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.messaging.Message;
import org.springframework.messaging.support.GenericMessage;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring Integration's JDBC channel store, polled in transactions as its transactional poller does. */
final class SpringIntegration implements Contender {
    static final String NAME = "Spring Integration JDBC";

    private final JdbcChannelMessageStore store;
    private final TransactionTemplate transaction;
    private final ExecutorService pollers = Executors.newFixedThreadPool(WORKERS);
    private volatile boolean closed;

    SpringIntegration(TestDatabase database) {
        DataSource pool = Contender.tunedPool(database);
        new ResourceDatabasePopulator(new ClassPathResource("org/springframework/integration/jdbc/schema-mysql.sql"))
                .execute(pool);
        store = new JdbcChannelMessageStore(pool);
        store.setChannelMessageStoreQueryProvider(new MySqlChannelMessageStoreQueryProvider());
        store.afterPropertiesSet();
        transaction = new TransactionTemplate(new DataSourceTransactionManager(pool));
        transaction.setIsolationLevel(TransactionDefinition.ISOLATION_READ_COMMITTED);
    }

    @Override
    public void send(String body) {
        store.addMessageToGroup("bench", new GenericMessage<>(body));
    }

    @Override
    public void startConsuming(Consumer<String> worker) {
        for (int i = 0; i < WORKERS; i++) {
            pollers.execute(() -> {
                while (!closed) {
                    poll(worker);
                }
            });
        }
    }

    @Override
    public void close() throws InterruptedException {
        closed = true;
        pollers.shutdown();
        if (!pollers.awaitTermination(1, TimeUnit.MINUTES)) {
            throw new IllegalStateException("The pollers did not stop");
        }
    }

    private void poll(Consumer<String> worker) {
        try {
            transaction.executeWithoutResult(status -> {
                Message<?> message = store.pollMessageFromGroup("bench");
                if (message != null) {
                    worker.accept(message.getPayload().toString());
                }
            });
        } catch (ConcurrencyFailureException deadlock) {
            Thread.onSpinWait();
        }
    }
}

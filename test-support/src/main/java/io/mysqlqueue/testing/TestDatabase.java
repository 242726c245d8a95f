package io.mysqlqueue.testing;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.springframework.jdbc.core.JdbcTemplate;

/** An empty database with a pool on it. Closing it drops it. */
public final class TestDatabase implements AutoCloseable {
    private final DatabaseServer server;
    private final String name = "mysqlqueue_" + UUID.randomUUID().toString().replace("-", "");
    private final List<HikariDataSource> pools = new CopyOnWriteArrayList<>();
    private final HikariDataSource dataSource;

    /** Creates it on the shared server, with a default character set and collation that would damage careless text. */
    public TestDatabase() {
        this(DatabaseServer.shared());
    }

    public TestDatabase(DatabaseServer server) {
        this.server = server;
        server.execute("CREATE DATABASE " + name + " CHARACTER SET latin1 COLLATE latin1_swedish_ci");
        dataSource = newPool(config -> {});
    }

    public DatabaseServer server() {
        return server;
    }

    public String name() {
        return name;
    }

    public String url() {
        return server.url(name);
    }

    public HikariDataSource dataSource() {
        return dataSource;
    }

    public JdbcTemplate jdbc() {
        return new JdbcTemplate(dataSource);
    }

    /** Opens a further pool, which closes with the database. */
    public HikariDataSource newPool(Consumer<HikariConfig> customizer) {
        HikariDataSource pool = pool(url(), server.user(), server.password(), customizer);
        pools.add(pool);
        return pool;
    }

    /** Returns the variables through which a child process finds this database. */
    public Map<String, String> environment() {
        return Map.of(
                "MYSQLQUEUE_URL", url(), "MYSQLQUEUE_USER", server.user(), "MYSQLQUEUE_PASSWORD", server.password());
    }

    /** In a child process, opens a pool on the database of its {@link #environment}. */
    public static HikariDataSource poolFromEnvironment(Consumer<HikariConfig> customizer) {
        DatabaseServer named = DatabaseServer.fromEnvironment("MYSQLQUEUE_").orElseThrow();
        return pool(named.url(), named.user(), named.password(), customizer);
    }

    @Override
    public void close() {
        pools.forEach(HikariDataSource::close);
        server.execute("DROP DATABASE " + name);
    }

    private static HikariDataSource pool(String url, String user, String password, Consumer<HikariConfig> customizer) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setUsername(user);
        config.setPassword(password);
        config.setMinimumIdle(0);
        config.setMaximumPoolSize(24);
        customizer.accept(config);
        return new HikariDataSource(config);
    }
}

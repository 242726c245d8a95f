package io.mysqlqueue.setups;

import com.zaxxer.hikari.HikariDataSource;
import io.mysqlqueue.testing.LoopbackProxy;
import io.mysqlqueue.testing.TestDatabase;
import io.mysqlqueue.testing.Waits;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import software.amazon.jdbc.Driver;
import software.amazon.jdbc.dialect.MultiAzClusterMysqlDialect;
import software.amazon.jdbc.util.CoreServicesContainer;
import software.amazon.jdbc.util.HikariCPSQLException;
import software.amazon.jdbc.util.Pair;

/**
 * AWS's JDBC wrapper with its default plugins, on what it takes for a Multi-AZ cluster. Every instance is the test's
 * server, under another spelling of 127.0.0.1, so no name is looked up. The wrapper's state is static: use one at a time.
 */
final class AwsCluster implements AutoCloseable {
    private final AtomicInteger writer = new AtomicInteger(1);
    private final LoopbackProxy network;
    private final HikariDataSource pool;

    AwsCluster(TestDatabase database) {
        network = new LoopbackProxy(database.server());
        // The real dialect reads the same from mysql.rds_topology, which a test must not add to a shared server.
        Driver.setCustomDialect(new MultiAzClusterMysqlDialect() {
            @Override
            public String getTopologyQuery() {
                return "SELECT '%1$s' id, '%1$s.test' endpoint, 0 port".formatted(instance());
            }

            @Override
            public Pair<String, String> getHostId(Connection connection) {
                return Pair.create(instance(), instance());
            }
        });
        // The wrapper connects straight to the writer only if it takes that for an instance of RDS. It goes by this
        // name for that alone.
        Driver.setPrepareHostFunc(host -> host.startsWith("127.0.0.0") ? "one.test.region.rds.amazonaws.com" : host);
        String url = network.server().url(database.name());
        int port = URI.create(url.substring("jdbc:".length())).getPort();
        pool = database.newPool(config -> {
            config.setJdbcUrl(url.replace("jdbc:", "jdbc:aws-wrapper:"));
            // AWS recommends this, which keeps a connection in the pool after the wrapper has moved it.
            config.setExceptionOverrideClassName(HikariCPSQLException.class.getName());
            Map.of(
                            "enableTelemetry", "false",
                            "clusterId", database.name() + port,
                            "clusterInstanceHostPattern", "127.0.0.?:" + port,
                            "clusterTopologyRefreshRateMs", "200",
                            "endpointSubstitutionRole", "writer")
                    .forEach(config::addDataSourceProperty);
        });
    }

    HikariDataSource pool() {
        return pool;
    }

    /** Makes another instance the writer, and cuts every connection. The wrapper moves each when it is next used. */
    void changeWriter() {
        writer.incrementAndGet();
        network.cut();
    }

    /** Returns once the pool's connections are all new ones, which report the writer's host. */
    void awaitWriter() {
        Waits.await().ignoreExceptionsInstanceOf(SQLException.class).until(() -> {
            try (Connection connection = pool.getConnection()) {
                return connection.isValid(0)
                        && connection.getMetaData().getURL().contains("//127.0.0." + instance() + ":");
            } finally {
                pool.getHikariPoolMXBean().softEvictConnections();
            }
        });
    }

    @Override
    public void close() {
        pool.close();
        CoreServicesContainer.getInstance().getMonitorService().stopAndRemoveAll();
        Driver.resetCustomDialect();
        Driver.resetPrepareHostFunc();
        network.close();
    }

    private String instance() {
        return "0".repeat(writer.get()) + "1";
    }
}

package io.mysqlqueue.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.testing.DatabaseServer;
import io.mysqlqueue.testing.PrivateServer;
import io.mysqlqueue.testing.Processes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.Awaitility;

/** Three MariaDB servers that all take writes. Each client has a server of its own until that one is killed. */
final class Galera implements Cluster {
    private static final String PROVIDER = "/usr/lib/galera/libgalera_smm.so";
    private static final int SERVERS = 3;

    private final List<PrivateServer> servers = new ArrayList<>();

    Galera(String... options) {
        assertThat(Path.of(PROVIDER)).as("Debian's galera-4").exists();
        List<String> addresses = Stream.generate(() -> "127.0.0.1:" + Processes.freePort())
                .limit(SERVERS)
                .toList();
        for (String address : addresses) {
            List<String> all = new ArrayList<>(List.of(options));
            all.addAll(List.of(
                    "--binlog-format=ROW",
                    "--innodb-autoinc-lock-mode=2",
                    "--wsrep-on=ON",
                    "--wsrep-provider=" + PROVIDER,
                    "--wsrep-cluster-address=gcomm://" + (servers.isEmpty() ? "" : addresses.get(0)),
                    "--wsrep-node-address=" + address,
                    // The servers are all empty when they join, so there is no state to copy.
                    "--wsrep-sst-method=skip",
                    "--wsrep-provider-options=gmcast.listen_addr=tcp://%s;ist.recv_addr=127.0.0.1:%d;ist.recv_bind=127.0.0.1;gcache.size=32M"
                            .formatted(address, Processes.freePort())));
            servers.add(PrivateServer.start(all.toArray(String[]::new)));
            awaitAgreement();
        }
    }

    @Override
    public DatabaseServer serverFor(int client) {
        return servers.get(client % servers.size()).server();
    }

    /** Kills the last server for good. Its client moves to the first. */
    @Override
    public void crash() {
        servers.remove(servers.size() - 1).close();
        awaitAgreement();
    }

    @Override
    public void switchOver() {
        throw new UnsupportedOperationException("Every server is a writer");
    }

    @Override
    public void close() {
        servers.forEach(PrivateServer::close);
    }

    private void awaitAgreement() {
        for (PrivateServer server : servers) {
            Awaitility.await()
                    .atMost(Duration.ofMinutes(2))
                    .ignoreExceptions()
                    .until(() -> status(server, "wsrep_cluster_size").equals(String.valueOf(servers.size()))
                            && status(server, "wsrep_local_state_comment").equals("Synced"));
        }
    }

    private static String status(PrivateServer server, String name) {
        return Cluster.jdbc(server.server(), "")
                .queryForObject("SHOW STATUS LIKE '" + name + "'", (row, n) -> row.getString(2));
    }
}

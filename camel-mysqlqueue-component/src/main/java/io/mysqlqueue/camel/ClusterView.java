package io.mysqlqueue.camel;

import io.mysqlqueue.spi.Election;
import io.mysqlqueue.spi.QueueNode;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.Route;
import org.apache.camel.StatefulService;
import org.apache.camel.cluster.CamelClusterEventListener;
import org.apache.camel.cluster.CamelClusterEventListener.Leadership;
import org.apache.camel.cluster.CamelClusterMember;
import org.apache.camel.cluster.CamelClusterService;
import org.apache.camel.spi.ShutdownStrategy;
import org.apache.camel.support.cluster.AbstractCamelClusterView;
import org.jspecify.annotations.Nullable;

/**
 * One namespace's election, as Camel sees it. Its members are this node and the leader, since others leave no trace.
 *
 * <p>It keeps the listeners itself. The base class calls them one by one under a lock, so a route that is slow to stop
 * would keep the others running, and one that stops during an event can deadlock (CAMEL-24626).
 */
final class ClusterView extends AbstractCamelClusterView {
    private final List<Notice> notices = new CopyOnWriteArrayList<>();
    private final CamelClusterMember local = new LocalMember();
    private final Supplier<MySqlQueueComponent> component;
    private final Runnable enter = this::enter;
    private volatile @Nullable Election election;
    private volatile String nodeName = "";
    private volatile long stoppedAt;
    private volatile Runnable ignoreRestarts = () -> {};

    ClusterView(CamelClusterService service, String namespace, Supplier<MySqlQueueComponent> component) {
        super(service, namespace);
        this.component = component;
    }

    @Override
    public Optional<CamelClusterMember> getLeader() {
        return local.isLeader()
                ? Optional.of(local)
                : Optional.ofNullable(election).map(Election::leader).map(OtherLeader::new);
    }

    @Override
    public CamelClusterMember getLocalMember() {
        return local;
    }

    @Override
    public List<CamelClusterMember> getMembers() {
        return Stream.concat(Stream.of(local), getLeader().stream()).distinct().toList();
    }

    @Override
    public void addEventListener(@Nullable CamelClusterEventListener listener) {
        if (listener instanceof CamelClusterEventListener.Membership) {
            throw new IllegalArgumentException(
                    "MySqlQueueClusterService tells only of leaders, and does not track members. Add a Leadership listener.");
        }
        if (listener instanceof Leadership leadership) {
            Notice notice = new Notice(this, leadership);
            notices.add(notice);
            Election current = election;
            if (current != null) {
                current.watch(notice);
                notice.run();
            }
        }
    }

    @Override
    public void removeEventListener(@Nullable CamelClusterEventListener listener) {
        if (listener instanceof Leadership leadership) {
            Notice notice = new Notice(this, leadership);
            notices.remove(notice);
            Optional.ofNullable(election).ifPresent(current -> current.unwatch(notice));
        }
    }

    @Override
    protected void doStart() {
        enter();
    }

    private void enter() {
        MySqlQueueComponent owner = component.get();
        QueueNode node = owner.node();
        ignoreRestarts = owner.afterRestart(enter);
        nodeName = node.name();
        Election next = node.election(getNamespace(), this::awaitsRoutes);
        election = next;
        notices.forEach(next::watch);
        next.enter();
    }

    @Override
    protected void doStop() {
        stoppedAt = System.nanoTime();
        ignoreRestarts.run();
        Optional.ofNullable(election).ifPresent(Election::resign);
        election = null;
    }

    /**
     * A master: consumer gives its view up before it stops, and before its exchanges have ended. The next leader must not
     * take the same file meanwhile. Camel does not say which routes use a view, so this waits for all that are stopping.
     */
    private boolean awaitsRoutes() {
        ShutdownStrategy strategy = getCamelContext().getShutdownStrategy();
        return System.nanoTime() - stoppedAt < strategy.getTimeUnit().toNanos(strategy.getTimeout())
                && getCamelContext().getRoutes().stream().anyMatch(this::isStopping);
    }

    private boolean isStopping(Route route) {
        return route.getConsumer() instanceof StatefulService consumer
                && !consumer.isStarted()
                && (consumer.isStopping()
                        || getCamelContext().getInflightRepository().size(route.getId()) > 0);
    }

    private record Notice(ClusterView view, Leadership listener) implements Runnable {
        @Override
        public void run() {
            if (view.notices.contains(this)) {
                listener.leadershipChanged(view, view.getLeader().orElse(null));
            }
        }
    }

    private final class LocalMember implements CamelClusterMember {
        @Override
        public String getId() {
            return nodeName;
        }

        @Override
        public boolean isLeader() {
            Election current = election;
            return current != null && current.isLeading();
        }

        @Override
        public boolean isLocal() {
            return true;
        }
    }

    private record OtherLeader(String name) implements CamelClusterMember {
        @Override
        public String getId() {
            return name;
        }

        @Override
        public boolean isLeader() {
            return true;
        }

        @Override
        public boolean isLocal() {
            return false;
        }
    }
}

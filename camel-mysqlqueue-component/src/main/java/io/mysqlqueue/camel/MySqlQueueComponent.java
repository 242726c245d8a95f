package io.mysqlqueue.camel;

import io.mysqlqueue.api.DatabaseException;
import io.mysqlqueue.api.MySqlQueue;
import io.mysqlqueue.api.MySqlQueueAdmin;
import io.mysqlqueue.api.OnConflict;
import io.mysqlqueue.camel.message.JsonBodyConverter;
import io.mysqlqueue.camel.message.RegistryBeans;
import io.mysqlqueue.camel.node.CamelThreads;
import io.mysqlqueue.camel.node.ComponentClient;
import io.mysqlqueue.camel.node.LastingConsumers;
import io.mysqlqueue.camel.node.RecentStatuses;
import io.mysqlqueue.camel.watch.RouteWatch;
import io.mysqlqueue.spi.QueueNode;
import io.mysqlqueue.spi.SendOption;
import io.mysqlqueue.spi.TestControls;
import io.mysqlqueue.spi.text.Durations;
import io.mysqlqueue.spi.text.Sizes;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.spi.HeaderFilterStrategy;
import org.apache.camel.spi.HeaderFilterStrategyAware;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.HealthCheckComponent;
import org.apache.camel.util.PropertiesHelper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.transaction.PlatformTransactionManager;

/** Durable queues in one database. For a second database, add a second component under another name. */
@Component("mysqlqueue")
public class MySqlQueueComponent extends HealthCheckComponent implements HeaderFilterStrategyAware {
    /** The server has refused the user, the password or the database's name. Waiting will not mend that. */
    private static final Set<Integer> REFUSED_LOGIN = Set.of(1044, 1045, 1049);

    /** Camel works out such an expression once, as it makes the endpoint, when there is no message. */
    private static final Pattern EVALUATED_ONCE = Pattern.compile(Stream.of(SendOption.values())
                    .map(SendOption::option)
                    .collect(Collectors.joining("|", "[?&](routingKey|", ")"))
            + "=RAW[({][^&]*(?:\\$|%24)simple(?:\\{|%7B)(?!env|sys|properties)");

    private static final Logger LOG = LoggerFactory.getLogger(MySqlQueueComponent.class);

    @Metadata(
            autowired = true,
            description =
                    "The application's connection pool. A node that consumes keeps one of its connections for the heartbeat.")
    private @Nullable DataSource dataSource;

    @Metadata(
            label = "consumer",
            description =
                    "Runs the transactions of consumers with transacted=true. By default it is the registry's Spring or JTA manager that reaches the DataSource or, if the registry has none at all, a DataSourceTransactionManager.")
    private @Nullable PlatformTransactionManager transactionManager;

    @Metadata(
            javaType = "java.time.Duration",
            description =
                    "How long the queues that this component creates or consumes keep their history, unless they have a history of their own. It is stored with them, so 0 is needed to turn it off again.")
    private @Nullable String history;

    @Metadata(
            label = "advanced",
            description = "What errors and the history call this node; its process id and host, if unset.")
    private @Nullable String nodeName;

    @Metadata(defaultValue = QueueNode.Builder.TABLE_PREFIX, description = "What the tables' names start with.")
    private String tablePrefix = QueueNode.Builder.TABLE_PREFIX;

    @Metadata(defaultValue = "true", description = "Whether to create or migrate the tables at start.")
    private boolean autoCreateSchema = true;

    @Metadata(
            label = "consumer",
            defaultValue = QueueNode.Builder.POLL_INTERVAL,
            javaType = "java.time.Duration",
            description =
                    "How often an idle node looks for tasks that it did not send itself. After it has found some, it looks up to 100 times as often for a while.")
    private String pollInterval = QueueNode.Builder.POLL_INTERVAL;

    @Metadata(
            label = "consumer",
            defaultValue = QueueNode.Builder.LEASE_TIMEOUT,
            javaType = "java.time.Duration",
            description = "How long a node may go silent before others take its tasks back. At least 1s.")
    private String leaseTimeout = QueueNode.Builder.LEASE_TIMEOUT;

    @Metadata(
            label = "producer",
            defaultValue = QueueNode.Builder.MAX_MESSAGE_SIZE,
            description = "The largest body that may be sent. The server's max_allowed_packet limits it too.")
    private String maxMessageSize = QueueNode.Builder.MAX_MESSAGE_SIZE;

    @Metadata(
            label = "advanced",
            defaultValue = QueueNode.Builder.NETWORK_TIMEOUT,
            javaType = "java.time.Duration",
            description =
                    "How long to wait for the server's answer before giving the connection up for dead. Keep it above innodb_lock_wait_timeout.")
    private String networkTimeout = QueueNode.Builder.NETWORK_TIMEOUT;

    @Metadata(
            label = "advanced",
            defaultValue = "15s",
            javaType = "java.time.Duration",
            description =
                    "How often to read the queues' depth and age for Micrometer, if the registry has a MeterRegistry. With 0, those gauges are left out.")
    private String metricsInterval = "15s";

    @Metadata(
            defaultValue = "fail",
            enums = "fail,keep,update",
            description =
                    "What an endpoint does if its queue or exchange exists with other arguments: fail, keep those, or update them to its own.")
    private String onConflict = "fail";

    @Metadata(
            label = "filter",
            autowired = false,
            description =
                    "Which headers are stored, and which stored ones reach a consumer. The default stores no credentials, and none of a source's own runtime objects.")
    private HeaderFilterStrategy headerFilterStrategy = new MySqlQueueHeaderFilterStrategy();

    private final RecentStatuses recentStatuses = new RecentStatuses(this::getAdmin);
    private final Set<Runnable> afterRestart = new CopyOnWriteArraySet<>();
    private final LastingConsumers consumers = new LastingConsumers(this::getCamelContext);
    private final ComponentClient client =
            new ComponentClient(this::node, this::isStarted, this::hasContextEnded, consumers);
    private final RouteWatch watch = new RouteWatch(this::noteFailure);
    private final ComponentNode node = new ComponentNode(this, client::opened);

    public MySqlQueueComponent() {}

    public MySqlQueueComponent(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    /** Returns the administration interface, which outlasts the component's restarts. The component must belong to a
     * CamelContext; it is started if need be. */
    public MySqlQueueAdmin getAdmin() {
        return client.admin();
    }

    /** Returns the client for sending and consuming from Java code. Its first use starts the component, if need be. */
    public MySqlQueue getClient() {
        return client;
    }

    /** For camel-mysqlqueue-test, which is the way to use this. */
    public TestControls openTestControls() {
        return node().openTestControls();
    }

    @Override
    protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters) throws Exception {
        Matcher once = EVALUATED_ONCE.matcher(uri);
        if (once.find()) {
            throw new IllegalArgumentException(
                    ("%s has $simple{...} inside RAW(...), which Camel works out once for all"
                                    + " messages. Remove the RAW, or write ${...} inside it.")
                            .formatted(once.group(1)));
        }
        MySqlQueueEndpoint endpoint = new MySqlQueueEndpoint(uri, this, remaining);

        endpoint.getDeclaration().setArgs(PropertiesHelper.extractProperties(parameters, "arg."));
        // Camel gives a repeated option as a list.
        parameters.computeIfPresent(
                "bindingKeys",
                (name, keys) -> keys instanceof List<?> repeated
                        ? repeated.stream().map(String::valueOf).collect(Collectors.joining(","))
                        : keys);
        setProperties(endpoint, parameters);
        return endpoint;
    }

    @Override
    public void setCamelContext(CamelContext context) {
        super.setCamelContext(context);
        // A merged jar may have lost the service files through which Camel installs the watch.
        RouteWatch.install(context);
    }

    @Override
    protected void doInit() throws Exception {
        RouteWatch.requireSupportedCamel(getCamelContext());
        super.doInit();
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        watch.start(getCamelContext());
        OnConflict.parse(onConflict);
        JsonBodyConverter.of(getCamelContext());
        Durations.parse("metricsInterval", metricsInterval);
        QueueNode.Builder settings = QueueNode.builder(requiredDataSource())
                .tablePrefix(tablePrefix)
                .autoCreateSchema(autoCreateSchema)
                .maxMessageSize(maxMessageBytes())
                .pollInterval(Durations.parse("pollInterval", pollInterval))
                .leaseTimeout(Durations.parse("leaseTimeout", leaseTimeout))
                .networkTimeout(Durations.parse("networkTimeout", networkTimeout))
                .threads(new CamelThreads(getCamelContext(), this))
                .beans(this::beans);
        if (history != null) {
            settings.history(Durations.parse("history", history));
        }
        if (nodeName != null) {
            settings.nodeName(nodeName);
        }
        node.start(settings);
        try {
            node.open();
        } catch (DatabaseException failure) {
            boolean refused = NestedExceptionUtils.getMostSpecificCause(failure) instanceof SQLException cause
                    && REFUSED_LOGIN.contains(cause.getErrorCode());
            if (refused || !failure.isRetryable()) {
                throw failure;
            }
            // An endpoint that needs the database now will fail the start. One with lazyStartProducer does not.
            LOG.warn(
                    "The database cannot be reached, so the component will connect at its first use: {}",
                    failure.getMessage());
        }
        afterRestart.forEach(Runnable::run);
    }

    @Override
    protected void doStop() throws Exception {
        consumers.drain();
        node.stop();
        watch.stop(getCamelContext());
        super.doStop();
    }

    QueueNode node() {
        QueueNode running = node.ifOpen();
        if (running != null) {
            return running;
        }
        if (!node.isStarted() && getCamelContext() != null && !getCamelContext().isStopping() && !wasStopped()) {
            start();
        }
        return node.open();
    }

    /** Has an action move a consumer or an election to the next node, if only the component is restarted. The result cancels it. */
    Runnable afterRestart(Runnable action) {
        afterRestart.add(action);
        return () -> afterRestart.remove(action);
    }

    RouteWatch watch() {
        return watch;
    }

    boolean isConnected() {
        return node.ifOpen() != null;
    }

    /** Returns the name under which the context knows this component. */
    String name() {
        return getCamelContext().getComponentNames().stream()
                .filter(name -> equals(getCamelContext().hasComponent(name)))
                .findFirst()
                .orElse("mysqlqueue");
    }

    RecentStatuses recentStatuses() {
        return recentStatuses;
    }

    long maxMessageBytes() {
        return Sizes.parse("maxMessageSize", maxMessageSize);
    }

    /** Hears that a step of any route has failed. */
    private void noteFailure(Throwable failure) {
        QueueNode running = node.ifOpen();
        if (running != null) {
            running.noteFailure(failure);
        }
    }

    /** Returns the registry's beans of a type, the primary one first. A transactionManager that is set stands alone. */
    private Collection<?> beans(Class<?> type) {
        if (type == PlatformTransactionManager.class && transactionManager != null) {
            return List.of(transactionManager);
        }
        return RegistryBeans.of(getCamelContext().getRegistry(), type);
    }

    private boolean hasContextEnded() {
        return getCamelContext().isStopping() || getCamelContext().isStopped();
    }

    // Once stopped with its context, a late caller must not start threads that nothing would stop.
    private boolean wasStopped() {
        return getStatus().isStopped()
                && !isNew()
                && !isBuild()
                && !isInit()
                && getCamelContext().isStopped();
    }

    private DataSource requiredDataSource() {
        if (dataSource == null) {
            throw new IllegalArgumentException("The mysqlqueue component has no dataSource. Set one, or bind exactly"
                    + " one DataSource in the registry.");
        }
        return dataSource;
    }

    public @Nullable DataSource getDataSource() {
        return dataSource;
    }

    public void setDataSource(@Nullable DataSource dataSource) {
        this.dataSource = dataSource;
    }

    public @Nullable PlatformTransactionManager getTransactionManager() {
        return transactionManager;
    }

    public void setTransactionManager(@Nullable PlatformTransactionManager transactionManager) {
        this.transactionManager = transactionManager;
    }

    public String getTablePrefix() {
        return tablePrefix;
    }

    public void setTablePrefix(String tablePrefix) {
        this.tablePrefix = tablePrefix;
    }

    public boolean isAutoCreateSchema() {
        return autoCreateSchema;
    }

    public void setAutoCreateSchema(boolean autoCreateSchema) {
        this.autoCreateSchema = autoCreateSchema;
    }

    public String getPollInterval() {
        return pollInterval;
    }

    public void setPollInterval(String pollInterval) {
        this.pollInterval = pollInterval;
    }

    public String getLeaseTimeout() {
        return leaseTimeout;
    }

    public void setLeaseTimeout(String leaseTimeout) {
        this.leaseTimeout = leaseTimeout;
    }

    public String getMaxMessageSize() {
        return maxMessageSize;
    }

    public void setMaxMessageSize(String maxMessageSize) {
        this.maxMessageSize = maxMessageSize;
    }

    public String getMetricsInterval() {
        return metricsInterval;
    }

    public void setMetricsInterval(String metricsInterval) {
        this.metricsInterval = metricsInterval;
    }

    public String getNetworkTimeout() {
        return networkTimeout;
    }

    public void setNetworkTimeout(String networkTimeout) {
        this.networkTimeout = networkTimeout;
    }

    public String getOnConflict() {
        return onConflict;
    }

    public void setOnConflict(String onConflict) {
        this.onConflict = onConflict;
    }

    @Override
    public HeaderFilterStrategy getHeaderFilterStrategy() {
        return headerFilterStrategy;
    }

    @Override
    public void setHeaderFilterStrategy(HeaderFilterStrategy headerFilterStrategy) {
        this.headerFilterStrategy = headerFilterStrategy;
    }

    public @Nullable String getHistory() {
        return history;
    }

    public void setHistory(@Nullable String history) {
        this.history = history;
    }

    public @Nullable String getNodeName() {
        return nodeName;
    }

    public void setNodeName(@Nullable String nodeName) {
        this.nodeName = nodeName;
    }
}

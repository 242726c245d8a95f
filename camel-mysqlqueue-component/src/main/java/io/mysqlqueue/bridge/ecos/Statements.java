package io.mysqlqueue.bridge.ecos;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Producer;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.component.sql.SqlComponent;
import org.apache.camel.component.sql.SqlConstants;
import org.apache.camel.support.service.ServiceHelper;
import org.apache.camel.support.service.ServiceSupport;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Runs statements through camel-sql, each committed when it returns. */
final class Statements extends ServiceSupport {
    private final Producer producer;

    Statements(CamelContext context, DataSource dataSource) {
        // A component of our own, so that the application's settings for sql: do not apply.
        SqlComponent component = new SqlComponent();
        component.setCamelContext(context);
        component.setDataSource(new Committing(dataSource));
        try {
            producer = component
                    .createEndpoint("sql:ecos?useMessageBodyForSql=true&allowNamedParameters=false")
                    .createProducer();
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
    }

    @Override
    protected void doStart() {
        ServiceHelper.startService(producer.getEndpoint(), producer);
    }

    @Override
    protected void doStop() {
        ServiceHelper.stopService(producer, producer.getEndpoint());
    }

    @SuppressWarnings("unchecked") // camel-sql's SelectList output
    List<Map<String, Object>> query(String select, Object... arguments) {
        return run(select, arguments).getBody(List.class);
    }

    /** Returns how many rows it changed. */
    int update(String statement, Object... arguments) {
        return run(statement, arguments).getHeader(SqlConstants.SQL_UPDATE_COUNT, int.class);
    }

    private Message run(String statement, Object... arguments) {
        Exchange exchange = producer.getEndpoint().createExchange();
        exchange.getMessage().setBody(statement);
        exchange.getMessage().setHeader(SqlConstants.SQL_PARAMETERS, List.of(arguments));
        try {
            producer.process(exchange);
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
        return exchange.getMessage();
    }

    /** A pool with auto-commit off would silently roll each statement back. This also joins no Spring transaction. */
    private static final class Committing extends DelegatingDataSource {
        Committing(DataSource pool) {
            super(pool);
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            try {
                connection.setAutoCommit(true);
                return connection;
            } catch (SQLException broken) {
                connection.close();
                throw broken;
            }
        }
    }
}

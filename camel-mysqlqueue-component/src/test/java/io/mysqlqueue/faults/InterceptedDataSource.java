package io.mysqlqueue.faults;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Shows every statement to a test before it runs, to be recorded, refused or rewritten. */
final class InterceptedDataSource extends DelegatingDataSource {
    interface Interceptor {
        /** Returns the statement to run. The connection is the real one. */
        String intercept(Connection connection, String statement) throws SQLException;
    }

    private final Interceptor interceptor;

    InterceptedDataSource(DataSource target, Interceptor interceptor) {
        super(target);
        this.interceptor = interceptor;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        return wrap(Connection.class, connection, connection);
    }

    private <T> T wrap(Class<T> type, T target, Connection connection) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> {
                    if (method.getName().matches("prepareStatement|execute.*") && arguments != null) {
                        arguments[0] = interceptor.intercept(connection, (String) arguments[0]);
                    }
                    try {
                        Object result = method.invoke(target, arguments);
                        return method.getName().equals("createStatement")
                                ? wrap(Statement.class, (Statement) result, connection)
                                : result;
                    } catch (InvocationTargetException thrown) {
                        throw thrown.getCause();
                    }
                }));
    }
}

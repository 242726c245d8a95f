package io.mysqlqueue;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Passes everything to a real database, showing each statement to a listener first. The listener may block. */
public final class RecordingDataSource extends DelegatingDataSource {

    /** A statement with its arguments. */
    public record Call(String sql, List<Object> arguments) {}

    private final Consumer<Call> listener;

    public RecordingDataSource(DataSource target, Consumer<Call> listener) {
        super(target);
        this.listener = listener;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        return proxy(Connection.class, (self, method, arguments) -> {
            Object result = call(connection, method, arguments);
            if (result instanceof PreparedStatement prepared) {
                return recording(PreparedStatement.class, prepared, (String) arguments[0]);
            }
            return result instanceof Statement plain ? recording(Statement.class, plain, null) : result;
        });
    }

    private <T> T recording(Class<T> type, T statement, String prepared) {
        List<Object> bound = new ArrayList<>();
        return proxy(type, (self, method, arguments) -> {
            if (method.getName().equals("setObject")) {
                bound.add(arguments[1]);
            } else if (method.getName().startsWith("execute")) {
                listener.accept(new Call(prepared != null ? prepared : (String) arguments[0], bound));
            }
            return call(statement, method, arguments);
        });
    }

    private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(
                Proxy.newProxyInstance(RecordingDataSource.class.getClassLoader(), new Class<?>[] {type}, handler));
    }
}

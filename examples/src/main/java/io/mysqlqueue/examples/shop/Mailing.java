package io.mysqlqueue.examples.shop;

import static java.util.Objects.requireNonNull;

import io.mysqlqueue.camel.BeanWorkers;
import io.mysqlqueue.camel.TaskCursor;
import java.util.List;
import org.apache.camel.builder.RouteBuilder;
import org.springframework.jdbc.core.JdbcTemplate;

/** A long task: it mails every member, a page a step. */
public final class Mailing {
    private final JdbcTemplate jdbc;

    public Mailing(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** Serves the queue {@code mailing.send}. */
    public RouteBuilder routes() {
        return new BeanWorkers("mailing", this, "send").withOptions("transacted=true");
    }

    /** Mails one page, and returns how many members are left. */
    public long send(TaskCursor cursor, String subject) {
        List<Long> page = jdbc.queryForList(
                "SELECT id FROM demo_member WHERE id > ? ORDER BY id LIMIT 500", Long.class, cursor.asLong());
        for (long member : page) {
            mail(member, subject);
            cursor.moveTo(member);
        }
        return countAfter(cursor.asLong());
    }

    private void mail(long member, String subject) {
        jdbc.update("UPDATE demo_member SET mails = mails + 1, last_subject = ? WHERE id = ?", subject, member);
    }

    private long countAfter(long member) {
        return requireNonNull(jdbc.queryForObject("SELECT COUNT(*) FROM demo_member WHERE id > ?", Long.class, member));
    }
}

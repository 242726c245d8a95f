package io.mysqlqueue.bridge.ecos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mysqlqueue.testing.Processes;
import io.mysqlqueue.testing.TestDatabase;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;

/** An ECOS shop's database, and real PHP to work its queue. */
final class Shop implements AutoCloseable {
    static final String WORKER = "b2c_queue.send_msg";
    static final long STARTED = 1_500_000_000;

    /** The forms of the table that are in use. */
    enum Variant {
        OF_2010("MEDIUMINT UNSIGNED", "TEXT", false, "InnoDB"),
        ECSTORE("MEDIUMINT UNSIGNED", "LONGTEXT", true, "InnoDB"),
        ECSTORE_MYISAM("MEDIUMINT UNSIGNED", "LONGTEXT", true, "MyISAM"),
        OMS("BIGINT", "LONGTEXT", true, "InnoDB");

        private final String definition;

        Variant(String id, String params, boolean later, String engine) {
            definition = """
                    (queue_id %s NOT NULL AUTO_INCREMENT PRIMARY KEY, queue_title VARCHAR(50) NOT NULL,
                     status ENUM('running', 'hibernate', 'paused' %s) NOT NULL DEFAULT 'hibernate',
                     worker VARCHAR(200) NOT NULL, start_time INT UNSIGNED NOT NULL, worker_active INT UNSIGNED,
                     total MEDIUMINT UNSIGNED, remaining MEDIUMINT UNSIGNED, cursor_id VARCHAR(255) NOT NULL DEFAULT '0',
                     runkey CHAR(32), task_name VARCHAR(50), params %s NOT NULL %s) ENGINE=%s DEFAULT CHARSET=utf8""".formatted(
                            id,
                            later ? ", 'failure'" : "",
                            params,
                            later ? ", errmsg VARCHAR(255), KEY (worker), KEY (worker_active), KEY (status)" : "",
                            engine);
        }
    }

    final TestDatabase database = new TestDatabase();
    final JdbcTemplate jdbc = database.jdbc();

    private final String table;
    private Process php;
    private Path log;

    Shop(Variant variant) {
        this(variant, "sdb_");
    }

    Shop(Variant variant, String prefix) {
        table = prefix + "base_queue";
        jdbc.execute("CREATE TABLE " + table + " " + variant.definition);
        jdbc.execute("CREATE TABLE ran (id SERIAL, cursor_id VARCHAR(255), params LONGBLOB) DEFAULT CHARSET=utf8");
    }

    static Path file(String name) {
        try {
            return Path.of(Shop.class.getResource("/ecos/" + name).toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Adds a row as PHP does. */
    void add(String worker, String title, String params) {
        jdbc.update(
                "INSERT INTO " + table + " (worker, queue_title, start_time, params) VALUES (?, ?, ?, ?)",
                worker,
                title,
                STARTED,
                params);
    }

    /** Changes the row with this title. */
    void change(String title, String assignments) {
        assertThat(jdbc.update("UPDATE " + table + " SET " + assignments + " WHERE queue_title = ?", title))
                .isOne();
    }

    List<String> column(String name) {
        return jdbc.queryForList("SELECT " + name + " FROM " + table + " ORDER BY queue_id", String.class);
    }

    void installTrigger() throws IOException {
        jdbc.execute(Files.readString(file("trigger.sql")));
    }

    /** See shop.php for the arguments. */
    void startPhp(String claim, String temper) throws IOException {
        log = Files.createTempFile("mysqlqueue-php", ".log");
        ProcessBuilder builder = new ProcessBuilder(
                Processes.find("php", "php-cli and php-mysql"), file("shop.php").toString(), claim, temper);
        builder.environment().putAll(database.environment());
        php = Processes.start(builder, log);
    }

    /** Returns the params of each task that PHP ran, as PHP serializes them again. */
    List<byte[]> ranByPhp() {
        assertThat(php.isAlive())
                .as(() -> "PHP is running: " + Processes.read(log))
                .isTrue();
        return jdbc.queryForList("SELECT params FROM ran ORDER BY id", byte[].class);
    }

    List<String> textsRanByPhp() {
        return ranByPhp().stream().map(params -> new String(params, UTF_8)).toList();
    }

    @Override
    public void close() throws IOException {
        if (php != null) {
            Processes.kill(php);
            Files.delete(log);
        }
        database.close();
    }
}

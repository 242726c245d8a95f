package io.mysqlqueue.faults;

import io.mysqlqueue.testing.StepStarts;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Holds a fault run to the promises. It trusts nothing of the product's: only the ledgers, the routes' own table, and
 * triggers that watch the task table from inside each transaction.
 */
final class Checker {
    enum Promise {
        NOTHING_ACKNOWLEDGED_IS_LOST,
        A_TASK_ENDS_IN_ONE_PLACE,
        NOTHING_REFUSED_IS_STORED,
        TRANSACTED_STEPS_HAPPEN_ONCE,
        GROUPS_KEEP_THEIR_ORDER,
        NO_CURSOR_GOES_BACK,
        NO_STALE_WRITES,
        QUEUES_KEEP_MOVING,
        RATES_HOLD,
        RETRIES_FOLLOW_THEIR_OPTIONS,
        GROUPS_AND_KEYS_KEEP_THEIR_LIMIT,
        THE_LAST_VALUE_RUNS,
        AN_ENDING_HAS_ONE_ROW_OF_HISTORY,
        A_FIRING_MAKES_ONE_TASK,
        A_SAGA_ENDS_ONE_WAY_FOR_ALL_OF_ITS_STEPS,
        A_BATCH_IS_REPORTED_ONCE,
        A_STAGE_IS_SENT_ONCE,
        AN_ORDER_IS_BOOKED_OR_REFUNDED,
        NOTHING_RUNS_UNSIGNALLED,
        A_SIGNAL_RELEASES_ITS_TASK
    }

    /**
     * What a run came to.
     *
     * @param broken for each promise that was broken, the first few tasks that show it
     * @param figures counts of what happened
     */
    record Verdict(Map<Promise, List<String>> broken, Map<String, Long> figures) {}

    private static final String WITH_HISTORY = queues(load -> load.sendOptions.contains(Load.HISTORY));

    /** Ids give the order on one writer, whose clock may step. Galera's writers interleave theirs. */
    private static final String AS_WRITTEN = "ORDER BY IF(@@auto_increment_increment > 1, made_at, NULL), id";

    private record Key(Load load, long number) {
        @Override
        public String toString() {
            return load + " " + number;
        }
    }

    /** Everything known about one task. */
    private static final class Fate {
        private final List<Integer> steps = new ArrayList<>(1);
        private boolean acknowledged;
        private boolean refused;
        private int failedRows;
    }

    private final Map<Key, Fate> fates = new HashMap<>();
    private final Verdict verdict = new Verdict(new EnumMap<>(Promise.class), new TreeMap<>());

    private final Map<Load, StepStarts> starts = new EnumMap<>(Load.class);
    private final List<Ledger.Entry> enlisted = new ArrayList<>();
    private final List<Long> clockSteps = new ArrayList<>();
    private final Map<String, Long> lastSent = new HashMap<>();
    private final Map<String, Long> lastRun = new HashMap<>();

    private Checker() {}

    private static String queues(Predicate<Load> which) {
        return Stream.of(Load.values())
                .filter(which)
                .map(load -> "'" + load + "'")
                .collect(Collectors.joining(","));
    }

    /** Adds the tables and triggers. Every process must connect as a user of its own. */
    static void install(JdbcTemplate jdbc) {
        String stale = """
                OLD.status = 'running' AND (SELECT user FROM owner WHERE node = LEFT(OLD.runkey, 16)) <> USER()""";
        String report = "INSERT INTO violation (promise, task) VALUES ('%s', CONCAT(OLD.worker, ' ', OLD.params))";
        String reportStale = report.formatted(Promise.NO_STALE_WRITES);
        String turn = """
                IF OLD.worker IN ('FAIR', 'DEBOUNCED') THEN INSERT INTO turn (kind, name, more)
                  VALUES (OLD.worker, COALESCE(OLD.group_key, OLD.dedup_key), %s - (OLD.status = 'running')); END IF""";
        Stream.of(
                        """
                CREATE TABLE turn (id SERIAL PRIMARY KEY, kind VARCHAR(20), name VARCHAR(40), more INT,
                                   made_at DATETIME(6) DEFAULT (UTC_TIMESTAMP(6)))""",
                        "CREATE TABLE report (id SERIAL PRIMARY KEY, kind VARCHAR(20), number BIGINT, succeeded INT, failed INT)",
                        SagaLoad.TABLE,
                        "CREATE TABLE firing (id SERIAL PRIMARY KEY, second BIGINT)",
                        "CREATE TABLE removed (task BIGINT PRIMARY KEY)",
                        """
                CREATE TRIGGER removed AFTER DELETE ON mysqlqueue_task FOR EACH ROW
                IF OLD.worker IN (%s) AND OLD.params <> '' THEN INSERT INTO removed VALUES (OLD.queue_id); END IF""".formatted(WITH_HISTORY),
                        "CREATE TRIGGER turned AFTER UPDATE ON mysqlqueue_task FOR EACH ROW "
                                + turn.formatted("(NEW.status = 'running')"),
                        "CREATE TRIGGER gone AFTER DELETE ON mysqlqueue_task FOR EACH ROW " + turn.formatted("0"),
                        """
                CREATE TABLE effect (id SERIAL PRIMARY KEY, kind VARCHAR(20), number BIGINT, step INT, queue VARCHAR(20),
                                     made_at DATETIME(6) DEFAULT (UTC_TIMESTAMP(6)))""",
                        "CREATE TABLE violation (id SERIAL PRIMARY KEY, promise VARCHAR(40), task VARCHAR(100))",
                        "CREATE TABLE owner (node VARCHAR(16) CHARACTER SET ascii PRIMARY KEY, user VARCHAR(100))",
                        """
                CREATE TRIGGER joined AFTER INSERT ON mysqlqueue_node FOR EACH ROW
                    INSERT IGNORE INTO owner VALUES (NEW.id, USER())""",
                        // A crash or a timeout is retried, whatever the step has thrown.
                        """
                CREATE TRIGGER retried AFTER UPDATE ON mysqlqueue_task FOR EACH ROW
                IF OLD.worker IN (%s) AND NEW.status = 'hibernate' AND NEW.attempts > OLD.attempts AND NEW.crashes = 0
                  AND (TIMESTAMPDIFF(MICROSECOND, NEW.retried_at, NEW.due_time) <> 1000 * IF(NEW.attempts = 1, %d, %d)
                       OR NEW.errmsg LIKE 'java.io.IOException%%ParseException%%') THEN %s; END IF""".formatted(
                                        queues(Load::hasRetryOptions),
                                        Load.FIRST_RETRY_MILLIS,
                                        Load.LATER_RETRY_MILLIS,
                                        report.formatted(Promise.RETRIES_FOLLOW_THEIR_OPTIONS)),
                        // Only a reclaim, which counts a crash, may change a task that another node holds.
                        """
                CREATE TRIGGER moved AFTER UPDATE ON mysqlqueue_task FOR EACH ROW BEGIN
                    IF NEW.cursor_id + 0 < OLD.cursor_id + 0 THEN %s; END IF;
                    IF NOT (NEW.runkey <=> OLD.runkey) AND NEW.crashes <= OLD.crashes AND %s THEN %s; END IF;
                END""".formatted(report.formatted(Promise.NO_CURSOR_GOES_BACK), stale, reportStale),
                        """
                CREATE TRIGGER ended AFTER DELETE ON mysqlqueue_task FOR EACH ROW
                    IF %s THEN %s; END IF""".formatted(stale, reportStale))
                .forEach(jdbc::execute);
        Orders.install(jdbc);
    }

    static Verdict check(JdbcTemplate jdbc, Path ledgers, Progress progress) throws IOException {
        Checker checker = new Checker();
        progress.stalls().forEach(stall -> checker.demand(false, Promise.QUEUES_KEEP_MOVING, stall));
        Ledger.readAll(ledgers, checker::note);
        checker.readDatabase(jdbc);
        checker.fates.forEach(checker::judge);
        checker.judgeFlow(jdbc);
        checker.judgeHistory(jdbc);
        checker.judgeFirings(jdbc);
        checker.judgeSagas(jdbc);
        checker.judgeBatches(jdbc);
        checker.judgeOrders(jdbc);
        return checker.verdict;
    }

    private void note(Ledger.Entry entry) {
        switch (entry.event()) {
            case ACKNOWLEDGED -> fateOf(entry.load(), entry.number()).acknowledged = true;
            case REFUSED -> fateOf(entry.load(), entry.number()).refused = true;
            case IN_DOUBT -> count("in doubt", 1);
            case RAN -> fateOf(entry.load(), entry.number()).steps.add(entry.step());
            case STARTED ->
                starts.computeIfAbsent(entry.load(), any -> new StepStarts()).add(entry.number(), entry.step() * 1000L);
            case ENLISTED -> enlisted.add(entry);
            case CLOCK_AHEAD -> clockSteps.add(entry.number());
        }
    }

    private void readDatabase(JdbcTemplate jdbc) {
        Map<String, Long> latestOfGroup = new HashMap<>();
        jdbc.query("SELECT kind, number, step, queue FROM effect " + AS_WRITTEN, row -> {
            Key key = new Key(Load.valueOf(row.getString(1)), row.getLong(2));
            fateOf(key.load(), key.number()).steps.add(row.getInt(3));
            count("dead-lettered", row.getString(4).equals(Load.DEAD_LETTERS) ? 1 : 0);
            Long before = key.load() == Load.GROUPED || key.load() == Load.DIGESTED
                    ? latestOfGroup.put(key.load() + " " + Load.groupOf(key.number()), key.number())
                    : null;
            demand(before == null || before <= key.number(), Promise.GROUPS_KEEP_THEIR_ORDER, key);
        });
        jdbc.query("SELECT worker, CAST(params AS CHAR) FROM mysqlqueue_task WHERE status = 'failure'", row -> {
            String queue = row.getString(1);
            fateOf(
                            queue.equals(Load.DEAD_LETTERS) ? Load.EXPIRING : Load.valueOf(queue),
                            Long.parseLong(row.getString(2)))
                    .failedRows++;
        });
        jdbc.query("SELECT promise, task FROM violation", row -> {
            demand(false, Promise.valueOf(row.getString(1)), row.getString(2));
        });
    }

    private void judge(Key key, Fate fate) {
        Load load = key.load();
        List<Integer> everyStep = IntStream.range(0, load.steps).boxed().toList();
        boolean stored = fate.failedRows > 0 || !fate.steps.isEmpty();
        if (load == Load.DEBOUNCED) {
            lastSent.merge(Load.groupOf(key.number()), fate.acknowledged ? key.number() : 0, Math::max);
            lastRun.merge(Load.groupOf(key.number()), stored ? key.number() : 0, Math::max);
            count("replaced", fate.acknowledged && !stored ? 1 : 0);
        } else if (fate.acknowledged || stored) {
            boolean rejected = load.rejects(key.number());
            demand(fate.failedRows > 0 || fate.steps.containsAll(everyStep), Promise.NOTHING_ACKNOWLEDGED_IS_LOST, key);
            demand(
                    rejected ? fate.failedRows <= 1 && fate.steps.isEmpty() : fate.failedRows == 0,
                    Promise.A_TASK_ENDS_IN_ONE_PLACE,
                    key);
        }
        demand(!fate.refused || !stored, Promise.NOTHING_REFUSED_IS_STORED, key);
        int repeats = fate.steps.size() - Set.copyOf(fate.steps).size();
        demand(!load.transacted || repeats == 0, Promise.TRANSACTED_STEPS_HAPPEN_ONCE, key);
        count("acknowledged", fate.acknowledged ? 1 : 0);
        count("acknowledged " + load, fate.acknowledged ? 1 : 0);
        count("refused", fate.refused ? 1 : 0);
        count(load.transacted ? "transacted steps" : "other steps", fate.steps.size() - repeats);
        count(load.transacted ? "transacted steps repeated" : "other steps repeated", repeats);
    }

    private void judgeFlow(JdbcTemplate jdbc) {
        lastSent.forEach((key, number) ->
                demand(lastRun.get(key) >= number, Promise.THE_LAST_VALUE_RUNS, new Key(Load.DEBOUNCED, number)));
        long second = Duration.ofSeconds(1).toNanos();
        starts.forEach((load, ofLoad) -> {
            clockSteps.forEach(time -> ofLoad.forget(time - 2 * second, time + 2 * second));
            ofLoad.excess(Load.RATE, 1).ifPresent(excess -> demand(false, Promise.RATES_HOLD, load + ": " + excess));
            count("starts under a rate", ofLoad.count());
        });
        Map<String, Integer> running = new HashMap<>();
        jdbc.query("SELECT kind, name, more FROM turn WHERE more <> 0 " + AS_WRITTEN, row -> {
            int most = row.getString(1).equals(Load.FAIR.name()) ? Load.PLACES : 1;
            demand(
                    running.merge(row.getString(2), row.getInt(3), Integer::sum) <= most,
                    Promise.GROUPS_AND_KEYS_KEEP_THEIR_LIMIT,
                    row.getString(2));
        });
    }

    private void judgeHistory(JdbcTemplate jdbc) {
        jdbc.query("""
                SELECT task, SUM(ended), SUM(recorded) FROM (
                  SELECT task, 1 ended, 0 recorded FROM removed
                  UNION ALL SELECT queue_id, 1, 0 FROM mysqlqueue_task WHERE status = 'failure' AND worker IN (%s)
                  UNION ALL SELECT queue_id, 0, 1 FROM mysqlqueue_history WHERE event <> 'retried') endings
                GROUP BY task""".formatted(WITH_HISTORY), row -> {
            demand(row.getInt(2) == 1 && row.getInt(3) == 1, Promise.AN_ENDING_HAS_ONE_ROW_OF_HISTORY, row.getLong(1));
            count("endings in history", 1);
        });
    }

    private void judgeFirings(JdbcTemplate jdbc) {
        List<Long> seconds = jdbc.queryForList("SELECT second FROM firing ORDER BY second", Long.class);
        for (int i = 1; i < seconds.size(); i++) {
            demand(seconds.get(i) == seconds.get(i - 1) + 1, Promise.A_FIRING_MAKES_ONE_TASK, seconds.get(i));
        }
        count("firings", seconds.size());
    }

    private void judgeSagas(JdbcTemplate jdbc) {
        SagaLoad.broken(jdbc, enlisted)
                .forEach(saga -> demand(false, Promise.A_SAGA_ENDS_ONE_WAY_FOR_ALL_OF_ITS_STEPS, saga));
        jdbc.query("SELECT action, COUNT(DISTINCT saga) FROM saga_action GROUP BY action", row -> {
            count("sagas " + row.getString(1), row.getLong(2));
        });
    }

    private void judgeBatches(JdbcTemplate jdbc) {
        Set<Key> reported = new HashSet<>();
        jdbc.query("SELECT kind, number, succeeded, failed FROM report", row -> {
            Key first = new Key(Load.valueOf(row.getString(1)), row.getLong(2));
            int members = first.load().tasksPerSend();
            long rejected = LongStream.range(first.number(), first.number() + members)
                    .filter(first.load()::rejects)
                    .count();
            demand(
                    reported.add(first) && row.getInt(3) == members - rejected && row.getInt(4) == rejected,
                    Promise.A_BATCH_IS_REPORTED_ONCE,
                    first);
        });
        fates.forEach((key, fate) -> {
            if (fate.acknowledged
                    && key.load().sendOptions.contains("whenDone")
                    && key.number() % key.load().tasksPerSend() == 1) {
                demand(reported.contains(key), Promise.A_BATCH_IS_REPORTED_ONCE, key);
            }
        });
        count("batches reported", reported.size());
    }

    private void judgeOrders(JdbcTemplate jdbc) {
        Set<Long> acknowledged = fates.entrySet().stream()
                .filter(task -> task.getKey().load() == Load.ORDERED && task.getValue().acknowledged)
                .map(task -> task.getKey().number())
                .collect(Collectors.toSet());
        Orders.judge(jdbc, acknowledged, (promise, order) -> demand(false, promise, order))
                .forEach(this::count);
    }

    private Fate fateOf(Load load, long number) {
        return fates.computeIfAbsent(new Key(load, number), any -> new Fate());
    }

    private void demand(boolean kept, Promise promise, Object task) {
        if (!kept) {
            List<String> examples = verdict.broken().computeIfAbsent(promise, any -> new ArrayList<>());
            if (examples.size() < 10) {
                examples.add(task.toString());
            }
        }
    }

    private void count(String what, long more) {
        verdict.figures().merge(what, more, Long::sum);
    }
}

package io.mysqlqueue.internal.engine;

import io.mysqlqueue.internal.store.Length;
import io.mysqlqueue.internal.store.LengthSql;
import io.mysqlqueue.internal.store.QueueRow;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes old dedup keys, and corrects the length of queues whose rows someone has deleted by plain SQL. */
final class Tidier {
    private static final Logger LOG = LoggerFactory.getLogger(Tidier.class);

    private final Core core;
    private final Pacer recount = new Pacer(Duration.ofSeconds(2), 100);

    Tidier(Core core) {
        this.core = core;
    }

    boolean tidy() {
        List<String> limited = core.catalog().snapshot().queues().values().stream()
                .filter(QueueRow::isLimited)
                .map(QueueRow::name)
                .toList();
        if (!limited.isEmpty() && recount.isDue()) {
            core.transactions()
                    .read(sql -> recount.measure(() -> limited.stream()
                            .filter(queue -> !LengthSql.drift(sql, queue).equals(Length.ZERO))
                            .toList()))
                    .forEach(this::correct);
        }
        return DedupKeys.sweep(core.transactions());
    }

    private void correct(String queue) {
        Length drift = core.transactions().own(sql -> {
            // The lock keeps two nodes from both correcting it.
            Length recorded = LengthSql.lock(sql, queue);
            Length found = LengthSql.drift(sql, queue);
            LengthSql.save(sql, queue, recorded.plus(found));
            return found;
        });
        LOG.info("Corrected the length of queue '{}' by {} task(s)", queue, drift.tasks());
    }
}

package io.mysqlqueue.internal.engine;

import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.internal.rules.Content;
import io.mysqlqueue.internal.store.ClaimSql;
import io.mysqlqueue.internal.store.SearchSql;
import io.mysqlqueue.internal.store.TaskRow;
import io.mysqlqueue.internal.store.TaskRows;
import io.mysqlqueue.internal.store.Transactions;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;

/** Reads a queue's waiting tasks in delivery order, and changes nothing. */
public final class Browser {
    private final Transactions transactions;
    private final String queue;

    Browser(Transactions transactions, String queue) {
        this.transactions = transactions;
        this.queue = queue;
    }

    public long size() {
        TaskFilter waiting = TaskFilter.inQueue(queue).status(TaskStatus.HIBERNATE, TaskStatus.BLOCKED);
        return transactions.read(sql -> SearchSql.count(sql, waiting));
    }

    /** Shows tasks to a visitor until it returns false, or there are no more. */
    public void browse(BiPredicate<TaskRow, Content> visitor) {
        // Each page is as long as all before it, so skipping them costs no more than reading it.
        for (int offset = 0, page = 100; ; offset += page, page = offset) {
            int from = offset;
            int limit = page;
            List<Long> ids = transactions.read(sql -> ClaimSql.waiting(sql, queue, from, limit));
            for (List<Long> batch : Batches.of(ids)) {
                for (TaskRow row : transactions.read(sql -> TaskRows.read(sql, batch))) {
                    Content content = transactions
                            .read(sql -> Optional.ofNullable(TaskRows.content(sql, row)))
                            .orElse(null);
                    if (content != null && !visitor.test(row, content)) {
                        return;
                    }
                }
            }
            if (ids.size() < limit) {
                return;
            }
        }
    }
}

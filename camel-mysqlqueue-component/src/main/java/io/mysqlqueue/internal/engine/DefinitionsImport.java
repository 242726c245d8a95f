package io.mysqlqueue.internal.engine;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import io.mysqlqueue.api.DeclarationConflictException;
import io.mysqlqueue.api.ExchangeDefinition;
import io.mysqlqueue.api.ImportReport;
import io.mysqlqueue.api.QueueDefinition;
import io.mysqlqueue.api.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Lays an imported topology over the one that is there. */
final class DefinitionsImport {
    private DefinitionsImport() {}

    static ImportReport run(ImportReport read, Topology present, Declarations declarations, boolean dryRun) {
        List<String> conflicts = conflicts(read.topology(), present);
        if (!dryRun) {
            if (!conflicts.isEmpty()) {
                throw new DeclarationConflictException("Nothing was imported.\n" + String.join("\n", conflicts));
            }
            declarations.declareAll(read.topology());
        }
        return new ImportReport(read.topology(), read.unsupported(), conflicts);
    }

    private static List<String> conflicts(Topology wanted, Topology present) {
        Map<String, QueueDefinition> queues =
                present.queues().stream().collect(toMap(QueueDefinition::name, identity()));
        Map<String, ExchangeDefinition> exchanges =
                present.exchanges().stream().collect(toMap(ExchangeDefinition::name, identity()));
        List<String> conflicts = new ArrayList<>();
        for (QueueDefinition queue : wanted.queues()) {
            QueueDefinition there = queues.get(queue.name());
            if (there != null && !there.implicit() && !there.arguments().equals(queue.arguments())) {
                conflicts.add(Conflicts.of(queue.name(), there.arguments(), queue.arguments())
                        .getMessage());
            }
        }
        for (ExchangeDefinition exchange : wanted.exchanges()) {
            ExchangeDefinition there = exchanges.get(exchange.name());
            if (there != null && !there.implicit() && !there.equals(exchange)) {
                conflicts.add(Conflicts.of(there, exchange).getMessage());
            }
        }
        return conflicts;
    }
}

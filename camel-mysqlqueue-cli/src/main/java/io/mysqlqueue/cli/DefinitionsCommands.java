package io.mysqlqueue.cli;

import io.mysqlqueue.api.ImportReport;
import io.mysqlqueue.api.Topology;
import io.mysqlqueue.cli.view.Definitions;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Moves a topology in and out as RabbitMQ's definitions.json. */
final class DefinitionsCommands {
    private DefinitionsCommands() {}

    @Command(
            name = "import",
            description = {
                "Declare what a RabbitMQ definitions.json holds.",
                "It declares all or none, and removes nothing."
            },
            footer = {"mysqlqueue import definitions.json --dry-run", "mysqlqueue import definitions.json --vhost shop"
            })
    static final class Import extends Subcommand {
        record Result(boolean dryRun, Definitions definitions, List<String> unsupported, List<String> conflicts) {}

        @Parameters(paramLabel = "FILE", description = "The file, or - for standard input.")
        private Path file = Input.STANDARD;

        @Option(names = "--vhost", paramLabel = "NAME", description = "The vhost to take, if the file has several.")
        private @Nullable String vhost;

        @Option(names = "--dry-run", description = "Report what would be declared, and change nothing.")
        private boolean dryRun;

        @Override
        public void run() {
            ImportReport report = Input.read(terminal(), file, json -> admin().importDefinitions(json, vhost, dryRun));
            print(
                    new Result(dryRun, Definitions.of(report.topology()), report.unsupported(), report.conflicts()),
                    () -> describe(report));
            if (!report.conflicts().isEmpty()) {
                throw new Failure(
                        Failure.PROBLEM,
                        "The import would fail on %s."
                                .formatted(Display.count(report.conflicts().size(), "conflict")));
            }
        }

        private void describe(ImportReport report) {
            Topology topology = report.topology();
            topology.queues()
                    .forEach(queue -> terminal()
                            .line("queue     %s %s"
                                    .formatted(
                                            queue.name(),
                                            JsonText.compact(queue.arguments().toMap()))));
            topology.exchanges()
                    .forEach(exchange ->
                            terminal().line("exchange  %s (%s)".formatted(exchange.name(), exchange.type())));
            topology.bindings()
                    .forEach(binding -> terminal()
                            .line("binding   %s -> %s '%s'"
                                    .formatted(binding.exchange(), binding.queue(), binding.routingKey())));
            report.unsupported().forEach(note -> terminal().line("note      " + note));
            report.conflicts().forEach(conflict -> terminal().line("conflict  " + conflict));
            terminal()
                    .line("%s %s, %s and %s."
                            .formatted(
                                    dryRun ? "Would declare" : "Declared",
                                    Display.count(topology.queues().size(), "queue"),
                                    Display.count(topology.exchanges().size(), "exchange"),
                                    Display.count(topology.bindings().size(), "binding")));
        }
    }

    @Command(
            name = "export",
            description = "Print queues, exchanges and bindings as a definitions.json.",
            footer = "mysqlqueue export > definitions.json")
    static final class Export extends Subcommand {
        @Override
        public void run() {
            terminal().out().println(JsonText.pretty(Definitions.of(admin().topology())));
        }
    }
}

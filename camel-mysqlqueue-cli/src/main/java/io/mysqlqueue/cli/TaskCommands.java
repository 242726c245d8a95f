package io.mysqlqueue.cli;

import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.api.TaskStatus;
import io.mysqlqueue.cli.view.TaskAction;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The commands that change tasks. Each works in batches, so one that is interrupted can simply be run again. */
final class TaskCommands {
    private TaskCommands() {}

    private abstract static class Change extends Subcommand {
        @Mixin
        private final FilterOptions options = new FilterOptions();

        private final TaskAction action;

        Change(TaskAction action) {
            this.action = action;
        }

        @Override
        public final void run() {
            TaskFilter named = options.filter(this);
            if (named.queue() == null && named.ids() == null) {
                throw misuse("Name a QUEUE, or tasks with --id");
            }
            // Tasks that are sent while a question is open were not counted in it.
            TaskFilter filter = named.upToId(admin().lastTaskId());
            if (filter.ids() != null) {
                requireAny(filter.queue(), filter.ids());
            }
            confirm(filter);
            report(
                    this,
                    action.pastTense(),
                    action.apply(admin().withProgress(terminal().progress(action.pastTense())), filter));
        }

        void confirm(TaskFilter filter) {}

        private void requireAny(@Nullable String queue, Set<Long> ids) {
            TaskFilter among = queue == null ? TaskFilter.all() : TaskFilter.inQueue(queue);
            if (admin().countTasks(among.ids(ids)) == 0) {
                throw new Failure(
                        Failure.NOT_FOUND,
                        "There is no such task%s. A task is deleted when it completes."
                                .formatted(queue == null ? "" : " in '" + queue + "'"));
            }
        }
    }

    @Command(
            name = "pause",
            description = {
                "Hold tasks until they are resumed.",
                "A running task is paused when its step ends. To hold new tasks too, use 'queue pause'."
            },
            footer = {"mysqlqueue pause --id 1042", "mysqlqueue pause mail --title 'Spring sale'"})
    static final class Pause extends Change {
        Pause() {
            super(TaskAction.PAUSE);
        }
    }

    @Command(name = "resume", description = "Let paused tasks run again.", footer = "mysqlqueue resume mail")
    static final class Resume extends Change {
        Resume() {
            super(TaskAction.RESUME);
        }
    }

    @Command(
            name = "retry",
            description = "Make failed and retrying tasks due now, with fresh attempts.",
            footer = "mysqlqueue retry mail --error 'timed out'")
    static final class Retry extends Change {
        Retry() {
            super(TaskAction.RETRY);
        }
    }

    @Command(
            name = "replay",
            description = "Move dead letters back to the queue they last died in.",
            footer = "mysqlqueue replay mail.dead --died-of rejected")
    static final class Replay extends Change {
        Replay() {
            super(TaskAction.REPLAY);
        }
    }

    @Command(
            name = "delete",
            description = {"Delete tasks, without dead-lettering them.", "A running task goes when its step ends."},
            footer = "mysqlqueue delete mail --state failed --yes")
    static final class Delete extends Change {
        @Mixin
        private final Confirmation confirmation = new Confirmation();

        Delete() {
            super(TaskAction.DELETE);
        }

        @Override
        void confirm(TaskFilter filter) {
            confirmation.require(
                    terminal(), () -> "Delete %s?".formatted(Display.count(admin().countTasks(filter), "task")));
        }
    }

    @Command(
            name = "purge",
            description = {"Delete a queue's waiting tasks.", "Running, paused and failed ones stay."},
            footer = "mysqlqueue purge mail")
    static final class Purge extends Subcommand {
        @Parameters(paramLabel = "QUEUE", description = "The queue.")
        private String queue = "";

        @Mixin
        private final Confirmation confirmation = new Confirmation();

        @Override
        public void run() {
            requireKnown(queue);
            // Unlike MySqlQueueAdmin.purge, this reaches the rows of an undeclared queue too.
            TaskFilter waiting = TaskFilter.inQueue(queue)
                    .status(TaskStatus.HIBERNATE, TaskStatus.BLOCKED)
                    .upToId(admin().lastTaskId());
            confirmation.require(
                    terminal(),
                    () -> "Delete %s from '%s'?"
                            .formatted(Display.count(admin().countTasks(waiting), "waiting task"), queue));
            report(
                    this,
                    "Purged",
                    admin().withProgress(terminal().progress("Purged")).deleteTasks(waiting));
        }
    }

    private static void report(Subcommand command, String pastTense, long tasks) {
        command.print(
                Map.of(pastTense.toLowerCase(Locale.ROOT), tasks),
                "%s %s.".formatted(pastTense, Display.count(tasks, "task")));
    }
}

package io.mysqlqueue.examples.demo;

import static java.util.Objects.requireNonNullElse;

import io.mysqlqueue.api.Task;
import io.mysqlqueue.api.TaskFilter;
import io.mysqlqueue.examples.shop.Mailing;
import java.util.Optional;
import org.apache.camel.CamelContext;

/** A cursor task outlives its node. */
final class MailingScene {
    private static final String QUEUE = "mailing.send";

    private final Stage stage;
    private long shown = Stage.MEMBERS;

    private MailingScene(Stage stage) {
        this.stage = stage;
    }

    static void play(Stage stage) throws Exception {
        new MailingScene(stage).play();
    }

    private void play() throws Exception {
        stage.scene("A mailing pages through %d members by cursor".formatted(Stage.MEMBERS));
        stage.sender.sendBody("mysqlqueue:" + QUEUE + "?title=Spring sale", "Spring sale");
        try (CamelContext first = startMailer()) {
            stage.await("the mailing is half done", () -> showProgress() <= Stage.MEMBERS / 2);
            first.stop();
        }
        task().ifPresent(task -> stage.say("the node is stopped; the task waits at cursor " + task.cursor()));

        try (CamelContext second = startMailer()) {
            stage.say("a new node resumes it");
            stage.await("the mailing is done", () -> showProgress() == 0);
            second.stop();
        }
        stage.say("members mailed exactly once: "
                + stage.jdbc.queryForObject("SELECT COUNT(*) FROM demo_member WHERE mails = 1", Long.class));
    }

    private CamelContext startMailer() throws Exception {
        CamelContext node = stage.startNode();
        node.addRoutes(new Mailing(stage.jdbc).routes());
        return node;
    }

    /** Prints a bar for each further tenth that is done, and returns how many members are left. */
    private long showProgress() {
        long left = task().map(task -> requireNonNullElse(task.remaining(), (long) Stage.MEMBERS))
                .orElse(0L);
        if (shown - left >= Stage.MEMBERS / 10 || (left == 0 && shown > 0)) {
            shown = left;
            int done = (int) (20 * (Stage.MEMBERS - left) / Stage.MEMBERS);
            stage.say("[%s%s] %5d left".formatted("#".repeat(done), ".".repeat(20 - done), left));
        }
        return left;
    }

    private Optional<Task> task() {
        return stage.admin.listTasks(TaskFilter.inQueue(QUEUE), 1).stream().findFirst();
    }
}

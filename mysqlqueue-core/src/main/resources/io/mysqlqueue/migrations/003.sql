-- Each statement is atomic and only adds. A node finishes a migration that stopped half-way by passing over the
-- statements whose columns exist. If you run this script yourself, do the same.

ALTER TABLE mysqlqueue_queue
  -- A copy of the arguments, if a consuming application with onConflict=update has given them.
  ADD COLUMN consumer_arguments TEXT NULL,
  -- The hold that a worker has asked for, if there is one. The times are epoch microseconds.
  ADD COLUMN held_since BIGINT NULL,
  ADD COLUMN held_until BIGINT NULL,
  -- When the hold was last asked for. A time in the future shows that the clock has been set back.
  ADD COLUMN hold_asked_at BIGINT NULL,
  ADD COLUMN hold_reason TEXT NULL,
  -- The one task that has been let through since held_until, and what its row looked like then.
  ADD COLUMN probe_id BIGINT NULL,
  ADD COLUMN probe_mark VARCHAR(64) NULL,
  ALGORITHM=INSTANT;

ALTER TABLE mysqlqueue_task
  -- Whether the task has run or failed. A claim does not set it, so a task in its first step has only its status.
  ADD COLUMN has_run BOOLEAN NULL,
  -- Whether errmsg comes from a failure in this queue, and did not arrive with a dead letter.
  ADD COLUMN failed_here BOOLEAN NULL,
  -- What the task is a part of, such as an order. mysqlqueue_correlation finds tasks by it.
  ADD COLUMN correlation_id VARCHAR(255) NULL,
  -- The due time that a group's head was given, so that its batch could fill.
  ADD COLUMN fill_until DATETIME(6) NULL,
  -- Without its default said again, MySQL 8.0.19 refuses due_time as a zero date. See MigrationsTest on that version.
  /*!80017 ALTER COLUMN due_time SET DEFAULT (UTC_TIMESTAMP(6)), */
  ALGORITHM=INSTANT;

-- Members that an application's transaction has removed from a batch, until a node counts them in the batch's row.
CREATE TABLE IF NOT EXISTS mysqlqueue_batch_removal (
  id       BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  batch_id BIGINT NOT NULL,
  members  BIGINT NOT NULL
) ENGINE=InnoDB;

-- Roles that one node holds at a time, such as doing the shared chores or leading a namespace.
CREATE TABLE IF NOT EXISTS mysqlqueue_lease (
  name        VARCHAR(255) NOT NULL PRIMARY KEY,
  holder      VARCHAR(255) NOT NULL,
  term_micros BIGINT NOT NULL,
  expires_at  DATETIME(6) NOT NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

-- Groups that are paused, held or waiting for their rate. The times are epoch microseconds.
CREATE TABLE IF NOT EXISTS mysqlqueue_group_control (
  worker     VARCHAR(255) NOT NULL,
  group_key  VARCHAR(255) NOT NULL,
  paused     BOOLEAN NOT NULL,
  held_until BIGINT NULL,
  reason     TEXT NULL,
  -- The one task that runs after a hold's delay, before the others may.
  probe      BIGINT NULL,
  rate       VARCHAR(64) NOT NULL,
  free_from  BIGINT NOT NULL,
  written_at BIGINT NOT NULL,
  PRIMARY KEY (worker, group_key)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

ALTER TABLE mysqlqueue_history
  ADD COLUMN correlation_id VARCHAR(255) NULL,
  -- For a dead letter that was deleted by a replay, the id of its copy.
  ADD COLUMN replayed_as BIGINT NULL,
  ALGORITHM=INSTANT;

ALTER TABLE mysqlqueue_batch
  ADD COLUMN correlation_id VARCHAR(255) NULL,
  ALGORITHM=INSTANT;

-- The tasks that have a correlation id, until they and their history have gone.
CREATE TABLE IF NOT EXISTS mysqlqueue_correlation (
  id             BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  correlation_id VARCHAR(255) NOT NULL,
  task_id        BIGINT NOT NULL,
  sent_at        DATETIME(6) NOT NULL,
  sweep_at       DATETIME(6) NOT NULL,
  KEY correlated (correlation_id, task_id),
  KEY sweep (sweep_at)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

ALTER TABLE mysqlqueue_batch
  -- How many tasks were not stored because of their dedup keys. They are not among the members.
  ADD COLUMN duplicates BIGINT NULL,
  -- How many members and duplicates the batch was sent with.
  ADD COLUMN sent BIGINT NULL,
  -- If it collects results, how many bytes they may have together.
  ADD COLUMN results_limit BIGINT NULL,
  -- If it is nested, the batch of which its whenDone task is a member, and where that task's result goes.
  ADD COLUMN outer_id BIGINT NULL,
  ADD COLUMN reply_to VARCHAR(48) CHARACTER SET ascii NULL,
  ALGORITHM=INSTANT;

ALTER TABLE mysqlqueue_batch ADD INDEX outer_batch (outer_id), ALGORITHM=INPLACE, LOCK=NONE;

-- The counts of a batch, for seven days after its last member has ended.
CREATE TABLE IF NOT EXISTS mysqlqueue_batch_finished (
  id          BIGINT NOT NULL PRIMARY KEY,
  worker      VARCHAR(255) NOT NULL,
  queue_title VARCHAR(255) NOT NULL,
  sent_at     DATETIME(6) NOT NULL,
  finished_at DATETIME(6) NOT NULL,
  members     BIGINT NOT NULL,
  succeeded   BIGINT NOT NULL,
  duplicates  BIGINT NOT NULL,
  KEY sweep (finished_at),
  KEY queue (worker)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

-- A batch's key. Its free_at is NULL until a node has noticed that the batch is over.
CREATE TABLE IF NOT EXISTS mysqlqueue_batch_key (
  sent_to       VARCHAR(264) NOT NULL,
  batch_key     VARCHAR(255) NOT NULL,
  batch_id      BIGINT NOT NULL,
  window_micros BIGINT NOT NULL,
  free_at       DATETIME(6) NULL,
  PRIMARY KEY (sent_to, batch_key),
  KEY sweep (free_at)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

-- Signals, with their bodies as JSON. Each is checked when it is new, and again when it expires.
CREATE TABLE IF NOT EXISTS mysqlqueue_signal (
  worker     VARCHAR(255) NOT NULL,
  signal_key VARCHAR(255) NOT NULL,
  body       MEDIUMTEXT NOT NULL,
  expires_at DATETIME(6) NOT NULL,
  check_at   DATETIME(6) NOT NULL,
  PRIMARY KEY (worker, signal_key),
  KEY due (check_at)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

-- Tasks that wait for a signal. Each is checked when it is new, and again at its deadline.
CREATE TABLE IF NOT EXISTS mysqlqueue_wait (
  task_id    BIGINT NOT NULL PRIMARY KEY,
  worker     VARCHAR(255) NOT NULL,
  signal_key VARCHAR(255) NOT NULL,
  since      DATETIME(6) NOT NULL,
  deadline   DATETIME(6) NOT NULL,
  check_at   DATETIME(6) NOT NULL,
  KEY keyed (worker, signal_key, since),
  KEY due (check_at)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

-- On Galera, whoever locks a queue or a group counts that here, because other servers see only writes.
ALTER TABLE mysqlqueue_length
  ADD COLUMN locks BIGINT NOT NULL DEFAULT 0,
  ALGORITHM=INSTANT;

ALTER TABLE mysqlqueue_group
  ADD COLUMN locks BIGINT NOT NULL DEFAULT 0,
  ALGORITHM=INSTANT;

-- A saga, until its last action has run. The times are epoch microseconds.
CREATE TABLE IF NOT EXISTS mysqlqueue_saga (
  id             VARCHAR(40) NOT NULL PRIMARY KEY,
  state          ENUM('open', 'completing', 'compensating') NOT NULL,
  steps          INT NOT NULL,
  correlation_id VARCHAR(255) NULL,
  -- If a task began it, how a retry of that task finds it again.
  fingerprint    CHAR(64) CHARACTER SET ascii NULL,
  -- The node that is running the block of an automatic saga.
  owner          VARCHAR(16) CHARACTER SET ascii NULL,
  -- The task of the action whose turn it is, and the task whose step ended the saga.
  task_id        BIGINT NULL,
  ended_by       BIGINT NULL,
  begun_at       BIGINT NOT NULL,
  deadline       BIGINT NULL,
  ended_at       BIGINT NULL,
  check_at       BIGINT NULL,
  KEY correlated (correlation_id),
  KEY begun (fingerprint),
  KEY owned (owner),
  KEY sweep (check_at)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

-- A step of a saga, until its action is sent. It names the queues of its actions, and the claim that enlisted it.
CREATE TABLE IF NOT EXISTS mysqlqueue_saga_step (
  saga_id      VARCHAR(40) NOT NULL,
  number       INT NOT NULL,
  fingerprint  CHAR(64) CHARACTER SET ascii NULL,
  compensation VARCHAR(255) NULL,
  completion   VARCHAR(255) NULL,
  headers      MEDIUMTEXT NOT NULL,
  task_id      BIGINT NULL,
  runkey       CHAR(32) CHARACTER SET ascii NULL,
  PRIMARY KEY (saga_id, number),
  KEY enlisted (saga_id, fingerprint)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

ALTER TABLE mysqlqueue_node
  -- The times are epoch microseconds.
  ADD COLUMN started_at BIGINT NULL,
  ADD COLUMN renewed_at BIGINT NULL,
  -- For how many microseconds its slow steps had run at that renewal, by their tasks' ids.
  ADD COLUMN steps MEDIUMTEXT NULL,
  ALGORITHM=INSTANT;

-- A node whose lease ran out, for a day. The times are epoch microseconds.
CREATE TABLE IF NOT EXISTS mysqlqueue_dead_node (
  id         VARCHAR(16) CHARACTER SET ascii NOT NULL PRIMARY KEY,
  name       VARCHAR(255) NOT NULL,
  started_at BIGINT NULL,
  renewed_at BIGINT NULL,
  found_at   BIGINT NOT NULL,
  -- How many tasks it held, and the queues of the first of them by their ids.
  held       BIGINT NOT NULL,
  tasks      MEDIUMTEXT NOT NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

ALTER TABLE mysqlqueue_schedule
  -- The time of the latest firing that sent no task, in epoch microseconds.
  ADD COLUMN skipped_at BIGINT NULL,
  ADD COLUMN skip_reason VARCHAR(255) NULL,
  ALGORITHM=INSTANT;

-- How the latest of a schedule's tasks ended. It stands apart, so that a worker never waits for a firing.
CREATE TABLE IF NOT EXISTS mysqlqueue_schedule_run (
  name      VARCHAR(255) NOT NULL PRIMARY KEY,
  firing_id BIGINT NOT NULL,
  task_id   BIGINT NOT NULL,
  event     ENUM('done', 'failed', 'dead_lettered', 'discarded', 'deleted') NOT NULL,
  ended_at  BIGINT NOT NULL,
  errmsg    TEXT NULL
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4
  /*!80017 COLLATE=utf8mb4_0900_bin */ /*M!100202 COLLATE=utf8mb4_nopad_bin */;

INSERT IGNORE INTO mysqlqueue_migration (version) VALUES (3);

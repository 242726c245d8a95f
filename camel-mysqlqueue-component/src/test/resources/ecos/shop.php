<?php
// Works a queue table as ECOS does, until its input is closed. Each run of a task is logged in the table `ran`.
// Arguments: `unchanged` or `changed` (see claim.php), and `calm` or `hostile`.
require __DIR__ . '/claim.php';

class database
{
    public mysqli $link;

    function __construct()
    {
        $url = parse_url(substr(getenv('MYSQLQUEUE_URL'), strlen('jdbc:')));
        $this->link = new mysqli(
            str_replace('localhost', '127.0.0.1', $url['host']),
            getenv('MYSQLQUEUE_USER'),
            getenv('MYSQLQUEUE_PASSWORD'),
            ltrim($url['path'], '/'),
            $url['port'] ?? 3306);
        $this->link->set_charset('utf8');
    }

    function exec($sql)
    {
        return $this->link->query($sql);
    }

    function quote($text)
    {
        return "'" . $this->link->real_escape_string($text) . "'";
    }
}

class b2c_queue
{
    function send_msg($db, $cursor, $params)
    {
        $db->exec(sprintf('INSERT INTO ran (cursor_id, params) VALUES (%s, UNHEX(%s))',
            $db->quote($cursor), $db->quote(bin2hex(serialize($params)))));
    }
}

class queue
{
    use claim_change;

    public $task_timeout = 300;

    function __construct(public database $db, private bool $changed, private bool $hostile) {}

    function flush()
    {
        $filter = $this->changed ? 'WHERE ' . $this->left_to_php() : '';
        foreach ($this->db->exec("SELECT queue_id FROM sdb_base_queue $filter LIMIT 100")->fetch_all() as [$id]) {
            if ($this->hostile) {
                $this->meddle();
            }
            $this->changed ? $this->claim($id, md5(random_bytes(8))) : $this->faulty_claim($id);
            if ($this->db->link->affected_rows > 0) {
                $this->run($id);
            }
            usleep(3000);
        }
    }

    // AND binds tighter than OR, so any timed-out row makes the claim of every other row succeed.
    private function faulty_claim($id)
    {
        $this->db->exec("UPDATE sdb_base_queue SET runkey = MD5(RAND()), worker_active = UNIX_TIMESTAMP(), status = 'running'
            WHERE status = 'running' AND worker_active < UNIX_TIMESTAMP() - 300 OR status = 'hibernate' AND queue_id = $id");
    }

    // Keeps one row timed out, and presses the back office's Start button on paused rows.
    private function meddle()
    {
        $this->db->exec("UPDATE sdb_base_queue SET worker_active = 1 WHERE worker = 'gone.run'");
        if (random_int(0, 3) == 0) {
            $this->db->exec("UPDATE sdb_base_queue SET status = 'hibernate' WHERE status = 'paused'");
        }
    }

    private function run($id)
    {
        $row = $this->db->exec("SELECT * FROM sdb_base_queue WHERE queue_id = $id")->fetch_assoc();
        [$class, $method] = explode('.', $row['worker'] ?? '.');
        // In ECOS, the request for a missing class dies here.
        if (class_exists($class)) {
            (new $class())->$method($this->db, $row['cursor_id'], unserialize($row['params']));
            $this->db->exec("DELETE FROM sdb_base_queue WHERE queue_id = $id");
        }
    }
}

const DEADLOCK = 1213;
$queue = new queue(new database(), $argv[1] == 'changed', $argv[2] == 'hostile');
stream_set_blocking(STDIN, false);
while (fread(STDIN, 1) === '' && !feof(STDIN)) {
    try {
        $queue->flush();
    } catch (mysqli_sql_exception $failure) {
        if ($failure->getCode() != DEADLOCK) {
            throw $failure;
        }
    }
    usleep(20000);
}

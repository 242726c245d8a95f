<?php
// The change to ECOS that docs/migrate-from-ecos.md gives.
trait claim_change
{
    function left_to_php()
    {
        $moved = array('b2c_queue.send_msg');
        return "worker NOT LIKE 'mqfence%' AND worker NOT IN ('" . implode("', '", $moved) . "')";
    }

    function claim($task_id, $runkey)
    {
        $now = time();
        $this->db->exec("UPDATE sdb_base_queue
            SET status = 'running', worker_active = $now, runkey = " . $this->db->quote($runkey) . "
            WHERE queue_id = " . intval($task_id) . " AND " . $this->left_to_php() . "
            AND (status = 'hibernate' OR (status = 'running' AND worker_active < " . ($now - $this->task_timeout) . "))");
    }
}

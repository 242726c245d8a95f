SELECT worker, status, COUNT(*) AS tasks FROM sdb_base_queue
 WHERE worker LIKE '%b2c_queue.send_msg' GROUP BY worker, status;

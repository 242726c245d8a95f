CREATE TRIGGER mysqlqueue_fence BEFORE INSERT ON sdb_base_queue FOR EACH ROW
  SET NEW.worker = IF(NEW.worker IN ('b2c_queue.send_msg') AND NEW.status = 'hibernate'
                        AND COALESCE(NEW.task_name, '') NOT LIKE 'mysqlqueue:%',
                      CONCAT('mqfence_', MD5(UUID()), '.', NEW.worker), NEW.worker),
      NEW.status = IF(NEW.worker LIKE 'mqfence%', 'paused', NEW.status);

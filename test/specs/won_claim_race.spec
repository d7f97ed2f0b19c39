# A row that another transaction has changed meanwhile is checked again. The statement's claim is still true then.
setup { CREATE TABLE totals AS SELECT id, 0 AS total FROM generate_series(1, 3) AS id; }
teardown { DROP TABLE totals; TRUNCATE ckpt.key_data, ckpt.item_data, ckpt.health_data; }

session other
setup { BEGIN; }
step change { UPDATE totals SET total = total + 1 WHERE id = 2; }
step commit { COMMIT; }

session loader
step load { UPDATE totals SET total = total + 10 WHERE ckpt.item_claim('files', 'a.csv'); }
step load_if_changed { UPDATE totals SET total = total + 10 WHERE (id < 3 AND total = 0) OR ckpt.item_claim('files', 'a.csv'); }
step totals { SELECT * FROM totals ORDER BY id; }

permutation change load commit totals load totals

# The claim is first made in that second check.
permutation change load_if_changed commit totals

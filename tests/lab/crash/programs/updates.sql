CREATE TABLE t AS SELECT n, 0 AS v FROM generate_series(1, 200) n;
CHECKPOINT;
UPDATE t SET v = 1 WHERE n % 9 = 0;
\echo check: SELECT sum(v) = 22 FROM t
CHECKPOINT;

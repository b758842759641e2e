CREATE TABLE t (n int PRIMARY KEY, v int, body text);
INSERT INTO t SELECT n, 0, repeat(md5(n::text), n % 100) FROM generate_series(1, 500) n;
\echo check: SELECT count(*) >= 400 FROM t
CREATE INDEX ON t (v);
CHECKPOINT;
UPDATE t SET v = n WHERE n % 3 = 0;
DELETE FROM t WHERE n > 400;
VACUUM t;
\echo check: SELECT max(v) = 399 FROM t
CREATE UNLOGGED TABLE u AS SELECT n FROM t;
CREATE TABLE gone AS SELECT * FROM t;
TRUNCATE gone;
CHECKPOINT;
DROP TABLE gone;
VACUUM FULL t;
CREATE DATABASE d;
SELECT FROM pg_switch_wal();
CHECKPOINT;

-- pgbench's tables with :accounts accounts in :partitions files. The branches are those of the full
-- :scale, so that clients queue on them no more than they did at full size. Each has one teller
-- and not ten, whose pages would be a part of every checkpoint that does not shrink. The last file takes
-- all higher keys, so that a look-up past the end is counted as a miss.
CREATE TABLE pgbench_branches (bid int NOT NULL, bbalance int, filler char(88));
CREATE TABLE pgbench_tellers (tid int NOT NULL, bid int, tbalance int, filler char(84));
CREATE TABLE pgbench_history (tid int, bid int, aid int, delta int, mtime timestamp, filler char(22));
CREATE TABLE pgbench_accounts (aid int NOT NULL, bid int, abalance int, filler char(84))
  PARTITION BY RANGE (aid);

SELECT format('CREATE TABLE pgbench_accounts_%s PARTITION OF pgbench_accounts
               FOR VALUES FROM (%s) TO (%s) WITH (fillfactor = %s)', part + 1,
              1 + part * :accounts::bigint / :partitions,
              CASE WHEN part + 1 = :partitions THEN 'MAXVALUE'
                   ELSE (1 + (part + 1) * :accounts::bigint / :partitions)::text END, :fillfactor)
  FROM generate_series(0, :partitions - 1) part \gexec

INSERT INTO pgbench_branches SELECT bid, 0 FROM generate_series(1, :scale) bid;
INSERT INTO pgbench_tellers SELECT bid, bid, 0 FROM pgbench_branches;
INSERT INTO pgbench_accounts
  SELECT aid, (aid - 1)::bigint * :scale / :accounts + 1, 0, '' FROM generate_series(1, :accounts) aid;

ALTER TABLE pgbench_branches ADD PRIMARY KEY (bid);
ALTER TABLE pgbench_tellers ADD PRIMARY KEY (tid);
ALTER TABLE pgbench_accounts ADD PRIMARY KEY (aid);

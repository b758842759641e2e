-- Reads the tables and their indexes into the page cache, if :cache, and into the buffer pool, if
-- :pool. Buffers are handed out in order, so the order of this fill is the order of an unsorted
-- checkpoint. It leaves out temporary tables, and what a prepared transaction has locked.
SELECT extnamespace::regnamespace AS home FROM pg_extension WHERE extname = 'pg_prewarm' \gset
\set readable 'SELECT oid FROM pg_class WHERE oid >= 16384 AND relkind IN (''r'', ''i'', ''m'', ''t'') AND relpersistence <> ''t'''
\set unlocked 'AND oid NOT IN (SELECT relation FROM pg_locks WHERE relation > 0 AND mode = ''AccessExclusiveLock'')'

\if :cache
SELECT sum(:home.pg_prewarm(oid, 'read')) FROM (:readable :unlocked OFFSET 0) c;
\endif

\if :pool
SELECT count(:home.pg_prewarm(relation, 'buffer', 'main', block, block))
  FROM (SELECT c.oid::regclass AS relation, block
          FROM (:readable :unlocked OFFSET 0) c,
               generate_series(0, pg_relation_size(c.oid) / current_setting('block_size')::int - 1) block
         ORDER BY CASE WHEN :'prewarm' = 'random' THEN md5(:'seed' || ' ' || c.oid || ' ' || block) END,
                  c.oid, block
         LIMIT (SELECT setting::int FROM pg_settings WHERE name = 'shared_buffers')) pages;
\endif

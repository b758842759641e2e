-- Fills the buffer pool with pages of the tables and their indexes. Buffers are handed out in
-- order, so the order of this fill is the order of an unsorted checkpoint.
SELECT count(pg_prewarm(relation, 'buffer', 'main', block, block))
  FROM (SELECT c.oid::regclass AS relation, block
          FROM pg_class c,
               generate_series(0, pg_relation_size(c.oid) / current_setting('block_size')::int - 1) block
         WHERE c.oid >= 16384 AND c.relkind IN ('r', 'i', 'm', 't')
         ORDER BY CASE WHEN :'prewarm' = 'random' THEN md5(:'seed' || ' ' || c.oid || ' ' || block) END,
                  c.oid, block
         LIMIT (SELECT setting::int FROM pg_settings WHERE name = 'shared_buffers')) pages;

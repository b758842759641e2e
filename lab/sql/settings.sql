-- Takes back each ALTER DATABASE and ALTER ROLE of a setting among :keys.
SELECT format('ALTER ROLE %s %s RESET %I', coalesce(nullif(setrole, 0)::regrole::text, 'ALL'),
              'IN DATABASE "' || replace(datname, '"', '""') || '"', split_part(entry, '=', 1))
  FROM pg_db_role_setting LEFT JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) entry
 WHERE lower(split_part(entry, '=', 1)) = ANY (string_to_array(:'keys', ',')) \gexec

-- Says where each setting of a client comes from. Those that shape writing count as listed.
SELECT name,
       CASE WHEN EXISTS (SELECT FROM pg_db_role_setting, unnest(setconfig) entry
                          WHERE lower(split_part(entry, '=', 1)) = lower(name)
                            AND setrole IN (0, 'postgres'::regrole)
                            AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())))
            THEN 'altered'
            WHEN source = 'command line' OR sourcefile LIKE '%/postgresql.auto.conf'
              OR name ~ '^(checkpoint|bgwriter)_|flush|^wal_(segment|sync)'
              OR name IN ('shared_buffers', 'max_wal_size', 'wal_buffers', 'fsync', 'autovacuum',
                          'synchronous_commit', 'full_page_writes', 'data_checksums', 'io_method')
            THEN 'listed' ELSE source END,
       vartype
  FROM pg_settings;

#!/bin/sh
# The checker of `orderfs crash-test --check postgres`. It recovers the cluster in the current
# directory, has the server read every page of every relation, which verifies the checksums, and
# runs amcheck on every table and B-tree. In single-user mode no worker starts and no socket opens.
# It prints what each table holds. Of the lines on its standard input, those in that form must be
# among them, and "check: QUERY" must answer true in the database postgres.
# Usage: check-postgres.sh POSTGRES new|old   (a new cluster has to work once there is a line)
set -eu
postgres=$1
lines=$(cat)
[ -n "$lines" ] || [ "$2" = old ] || exit 0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -f postmaster.pid # its pid may be another process's by now

in_database() {
  "$postgres" --single -j -D . -c exit_on_error=on -c fsync=off -c shared_buffers=16MB -c jit=off \
    -c log_destination=stderr -c log_line_prefix= -c log_min_messages=warning -c lc_messages=C \
    -c log_min_error_statement=panic "$1" >"$scratch/out" 2>"$scratch/log" || { cat "$scratch/log"; exit 1; }
  sed -n 's/^WARNING:  orderfs: //p' "$scratch/log" | tee -a "$scratch/found"
}

checks() {
  cat <<'SQL'
CREATE EXTENSION IF NOT EXISTS amcheck; CREATE EXTENSION IF NOT EXISTS pg_prewarm;
DO $$ DECLARE r record; said text; BEGIN
  PERFORM set_config('search_path', string_agg(extnamespace::regnamespace::text, ','), true)
    FROM pg_extension WHERE extname IN ('amcheck', 'pg_prewarm');
  FOR r IN SELECT c.oid::regclass AS name, c.oid >= 16384 AS own, relkind, relpersistence, amname,
                  format('%I.%s.%I', current_database(), relnamespace::regnamespace, relname) AS title
      FROM pg_class c LEFT JOIN pg_am a ON a.oid = relam LEFT JOIN pg_index ON indexrelid = c.oid
      WHERE relkind IN ('r', 'm', 't', 'i', 'S') AND relpersistence <> 't' AND relispopulated
        AND (indisvalid AND indisready) IS NOT FALSE ORDER BY c.oid LOOP
    PERFORM pg_prewarm(r.name);
    IF r.amname = 'btree' THEN
      PERFORM bt_index_check(r.name, r.own);
    ELSIF r.amname = 'heap' AND current_setting('server_version_num')::int >= 140000 THEN
      SELECT format('block %s: %s', blkno, msg) INTO said FROM verify_heapam(r.name, true, true);
      IF FOUND THEN RAISE '% is corrupt in %', r.title, said; END IF;
    END IF;
    CONTINUE WHEN NOT r.own OR r.relkind NOT IN ('r', 'm');
    EXECUTE format('SELECT count(*) || '' rows with the hash '' ||
      coalesce(sum(hashtext((t.*)::text COLLATE "C")), 0) FROM ONLY %s t', r.name) INTO said;
    RAISE WARNING 'orderfs: %table: % has %',
      CASE r.relpersistence WHEN 'u' THEN 'unlogged ' ELSE '' END, r.title, said;
  END LOOP;
END $$;
SQL
  # shellcheck disable=SC2016  # the dollars quote SQL
  [ "$1" != postgres ] || printf '%s\n' "$lines" | sed -n 's/;* *$//; s/^check: \(.*\)/DO $do$ BEGIN\
    IF (\1) IS NOT TRUE THEN RAISE $q$not true: %$q$, $q$\1$q$; END IF; END $do$;/p'
}

# Every cluster has template0. A limit of -2 marks a database that is half dropped.
echo "DO \$\$ DECLARE d record; BEGIN FOR d IN SELECT * FROM pg_database WHERE datconnlimit <> -2 LOOP
  RAISE WARNING 'orderfs: % %', d.oid, d.datname; END LOOP; END \$\$" |
  in_database template0 >"$scratch/databases" || { cat "$scratch/databases"; exit 1; }
while read -r oid name; do
  # One that neither the program nor the recovery has changed is the same in every state.
  [ "$2" = new ] || [ "$name" = postgres ] || [ ! -d "base/$oid" ] ||
    [ -n "$(find base pg_tblspc -path "*/$oid/*" ! -name pg_internal.init -newer PG_VERSION)" ] || continue
  checks "$name" | in_database "$name"
done <"$scratch/databases"
! printf '%s\n' "$lines" | grep -E '^(unlogged )?table: ' | grep -vxFf "$scratch/found" |
  sed 's/^/error: no longer true of the /' | grep .

# shellcheck shell=bash
# A throwaway PostgreSQL cluster in a scratch directory, for scripts that load a mount. Whatever
# ends the script, its server, its mount and the directory go with it.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
orderfs=$(realpath -m "${ORDERFS:-$root/build/orderfs}")
pg_bin=${ORDERFS_PG_BIN:-/usr/lib/postgresql/15/bin}
postmaster=
work=

die() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Shows the comment that opens the script.
usage() {
  sed -n '2,/^set /s/^# //p' "$0" >&2
  exit 2
}

# read_options PATTERN [--NAME VALUE]...: into the array `option`, which has the defaults.
read_options() {
  local pattern=$1
  shift
  while (($# > 0)); do
    [[ $1 == --?* && -v option[${1#--}] && ${2:-} =~ $pattern ]] || usage
    # shellcheck disable=SC2034  # the caller reads it
    option["${1#--}"]=$2
    shift 2
  done
}

# Makes $work under the given directory, with backing/ and mount/ in it.
make_scratch() {
  [[ -x $orderfs ]] || die "$orderfs is missing; run scripts/build"
  [[ -x $pg_bin/postgres ]] || die "no server in $pg_bin; install postgresql-15 or set ORDERFS_PG_BIN"
  work=$(mktemp -d "$1/orderfs-$(basename "$0")-XXXXXX")
  trap remove_scratch EXIT
  trap 'exit 130' INT TERM
  mkdir "$work/backing" "$work/mount"
  # The server's user may not be able to read the checkout.
  cp "$("$orderfs" exec --print-shim)" "$work/shim.so"
  as_server=()
  if ((EUID == 0)); then
    chown -R nobody "$work"
    as_server=(setpriv --reuid="$(id -u nobody)" --regid="$(id -g nobody)" --clear-groups)
  fi
  export PGHOST=$work PGUSER=postgres PGDATABASE=postgres PGPORT=5432
  cd "$work" || die "cannot enter $work"
}

remove_scratch() {
  [[ -n $work ]] || return 0
  stop_server QUIT
  cd /
  if grep -qF " $work/mount " /proc/self/mounts; then
    timeout 60 "$orderfs" unmount --force "$work/mount" >/dev/null 2>&1 ||
      fusermount3 -uz "$work/mount" || true
  fi
  rm -rf --one-file-system "$work"
  work=
}

pg() { timeout "${pg_timeout:-300}" "${as_server[@]}" "$pg_bin/$1" "${@:2}"; }

sql() { pg psql -XAtq -v ON_ERROR_STOP=1 -c "$1"; }

# make_cluster DIR SCALE
make_cluster() {
  pg initdb -D "$1" -U postgres -A trust --data-checksums --wal-segsize=1 --no-sync --locale=C >/dev/null
  start_server "$1" -c fsync=off || die "the new cluster does not start"
  pg pgbench -iq -s "$2" 2>/dev/null
  sql 'create extension amcheck'
  stop_server INT
}

# start_server DIR [ARGUMENT...]: under the command in the array `wrapper`, if any.
wrapper=()
start_server() {
  : >"$work/server.log"
  "${as_server[@]}" "${wrapper[@]}" "$pg_bin/postgres" -D "$1" -k "$work" -h '' \
    -c restart_after_crash=off "${@:2}" >"$work/server.log" 2>&1 &
  postmaster=$!
  local attempt
  for ((attempt = 0; attempt < 3000; attempt++)); do
    ! grep -q 'ready to accept connections' "$work/server.log" || return 0
    kill -0 "$postmaster" 2>/dev/null || break
    sleep 0.04
  done
  tail -n 20 "$work/server.log" >&2
  return 1
}

# stop_server SIGNAL: INT is a fast shutdown, QUIT an immediate one.
stop_server() {
  [[ -n $postmaster ]] || return 0
  # Under a wrapper that stays, such as strace, the server is not our child.
  local server=$postmaster
  [[ ! -f $work/.s.PGSQL.$PGPORT.lock ]] || read -r server <"$work/.s.PGSQL.$PGPORT.lock"
  kill "-$1" "$server" 2>/dev/null || true
  wait "$postmaster" || true
  postmaster=
}

# Prints the daemon's pid.
daemon_of() { timeout 30 "$orderfs" status "$1" --json | sed -n 's/.*"daemon_pid": \([0-9]*\).*/\1/p'; }

# Prints the CPU time that a process has used.
cpu_ns() { cat "/proc/$1/task"/*/schedstat | awk '{ ns += $1 } END { printf "%.0f", ns }'; }

# Starts the cluster in DIR, which recovers it, and prints what is wrong with it. More SQL may
# follow; every row that it gives is a complaint.
complaints_about() {
  wrapper=()
  if ! start_server "$1" -c fsync=off 2>"$work/check.log"; then
    echo "recovery failed: $(grep -m 1 -E 'PANIC|FATAL' "$work/check.log")"
    stop_server QUIT
    return
  fi
  sql "select 'the balances do not add up' from (select
         (select sum(abalance) from pgbench_accounts) a, (select sum(tbalance) from pgbench_tellers) t,
         (select sum(bbalance) from pgbench_branches) b,
         (select coalesce(sum(delta), 0) from pgbench_history) h) sums
       where (a = h and t = h and b = h) is not true" 2>&1 || echo "the balances cannot be read"
  [[ -z ${2:-} ]] || sql "$2" 2>&1 || echo "the caller's query failed"
  pg pg_amcheck --heapallindexed --schema public >"$work/check.log" 2>&1 ||
    echo "pg_amcheck failed: $(head -n 3 "$work/check.log")"
  stop_server INT
  pg pg_checksums --check -D "$1" >"$work/check.log" 2>&1 ||
    echo "pg_checksums failed: $(head -n 3 "$work/check.log")"
}

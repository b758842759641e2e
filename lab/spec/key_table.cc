#include "lab/spec/key_table.h"

#include "clock/page.h"

namespace orderfs::lab {

#define FIELD(member) [](KeyValues& values) -> Key::Field { return &values.member; }
#define TAKES(what) [](KeyValues&) -> Key::Field { return what; }

namespace {

constexpr std::array kProtocolWords{"prepared", "simple", "extended"};

std::vector<Key> keys_of_whole() {
  return {
      {"version", FIELD(whole.version), "The file's format.", 1, 1'000'000},
      {"title", FIELD(whole.title), "Printed with the results."},
      {"note", FIELD(whole.note), "Printed under the title."},
      {"repeats", FIELD(whole.repeats), "Runs of each arm at each point.", 1, 1000},
      {"seed", FIELD(whole.seed),
       "Seeds the data. In repeat N, every arm seeds its load and the filling of the pool with "
       "`seed + N - 1`.",
       0, 1'000'000'000},
      {"arms.NAME.KEY", TAKES("as KEY"), "A set-up to compare. The first arm is the baseline."},
      {"sweep.KEY", TAKES("list"), "The experiment is run at every combination of these."},
      {"cases.NAME.KEY", TAKES("as KEY"), "Keys that are swept together."},
      {.name = "case", .field = TAKES("list"), .help = "The cases to run.", .usual = "all"},
      {"assume.KEY", TAKES("`[LOW, HIGH]` or list"),
       "A figure that nobody has stated. Each repeat takes another value."},
      {"require", FIELD(whole.require),
       "Conditions, such as `latency_p99_ms < 20` for every arm, or `tps > -5%` against the "
       "baseline."},
      {"observed.NAME", TAKES("number or `[LOW, HIGH]`"),
       "What the real system showed under the first arm. It narrows the assumed ranges."},
      {"match.runs", FIELD(whole.match_runs),
       "The most runs in which to find machines that show it.", 4, 500},
      {"match.allowance", FIELD(whole.allowance),
       "The share by which the model may be off in each figure, beyond the noise.", 0.01, 1},
      {"search.KEY", TAKES("`[LOW, HIGH]` or list"), "What a search may vary."},
      {"goal.minimise", FIELD(whole.minimise), "A figure, or a key that is searched or swept."},
      {"goal.maximise", FIELD(whole.maximise), "The same."},
      {"goal.runs", FIELD(whole.runs), "The most runs of a search, with those that confirm it.", 1,
       500},
  };
}

std::vector<Key> keys_of_machine() {
  return {
      {.name = "pg_bin",
       .field = FIELD(run.pg_bin),
       .help = "A built server's name, a bin directory, `stock` or `patched`. With `none`, "
               "commands run by themselves on the mount.",
       .usual = "`patched` if it is built, or else `stock`"},
      {.name = "clock",
       .field = FIELD(run.clock),
       .help = "On the virtual clock nobody waits in real time.",
       .words = kClockWords},
      {"cpu.cores", FIELD(run.cpu.cores), "The server's cores, on the virtual clock.", 1,
       CLOCK_MOST_CORES},
      {.name = "cpu.statement",
       .field = TAKES("1us to 10s, or `measured`"),
       .help = "What a statement costs on the virtual clock. A stated cost repeats exactly.",
       .shrinks = Key::latency,
       .usual = "`measured`"},
      {.name = "stack",
       .field = FIELD(run.stack),
       .help = "Puts the host's own kernel and filesystem above the modelled controller.",
       .words = kStackWords},
      {.name = "machine.KEY",
       .field = TAKES("setting"),
       .help = "Any of [the mount's settings](settings.md). A modelled device gets "
               "`durability=backing-cache`, so that the host's disk does not shape the timing.",
       .usual = "passthrough"},
      {"server.include", TAKES("file"), "A `postgresql.conf`, whose settings count as keys."},
      {"server.KEY", TAKES("setting"),
       "Any of PostgreSQL's settings but `cluster_name` and those for its files, socket and log. "
       "`max_connections` rises to fit the clients. `checkpoint_warning` and `restart_after_crash` "
       "are off."},
      {"shrink.size", FIELD(run.shrink.size), "Divides the data and the memory.", 1, 1e6},
      {"shrink.time", FIELD(run.shrink.time), "Divides the periods.", 1, 1e6},
  };
}

std::vector<Key> keys_of_data() {
  return {
      {.name = "kind",
       .field = FIELD(run.data.kind),
       .help = "The tables to load.",
       .words = kDataKindWords},
      {"scale", FIELD(run.data.scale), "pgbench's scale, or warehouses.", 1, 1'000'000},
      {"fillfactor", FIELD(run.data.fillfactor), "Of pgbench's accounts.", 10, 100},
      {"from", TAKES("directory"),
       "A stopped cluster, or a base backup in plain format with its WAL; with no server, any "
       "directory. It is only read."},
      {"database", FIELD(run.data.database),
       "The database of `data.from` that clients connect to."},
      {"setup_file", TAKES("file"), "A script for psql to run once, after loading."},
      {"setup", TAKES("SQL"), "The same, after `data.setup_file`."},
      {"setup_command", TAKES("command"), "Runs once after those, such as `pg_restore`."},
      {.name = "check",
       .field = FIELD(run.check),
       .help = "A query that must answer true after each run and a recovery.",
       .usual = "under a shipped load alone, that the balances add up"},
      {"checksums", FIELD(run.data.checksums), "Data checksums."},
      {"wal_segment_size", FIELD(run.data.wal_segment),
       "A power of two up to 1GB. If shrunken, the default is halved, down to 1MB, until "
       "`max_wal_size` holds a hundred and `min_wal_size` two."},
      {"reserve_wal", FIELD(run.data.reserve_wal),
       "Makes `max_wal_size` of segments beforehand, as a server in service has them."},
      {"isolate", FIELD(run.data.isolate),
       "Keeps the server and the commands from reaching the outside."},
  };
}

std::vector<Key> keys_of_workload() {
  return {
      {.name = "script",
       .field = TAKES("list"),
       .help = "`tpcb-like`, `simple-update`, `select-only`, `order-entry` and files for pgbench, "
               "each with an optional `@WEIGHT`.",
       .usual = "`tpcb-like`, or `order-entry` on its data"},
      {"sql", TAKES("text"), "A script for pgbench."},
      {"clients", FIELD(group.clients), "A command gets this as `ORDERFS_CLIENTS`.", 1, 10'000},
      {"threads", FIELD(group.threads), "pgbench's threads.", 1, 10'000},
      {.name = "protocol",
       .field = FIELD(group.protocol),
       .help = "pgbench's protocol.",
       .words = kProtocolWords},
      {.name = "rate",
       .field = FIELD(group.rate),
       .help = "Transactions a second, or 0 for no limit. Latency then includes the wait for a "
               "free client.",
       .most = 1e9,
       .shrinks = Key::rate},
      {.name = "think_time",
       .field = FIELD(group.think_time),
       .help = "A sleep before each transaction, which is not counted as latency.",
       .shrinks = Key::latency},
      {.name = "latency_limit",
       .field = FIELD(group.latency_limit),
       .help =
           "Slower transactions are counted. With a rate, those that are this far behind before "
           "they start are skipped.",
       .shrinks = Key::latency,
       .usual = "none"},
      {"command", TAKES("command"),
       "A program and its arguments, in place of pgbench. It is a list, and no shell reads it."},
      {"env.NAME", TAKES("text"), "A variable for the command, which may be swept or searched."},
      {"figures.NAME", TAKES("pattern"),
       "A regular expression (ECMAScript) with one group. That group, in the last line of the "
       "command's output that matches, is the figure NAME."},
  };
}

std::vector<Key> keys_of_action() {
  return {
      {"sql_file", TAKES("file"), "A script for psql."},
      {"sql", TAKES("SQL"), "The same. An arm leaves an action out with `\"\"`."},
      {"command", TAKES("command"), "A program in place of SQL."},
      {.name = "checkpoint",
       .field = FIELD(action.checkpoint),
       .help = "Counts `at` from the beginning of this checkpoint of the measurement.",
       .least = 1,
       .most = 10'000,
       .usual = "the measurement's beginning"},
      {.name = "at", .field = FIELD(action.delay), .help = "The delay.", .shrinks = Key::period},
      {"figures.NAME", TAKES("pattern"), "As for a workload."},
  };
}

std::vector<Key> keys_of_measurement() {
  return {
      {.name = "metrics",
       .field = FIELD(run.measure.metrics),
       .help = "[The figures](figures.md) to compare, which are the same for all arms. The first "
               "gives the verdict.",
       .usual = "`tps`; with a rate, `latency_p99_ms` first, or if shrunken `device_busy_share`"},
      {.name = "prewarm",
       .field = FIELD(run.measure.prewarm),
       .help = "The order in which the buffer pool is filled.",
       .words = kPrewarmWords},
      {"prewarm_cache", FIELD(run.measure.prewarm_cache),
       "Reads all the data once beforehand, if the page cache is limited."},
      {.name = "warmup",
       .field = FIELD(run.measure.warmup),
       .help = "How long the load runs before the measurement.",
       .shrinks = Key::period},
      {.name = "lead",
       .field = FIELD(run.measure.lead),
       .help =
           "The server stays idle until this long before its first timed checkpoint. That saves "
           "real time, if the load turns the pool over sooner.",
       .shrinks = Key::period,
       .usual = "a whole cycle"},
      {.name = "checkpoints",
       .field = FIELD(run.measure.checkpoints),
       .help = "Whole checkpoint cycles to measure.",
       .most = 10'000,
       .usual = "2; with commands, until they end"},
      {.name = "duration",
       .field = FIELD(run.measure.duration),
       .help = "Measures for this long instead, as a read-only load must.",
       .shrinks = Key::period,
       .usual = "none"},
      {.name = "recovery",
       .field = FIELD(run.measure.recovery),
       .help = "Cuts the power just before the next checkpoint ends, and times the restart.",
       .listed = true},
      {.name = "bin",
       .field = FIELD(run.measure.bin),
       .help = "TPS is kept for periods of this length.",
       .shrinks = Key::period},
      {.name = "expected_cycle",
       .field = FIELD(run.measure.cycle),
       .help = "A guess, for the expected duration and the progress bar.",
       .shrinks = Key::period,
       .usual = "`checkpoint_timeout`"},
      {.name = "limit",
       .field = FIELD(run.measure.limit),
       .help = "A run fails if its warm-up and measurement take longer.",
       .shrinks = Key::period,
       .usual = "the warm-up and duration, five timeouts a cycle, and 2 min; until commands end, "
                "24 h"},
      {.name = "step_limit",
       .field = FIELD(run.measure.step_limit),
       .help = "The limit of every other step, such as loading or the server's start. The default "
               "grows by 1 s for each MB of data, more on a slowed device, and for each 50 MB of "
               "reserved WAL.",
       .usual = "1 h; or `measure.limit` if that is given, but at least 30 s"},
  };
}

}  // namespace

std::span<const KeySection> key_table() {
  static const std::array sections{
      KeySection{"The experiment as a whole", KeyScope::whole, "", keys_of_whole()},
      KeySection{"The machine and the server", KeyScope::run, "", keys_of_machine()},
      KeySection{"Data", KeyScope::run, "data.", keys_of_data()},
      KeySection{"Workload", KeyScope::group, "workload.", keys_of_workload()},
      KeySection{"Actions", KeyScope::action, "actions.NAME.", keys_of_action()},
      KeySection{"Measurement", KeyScope::run, "measure.", keys_of_measurement()}};
  return sections;
}

#undef FIELD
#undef TAKES

}  // namespace orderfs::lab

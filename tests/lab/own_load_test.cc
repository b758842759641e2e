// A user's own cluster, commands and actions, on real servers and mounts.
#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "base/fd.h"
#include "stats/results/results.h"
#include "tests/lab/laboratory.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

constexpr const char* kSmallServer = R"toml(
    repeats = 1
    machine.profile = "cloud-gp3"
    server.shared_buffers = "16MB"
    measure.prewarm = "none"
    data.reserve_wal = false
)toml";

// Every name under `top`, with its owner, mode, size and time of change.
std::string state_of(const std::filesystem::path& top) {
  return test::output_of(test::run({"find", top, "-printf", "%p %u %m %s %T@ %C@\n"}));
}

TEST_CASE("commands and actions run on time, with their files and their figures") {
  const std::string clock = GENERATE("wall", "virtual");
  const Laboratory lab(kSmallServer + std::string(R"toml(
      data.kind = "none"
      data.wal_segment_size = "1MB"
      data.setup_file = "it's here/setup.sql"
      data.check = "SELECT sum(n) = 12 FROM t"
      workload.readers = { sql = "SELECT 1", clients = 1, rate = 50 }
      workload.waiter.command = ["psql", "-XAt", "-f", "wait.sql", "-v", "seed={ORDERFS_SEED}"]
      workload.waiter.figures.seed_plus_one = '^got (\d+)$'
      actions.sync = { at = "200ms", command = ["psql", "-Xc", "CHECKPOINT"] }
      actions.more = { checkpoint = 1, at = "100ms", sql_file = "it's here/more.sql" }
      [arms.a])toml"));
  const std::filesystem::path beside = lab.work().parent_path();
  std::filesystem::create_directory(beside / "it's here");
  write_file(beside / "it's here/setup.sql", "CREATE TABLE t (n int);\n\\ir more.sql\n");
  write_file(beside / "it's here/more.sql", "\\copy t from 'rows.csv' csv\n");
  write_file(beside / "it's here/rows.csv", "1\n2\n3\n");
  // It ends only after the second action, which waits for the checkpoint of the first.
  write_file(beside / "wait.sql", R"(
      DO $$ BEGIN WHILE (SELECT count(*) < 6 FROM t) LOOP PERFORM pg_sleep(0.02); END LOOP; END $$;
      SELECT pg_sleep(0.5);
      SELECT 'got ' || :seed + 1;)");
  test::output_of(lab.run({"--set", "clock=" + clock, "--set", "seed=41"}));
  CHECK(lab.left_nothing());

  const stats::RunResult run = stats::read_results(lab.folder()).runs.at(0);
  CHECK(run.figure("tps") > 0);
  CHECK(run.figures.at("seed_plus_one") == 42);
  CHECK(run.figures.at("more_s") > 0);
  CHECK(run.figures.at("waiter_s") >= 0.8);
  CHECK(run.end_s - run.begin_s >= run.figures.at("waiter_s") - 0.001);
  if (clock == "virtual") CHECK(run.figures.at("waiter_s") < 1.2);
  CHECK_THAT(read_file(run.folder / "output-more.log"), Contains("COPY 3"));
}

TEST_CASE("a command that fails, lacks its figure or outlasts the measurement is told apart") {
  const Laboratory lab(kSmallServer + std::string(R"toml(
      clock = "virtual"
      data.kind = "none"
      data.wal_segment_size = "1MB"
      measure.duration = "300ms"
      arms.endless.workload.command = ["sleep", "1000"]
      arms.failing.workload.command = ["psql", "-Xc", "SELECT 1 / 0"]
      arms.silent.workload = { command = ["true"], figures.n = '(\d+)' }
      arms.late.workload.command = ["sleep", "1000"]
      arms.late.actions.never = { checkpoint = 1, sql = "VACUUM" })toml"));
  CHECK_THAT(lab.run({"--dry-run", "--set", R"(actions.a.command=["no-such-tool"])"}).err,
             Contains("no program 'no-such-tool'"));
  CHECK(lab.run().status == 1);
  CHECK(lab.left_nothing());
  const std::vector<stats::RunResult> runs = stats::read_results(lab.folder()).runs;
  CHECK(runs.at(0).failure.empty());
  CHECK(!runs.at(0).figures.contains("command_s"));
  CHECK_THAT(runs.at(1).failure, Contains("status 1") && Contains("division by zero"));
  CHECK_THAT(runs.at(2).failure, Contains("lacks the figure n"));
  CHECK_THAT(runs.at(3).failure, Contains("before the action never was due"));
}

TEST_CASE("sysbench runs on a copy of a base backup, which is not written, and reruns elsewhere") {
  const test::TempDir top;
  std::filesystem::permissions(top.path(), std::filesystem::perms::all);
  const std::string at = top.path();
  test::Postgres live(test::stock_postgres_bin());
  live.initdb(top / "live");
  live.start(top / "live", {{"fsync=off"}});
  const auto make_tablespace = [&](const std::string& name) {
    live.sql(fmt::format("COPY (SELECT) TO PROGRAM 'mkdir {}/{}'", at, name));
    live.sql(fmt::format("CREATE TABLESPACE {1} LOCATION '{0}/{1}'", at, name));
  };
  make_tablespace("space");
  live.sql("CREATE DATABASE shop TABLESPACE space");
  live.sql("SELECT pg_create_physical_replication_slot('standby', true)");
  output_of(live.tool("psql", {"-d", "shop", "-c", "CREATE TABLE kept AS SELECT 7 AS n", "-c",
                               fmt::format("CREATE SUBSCRIPTION feed CONNECTION 'host={}' "
                                           "PUBLICATION p WITH (connect = false)",
                                           at),
                               "-c", "ALTER SUBSCRIPTION feed ENABLE"}));
  output_of(live.tool("pg_basebackup", {"-D", top / "backup", "--waldir", top / "backup-wal",
                                        "--checkpoint=fast", "--no-sync", "--write-recovery-conf",
                                        "-T", at + "/space=" + at + "/backup-space"}));
  // A copy that obeyed any of this would leave a file here, or hang.
  write_file(top / "backup/postgresql.conf", fmt::format(R"(
      archive_mode = on
      archive_command = 'touch {0}/archived'
      external_pid_file = '{0}/pid'
      data_directory = '{0}/live'
      synchronous_standby_names = '*')",
                                                         at));

  const Laboratory lab(kSmallServer + fmt::format("data.from = '{}/backup'", at) + R"toml(
      clock = "virtual"
      data.database = "shop"
      data.setup_command = ["sysbench", "--config-file=sysbench.conf", "--pgsql-host={PGHOST}",
                            "--table-size=100", "oltp_write_only", "prepare"]
      data.check = """SELECT (SELECT n FROM kept) = 7 AND (SELECT count(*) FROM sbtest1) = 100
                         AND NOT EXISTS (SELECT FROM pg_replication_slots)
                         AND NOT EXISTS (SELECT FROM pg_subscription WHERE subenabled)"""
      workload.command = ["sysbench", "--config-file=sysbench.conf", "--pgsql-host={PGHOST}",
                          "--table-size=100", "--events=50", "oltp_write_only", "run"]
      workload.figures.tps = 'transactions:.*\((\S+) per sec'
      [arms.a])toml");
  write_file(lab.work().parent_path() / "sysbench.conf",
             "db-driver=pgsql\npgsql-user=postgres\npgsql-db=shop\n");
  CHECK_THAT(lab.run({"--set", "data.from=" + at + "/live"}).err,
             Contains("is running in " + at + "/live"));

  make_tablespace("later");
  live.stop("immediate");
  const std::string before = state_of(top.path());
  CHECK_THAT(lab.run({"--set", "data.from=" + at + "/live"}).err, Contains("creates a tablespace"));
  std::filesystem::remove_all(lab.folder());
  CHECK_THAT(test::run_orderfs({"run", lab.work().parent_path() / "test.toml", "--work-dir",
                                top / "backup-wal", "-o", lab.folder()})
                 .err,
             Contains("give another --work-dir"));

  test::output_of(lab.run());
  const stats::RunResult run = stats::read_results(lab.folder()).runs.at(0);
  // One thread waits for one write of 1 ms at each commit.
  CHECK(run.figure("tps") > 200);
  CHECK(run.figure("tps") < 1000);
  CHECK(run.figures.at("command_s") >= 50 / run.figure("tps"));

  const test::TempDir elsewhere;
  std::filesystem::rename(lab.folder(), elsewhere / "moved");
  std::filesystem::remove(lab.work().parent_path() / "sysbench.conf");
  test::output_of(test::run_orderfs(
      {"run", elsewhere / "moved", "-o", elsewhere / "again", "--work-dir", lab.work()}, 200));
  CHECK(stats::read_results(elsewhere / "again").runs.at(0).figure("tps") ==
        Approx(run.figure("tps")).epsilon(0.1));
  CHECK(state_of(top.path()) == before);
  CHECK(lab.left_nothing());

  std::string control = read_file(top / "backup/global/pg_control");
  ++control.at(32);  // the latest checkpoint's place
  write_file(top / "backup/global/pg_control", control);
  CHECK_THAT(test::run_orderfs({"run", elsewhere / "moved", "--dry-run"}).err,
             Contains("has changed since the first run"));
  write_file(top / "backup/PG_VERSION", "12\n");
  CHECK_THAT(lab.run({"--dry-run"}).err, Contains(at + "/backup is a cluster of PostgreSQL 12"));
}

}  // namespace
}  // namespace orderfs::lab

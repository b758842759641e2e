// Clusters as people really have them. Each runs, or is refused by name before its first run.
#include <catch2/catch.hpp>
#include <random>

#include "stats/results/results.h"
#include "tests/lab/laboratory.h"
#include "tests/lab/source_cluster.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

struct Oddity {
  const char* name;
  std::vector<std::string> commands;  // in one session, which then takes the backup
  std::string keys;
  std::string config;             // a line of the included file
  const char* refusal = nullptr;  // or it runs
};

constexpr const char* kOddDatabase = "env=prod";

std::string for_database(const std::string& setting) {
  return fmt::format("ALTER DATABASE \"{}\" SET {}", kOddDatabase, setting);
}

const std::vector<Oddity>& oddities() {
  static const std::vector<Oddity> all{
      {"a temporary table", {"CREATE TEMP TABLE scratch AS SELECT 1 AS n"}},
      {"a collation version mismatch",
       {"UPDATE pg_database SET datcollversion = '1' WHERE datname = current_database()"}},
      {"no schema public", {"DROP SCHEMA public"}},
      {"a read-only database", {for_database("default_transaction_read_only = on")}},
      {"timeouts", {for_database("statement_timeout = '50ms'"), for_database("lock_timeout = 1")}},
      {"another role",
       {"CREATE ROLE app IN ROLE pg_read_all_data", for_database("role = app"),
        for_database("search_path = ''")}},
      {"a prepared lock",
       {"CREATE TABLE s.locked AS SELECT 1", "BEGIN; LOCK s.locked; PREPARE TRANSACTION 'p'"}},
      {"11 replication origins",
       {"SELECT pg_replication_origin_create('o' || n), pg_replication_origin_advance('o' || n, "
        "'0/1') FROM generate_series(1, 11) n"}},
      {"over a megabyte of names",
       {R"(DO $$ BEGIN EXECUTE format('CREATE SCHEMA %I', repeat('"', 63));
             FOR n IN 1..4200 LOOP
               EXECUTE format('CREATE TABLE %I.%I ()', repeat('"', 63), n || repeat('"', 59));
             END LOOP; END $$)"}},
      {"pg_prewarm in a schema", {"CREATE EXTENSION pg_prewarm SCHEMA s"}},
      {"no template1",
       {"UPDATE pg_database SET datistemplate = false WHERE oid = 1", "DROP DATABASE template1"}},
      {"a ban on DDL",
       {"CREATE FUNCTION s.ban() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; "
        "END'",
        "CREATE EVENT TRIGGER ban ON ddl_command_start EXECUTE FUNCTION s.ban()"}},
      {"a backup as an action",
       {},
       R"(actions.backup.command = ["pg_basebackup", "--target=blackhole", "-Xnone", "-cfast"])"},
      {"128 clients",
       {},
       R"(workload.many.command = ["pgbench", "-n", "-c128", "-t1", "-f", "one.sql", "postgres"])"},
      {"huge pages and SSL", {}, "", "huge_pages = on\nssl = on"},
      {"a missing library", {}, "", "shared_preload_libraries = 'absent'", "names absent, which"},
      {"a bad value", {}, "", "wal_level = 'archaic'", "my.conf:"},
      {"a missing locale in the settings", {}, "", "lc_monetary = 'xx_XX'", "my.conf:"},
      {"a missing locale",
       {"UPDATE pg_database SET datcollate = 'xx_XX' WHERE datname = current_database()"},
       "",
       "",
       "LC_COLLATE \"xx_XX\""}};
  return all;
}

void try_cluster(const std::vector<Oddity>& chosen) {
  const SourceCluster source({"max_replication_slots=20", "max_locks_per_transaction=128"});
  source.live.sql(fmt::format("CREATE DATABASE \"{}\"", kOddDatabase));
  std::vector<std::string> commands{"CREATE SCHEMA s", "CREATE TABLE s.t AS SELECT 1 AS n"};
  std::string keys = source.experiment() + fmt::format(R"(
      data.database = "{}"
      server.include = "my.conf"
      workload.main = {{ sql = "SELECT n FROM s.t", clients = 2 }}
      measure.duration = "1s"
      )",
                                                       kOddDatabase);
  std::string config;
  std::vector<std::string> names;
  std::vector<std::string> refusals;
  for (const Oddity& oddity : chosen) {
    commands.insert(commands.end(), oddity.commands.begin(), oddity.commands.end());
    keys += oddity.keys + "\n";
    config += oddity.config + "\n";
    names.emplace_back(oddity.name);
    if (oddity.refusal != nullptr) refusals.emplace_back(oddity.refusal);
  }
  commands.push_back(source.backup_command());
  source.sql_in(kOddDatabase, commands);
  const Laboratory lab(keys + "[arms.a]");
  write_file(lab.work().parent_path() / "my.conf", config);
  write_file(lab.work().parent_path() / "one.sql", "SELECT 1");

  const test::Finished finished = lab.run();
  CAPTURE(names, finished.err);
  CHECK((finished.status == 0) == refusals.empty());
  CHECK(std::filesystem::exists(lab.folder()) == refusals.empty());
  CHECK(lab.left_nothing());
  if (finished.status == 0) {
    const stats::RunResult run = stats::read_results(lab.folder()).runs.at(0);
    CHECK(run.figure("tps") > 0);
    CHECK_THAT(read_file(run.folder / "trace.names"), Contains(" s.t\n"));
  } else {
    CHECK(std::ranges::any_of(refusals, [&](const std::string& refusal) {
      return finished.err.find(refusal) != std::string::npos;
    }));
  }
}

TEST_CASE("a cluster with every oddity that can run does run") {
  std::vector<Oddity> chosen = oddities();
  std::erase_if(chosen, [](const Oddity& oddity) { return oddity.refusal != nullptr; });
  try_cluster(chosen);
}

// Each seed takes its turn among the last oddities, so that every refusal is met.
TEST_CASE("clusters with several oddities each run, or are refused by name before any run") {
  const unsigned seed = GENERATE(range(0U, 6U));
  std::mt19937 random(seed);
  const auto turn = oddities().end() - 1 - seed;
  std::vector<Oddity> chosen;
  std::sample(oddities().begin(), turn, std::back_inserter(chosen), 4, random);
  std::erase_if(chosen, [](const Oddity& oddity) { return oddity.refusal != nullptr; });
  chosen.push_back(*turn);
  try_cluster(chosen);
}

}  // namespace
}  // namespace orderfs::lab

// Runs that something else has shaped never join a folder's own.
#include <catch2/catch.hpp>

#include "lab/run/identity.h"
#include "stats/results/results.h"
#include "tests/lab/laboratory.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

constexpr const char* kScriptedExperiment = R"toml(
    repeats = 1
    machine.profile = "mine.toml"
    data = { kind = "none", setup_file = "setup.sql", wal_segment_size = "1MB", reserve_wal = false }
    measure.prewarm = "none"
    workload.command = ["./load.sh"]
    [arms.a])toml";

std::filesystem::path write_scripts(const Laboratory& lab) {
  std::filesystem::path home = lab.work().parent_path();
  write_file(home / "mine.toml", "extends = 'base.toml'");
  write_file(home / "base.toml", "extends = 'sata-ssd'\n");
  write_file(home / "setup.sql", "\\i tables.sql\n");
  write_file(home / "tables.sql", "CREATE TABLE t (n int);\n");
  write_file(home / "load.sh",
             "#!/bin/sh -e\npsql -v ON_ERROR_STOP=1 -f rows.sql; date +%N >out\n");
  write_file(home / "rows.sql", "INSERT INTO t VALUES (1);\n");
  write_file(home / "out", "of an earlier day");
  std::filesystem::permissions(home / "load.sh", std::filesystem::perms(0755));
  return home;
}

void append(const std::filesystem::path& file, const std::string& text) {
  write_file(file, read_file(file) + text);
}

TEST_CASE("a change of a server, a script, a profile or the model is refused, and diff names it") {
  const Laboratory lab(kScriptedExperiment);
  const std::filesystem::path home = write_scripts(lab);
  test::output_of(
      test::run({"cp", "-r", test::patched_postgres_bin().parent_path() / ".", home / "pg"}));
  const auto run = [&](const std::string& repeats, const std::string& name = "results") {
    return test::run(
        lab.command({"--pg-bin", home / "pg/bin", "--set", "repeats=" + repeats}, name));
  };
  test::output_of(run("1"));
  CHECK(stats::read_results(lab.folder()).identity.at("orderfs") == version_and_model());

  const std::string module =
      test::run({"find", home / "pg", "-name", "plpgsql.so", "-printf", "%P"}).out;
  for (const std::string& name : std::vector<std::string>{
           "load.sh", "rows.sql", "tables.sql", "base.toml", "pg/bin/postgres", "pg/" + module}) {
    const std::string before = read_file(home / name);
    append(home / name, "\n");
    CHECK_THAT(run("2").err, Contains(name.starts_with("pg/") ? "server " : name) &&
                                 Contains("has changed since the runs"));
    write_file(home / name, before);
  }
  const std::string manifest = read_file(lab.folder() / "results.json");
  std::string older = manifest;
  write_file(lab.folder() / "results.json", older.replace(older.find(", model ") + 8, 1, "x"));
  CHECK_THAT(run("2").err, Contains("orderfs has changed"));
  write_file(lab.folder() / "results.json", manifest);

  // What the script writes is no input, and a crash of the host may leave a record blank.
  write_file(lab.folder() / "runs/a-1/run.json", "");
  test::output_of(run("2"));
  CHECK(stats::read_results(lab.folder()).runs.size() == 2);

  append(home / "rows.sql", "\n");
  test::output_of(run("1", "edited"));
  CHECK_THAT(test::run_orderfs({"diff", lab.folder(), lab.folder("edited")}).out,
             Contains("input rows.sql"));
  CHECK_THAT(test::run_orderfs(
                 {"run", "--merge", lab.folder(), lab.folder("edited"), "-o", lab.folder("both")})
                 .err,
             Contains("input rows.sql differs"));

  std::filesystem::remove(home / "rows.sql");
  test::output_of(test::run_orderfs(
      {"run", lab.folder("edited"), "-o", lab.folder("again"), "--work-dir", lab.work()}));
}

TEST_CASE("a script that is edited while the experiment runs stops it") {
  const Laboratory lab(kScriptedExperiment);
  append(write_scripts(lab) / "load.sh", "[ $ORDERFS_SEED != 2 ] || echo >>rows.sql\n");
  CHECK_THAT(lab.run({"--set", "repeats=3"}).err, Contains("rows.sql has changed since"));
  const stats::Results results = stats::read_results(lab.folder());
  REQUIRE(results.runs.size() == 2);
  CHECK(results.runs[0].ok());
  CHECK_FALSE(results.runs[1].ok());
}

}  // namespace
}  // namespace orderfs::lab

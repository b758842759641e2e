#include "lab/experiment/rerun.h"

#include <catch2/catch.hpp>

#include "base/error.h"
#include "lab/results/folder.h"
#include "tests/lab/laboratory.h"
#include "tests/lab/made_up.h"
#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

// Results in dir/moved, of an experiment with files of every kind, whose originals are gone.
Plan leave_only_results(const test::TempDir& dir) {
  std::filesystem::create_directories(dir / "home/question");
  write_file(dir / "home/base.toml", "extends = 'hdd-7200'\npolicy = 'cfq'");
  write_file(dir / "home/question/disk.toml", "extends = '../base.toml'");
  write_file(dir / "home/setup.sql", "SELECT 'caf\xe9'");
  write_file(dir / "home/question/mine.pgbench", "\xef\xbb\xbfSELECT 2");
  write_file(dir / "home/question/q.toml", R"(
      pg_bin = "../bin"
      machine.profile = "disk.toml"
      workload.script = "mine.pgbench@3"
      sweep.workload.clients = [4, 2]
      [arms.a]
      [arms.b]
      [arms.c])");
  Definition definition = load_definition(dir / "home/question/q.toml");
  definition.set("seed=41");
  definition.set("data.setup_file=" + (dir / "home/setup.sql").native());
  definition.keep_arms({"c", "a"});
  Plan plan = make_plan(definition);
  const ResultsFolder folder(dir / "results", plan.outline, plan.source);
  std::filesystem::remove_all(dir / "home");
  std::filesystem::rename(dir / "results", dir / "moved");
  return plan;
}

void check_same_experiment(const Plan& rerun, const Plan& original) {
  CHECK(rerun.outline.name == original.outline.name);
  CHECK(rerun.outline.definition == original.outline.definition);
  CHECK(rerun.outline.points == original.outline.points);
  REQUIRE(rerun.runs.size() == original.runs.size());
  for (std::size_t i = 0; i < rerun.runs.size(); ++i) {
    const RunSpec& ours = rerun.spec(rerun.runs[i]);
    const RunSpec& theirs = original.spec(original.runs[i]);
    CHECK(rerun.runs[i].id == original.runs[i].id);
    CHECK(rerun.runs[i].seed == original.runs[i].seed);
    CHECK(ours.pg_bin == theirs.pg_bin);
    CHECK(ours.server == theirs.server);
    CHECK((ours.data == theirs.data && ours.groups == theirs.groups));
    CHECK((scheduler::list(ours.machine) == scheduler::list(theirs.machine)));
  }
}

TEST_CASE("moved results rerun what was run, and so do the rerun's results and a merge") {
  const test::TempDir dir;
  const Plan original = leave_only_results(dir);
  const Plan rerun = make_plan(load_definition(dir / "moved"));
  CHECK(rerun.runs.front().id == "p1-c-1");
  CHECK(rerun.runs.front().seed == 41);
  CHECK(rerun.specs[0][0].machine.policy == scheduler::PolicyKind::cfq);
  check_same_experiment(rerun, original);
  check_same_experiment(make_plan(load_definition(dir / "moved/experiment.toml")), original);
  CHECK_THAT(read_file(dir / "moved/experiment.toml"), Contains("--set seed=41"));
  CHECK_NOTHROW(ResultsFolder::check(dir / "moved", rerun.outline));

  const ResultsFolder second(dir / "second", rerun.outline, rerun.source);
  std::filesystem::remove_all(dir / "moved");
  merge_results({dir / "second"}, dir / "third");
  std::filesystem::remove_all(dir / "second");
  check_same_experiment(make_plan(load_definition(dir / "third")), original);
}

TEST_CASE("results whose copies have changed or gone are not rerun") {
  const test::TempDir dir;
  leave_only_results(dir);
  std::filesystem::remove(copy_in(dir / "moved/files", dir / "home/base.toml"));
  CHECK_THROWS_WITH(load_definition(dir / "moved"), Contains("base.toml, which is missing"));
  write_file(copy_in(dir / "moved/files", dir / "home/setup.sql"), "SELECT 1");
  CHECK_THROWS_WITH(load_definition(dir / "moved"), Contains("setup.sql has changed"));
  CHECK_THROWS_WITH(load_definition(dir.path()), Contains("without results.json"));
}

TEST_CASE("results without a recipe rerun from their keys, or say why they cannot") {
  const Plan sample = make_plan(load_definition(test::source_dir() / "tests/samples/results-v1"));
  CHECK(sample.outline.arms == std::vector<std::string>{"unsorted", "sorted"});
  CHECK(sample.outline.repeats == 1);
  CHECK(sample.specs[0][1].server.at("checkpoint_sort") == "on");

  const test::TempDir dir;
  Definition definition = parse_definition(R"(
      title = "a \"<b>\"\n"
      workload.script = ["select-only@9", "simple-update"]
      sweep.workload.clients = [4, 2]
      sweep.data.scale = [3, 1]
      [arms.b]
      [arms.a])",
                                           "old.toml");
  definition.set("seed=7");
  Plan old = make_plan(definition);
  old.outline.recipe = {};
  const ResultsFolder folder(dir / "old", old.outline, "");
  check_same_experiment(make_plan(load_definition(dir / "old")), old);

  old.outline.definition["file disk.toml"] = "extends = 'base.toml'";
  const ResultsFolder with_file(dir / "with-file", old.outline, "");
  CHECK_THROWS_WITH(load_definition(dir / "with-file"),
                    Contains("cannot be rerun") && Contains("disk.toml"));
}

TEST_CASE("results of 0.1.0 report, merge and rerun, and take no run of a later model") {
  const Laboratory lab("");
  const std::filesystem::path old = lab.folder("old");
  std::filesystem::copy(test::source_dir() / "tests/samples/results-v1-recipe", old,
                        std::filesystem::copy_options::recursive);
  test::output_of(test::run_orderfs({"report", old, "-o", lab.folder("old.html")}));
  CHECK_THAT(
      test::output_of(test::run_orderfs({"run", "--merge", old, "-o", lab.folder("merged")})),
      Contains("TPS: 45.0 against 30.0"));
  const auto rerun = [&](const std::filesystem::path& folder) {
    return test::run_orderfs({"run", old, "-o", folder, "--work-dir", lab.work()}, 200);
  };
  CHECK_THAT(rerun(old).err, Contains("choose another folder"));
  test::output_of(rerun(lab.folder()));
  const stats::Results again = stats::read_results(lab.folder());
  REQUIRE(again.runs.size() == 4);
  CHECK(again.runs[0].server.at("shared_buffers") == "16MB");
  CHECK(again.runs[1].figure("tps") > again.runs[0].figure("tps"));
}

TEST_CASE("a rerun on another server says so") {
  stats::Results results = two_arms({100}, {110});
  results.recipe.versions_before = {"PostgreSQL 15"};
  for (stats::RunResult& run : results.runs) run.environment["server"] = "PostgreSQL 18";
  judge_results(results);
  CHECK(results.warnings.at(0) == "this rerun used PostgreSQL 18; the original used PostgreSQL 15");
}

TEST_CASE("a real server that misses its rate is flagged, and its results rerun") {
  const Laboratory lab(kBriefExperiment);
  const std::string summary = test::output_of(
      lab.run({"--set", "clock=virtual", "--set", "workload.rate=5000", "--set",
               "workload.latency_limit=50ms", "--set", "arms.b.server.wal_compression=pglz"}));
  CHECK_THAT(unwrapped(summary), Contains("[missed-rate]") && Contains("p99 latency") &&
                                     Contains("of 5000 TPS, skipped") &&
                                     Contains("server.wal_compression off pglz"));
  const stats::Results results = stats::read_results(lab.folder());
  const auto& figures = results.runs.at(0).figures;
  // A commit waits for a 15,000 rpm disk, which turns once in 4 ms.
  CHECK(figures.at("commit_p50_ms") == Approx(4).margin(2));
  CHECK(figures.at("device_writes") > 0);
  CHECK(figures.at("skipped_percent") > 50);

  test::output_of(test::run({test::orderfs_path(), "run", lab.folder(), "--arms", "b", "--work-dir",
                             lab.work(), "-o", lab.folder("again")},
                            200));
  const stats::Results again = stats::read_results(lab.folder("again"));
  CHECK(again.runs.at(0).server == results.runs.at(1).server);
  CHECK(again.runs.at(0).virtual_clock);
}

}  // namespace
}  // namespace orderfs::lab

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "lab/experiment/plan.h"
#include "stats/summary/render.h"
#include "stats/verdict/goal.h"
#include "stats/verdict/requirement.h"
#include "tests/lab/made_up.h"
#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

// Of the arm b.
stats::Check checked(stats::Results results, const std::string& condition) {
  results.require = {condition};
  judge_results(results);
  return results.checks.back();
}

TEST_CASE("a condition holds or fails only if its whole interval does") {
  // The arm b has 110 ± 24.84, and gains 10% ± 2.48.
  const stats::Results results = two_arms({91, 100, 109}, {100, 110, 120});
  const auto outcome = [&](const char* condition) {
    return word_for(checked(results, condition).outcome);
  };
  CHECK(outcome("tps > 85") == "holds");
  CHECK(outcome("tps>86") == "undecided");
  CHECK(outcome("tps > 134") == "undecided");
  CHECK(outcome("tps >= 135") == "fails");
  CHECK(outcome("tps < 135") == "holds");
  CHECK(outcome("tps > +7.4%") == "holds");
  CHECK(outcome("tps > +7.6%") == "undecided");
  CHECK(outcome("tps < +7.4%") == "fails");
  // With an sd of 10, a gap of 10 needs t / sqrt(n) < 1: 2.571 / sqrt(6) is not, 2.447 / sqrt(7)
  // is.
  CHECK_THAT(
      check_text(checked(results, "tps > 100")),
      Contains(
          "undecided: tps > 100 for b, with 110.0 (95% interval 85.2 to 134.8); about 7 repeats"));
}

TEST_CASE("a flagged or failed run passes nothing, and neither does one run or none") {
  stats::Results flagged = two_arms({100, 101}, {200, 201});
  flagged.runs[0].flags = {{stats::RunFlag::missed_rate, ""}};
  CHECK(checked(flagged, "tps > -5%").reason == "the run a-1 is flagged missed-rate");
  CHECK(checked(flagged, "tps > 1").outcome == stats::Outcome::holds);
  CHECK(checked(two_arms({100, 101, 102}, {200, 0, 201}), "tps > 1").reason ==
        "the run b-2 failed");
  CHECK(checked(two_arms({100}, {200}), "tps > 1").reason == "one run gives no interval");
  CHECK_THAT(checked(two_arms({1, 2}, {1, 2}), "wal_bytes < +5%").reason,
             Contains("nothing is compared"));
  stats::Results off_mount = two_arms_on("load_s", {1, 1.1}, {1, 1.1});
  off_mount.runs[1].off_mount["load_s"] = "load";
  CHECK(checked(off_mount, "load_s < 100").outcome == stats::Outcome::undecided);
}

TEST_CASE("a malformed condition, an unknown column or an empty range is refused by name") {
  const auto [keys, complaint] = GENERATE(table<std::string, std::string>({
      {"require = ['tps = 5']", "'tps = 5' is not a condition"},
      {"require = ['latency_p99_ms < 20ms']", "column's own unit"},
      {"require = ['tps > 5%']", "is ambiguous"},
      {"require = ['tps > -5']", "is ambiguous"},
      {"require = ['p99 < 20']", "did you mean 'latency_p99_ms'"},
      {"require = ['recovery_s < 20']", "needs measure.recovery"},
      {"require = ['tps > -5%']\n[arms.a]", "no second arm"},
      {"require = ['latency_p99_ms < 1']\nshrink.size = 2", "does not convert"},
      {"goal.maximise = 'tps'", "needs search.KEY"},
      {"search.workload.clients = [8, 2]\ngoal.maximise = 'tps'", "first end must be below"},
      {"search.workload.clients = [8, 8]\ngoal.maximise = 'tps'", "one value twice"},
      {"search.workload.clients = [0, 8]\ngoal.maximise = 'tps'", "give a number from 1"},
      {"search.workload.client = [1, 8]\ngoal.maximise = 'tps'", "did you mean 'workload.clients'"},
      {"search.workload.clients = [1, 8]", "needs goal.minimise or goal.maximise"},
      {"search.workload.clients = [1, 8]\ngoal.maximise = 'tsp'", "did you mean 'tps'"},
      {"search.workload.clients = [1, 8]\ngoal.maximise = 'workload.clients'", "add require"},
      {"search.workload.clients = [1, 8]\ngoal = { maximise = 'tps', runs = 8 }", "at least 9"},
      {"search.workload.clients = [1, 8]\ngoal.maximise = 'tps'\n[arms.a]\n[arms.b]",
       "one arm at most"},
      {"pg_bin = 'none'", "has to be a workload.command"},
      {"pg_bin = 'none'\nworkload.command = ['true']\nserver.fsync = false", "is about PostgreSQL"},
  }));
  const bool has_arms = keys.find("[arms") != std::string::npos || keys.starts_with("search");
  CHECK_THROWS_WITH(make_plan(parse_definition("machine.profile = 'nvme'\n" + keys +
                                                   (has_arms ? "" : "\n[arms.a]\n[arms.b]"),
                                               "q.toml")),
                    Contains(complaint));
}

TEST_CASE("diff --require exits with 3 unless B is shown to meet it, and needs no traces") {
  const test::TempDir dir;
  const auto folder = [&](const char* name, const std::vector<double>& p99) {
    return stored(two_arms_on("latency_p99_ms", p99, p99), dir / name).string();
  };
  const std::string base = folder("base", {100, 101, 99});
  const auto diff = [&](const std::string& other, const std::string& condition) {
    return test::run_orderfs({"diff", base, other, "--require", condition, "--require", "tps > 1"});
  };
  const std::string same = folder("same", {101, 100, 99});
  CHECK(diff(same, "latency_p99_ms < +5%").status == 0);
  const test::Finished worse = diff(folder("worse", {142, 143, 141}), "latency_p99_ms < +5%");
  CHECK(worse.status == 3);
  CHECK_THAT(worse.out, Contains("fails: latency_p99_ms < +5% for a, with +42.0%"));
  CHECK(diff(folder("noisy", {70, 100, 140}), "latency_p99_ms < +5%").status == 3);
  CHECK(diff(test::source_dir() / "tests/samples/results-v1", "tps > -5%").status == 3);
  CHECK(diff(same, "latency_p99 < 5").status == 2);
  CHECK(diff(same, "tps >").status == 2);
}

TEST_CASE("a sweep with a goal ranks the points that meet the requirements first") {
  stats::Results results{.arms = {"a"},
                         .swept = {"server.max_wal_size"},
                         .points = {{"2GB"}, {"512MB"}, {"1GB"}},
                         .repeats = 2};
  results.require = {"tps > 100"};
  results.goal = {"server.max_wal_size"};
  for (const int point : {0, 1, 2}) {
    for (const int repeat : {1, 2}) {
      results.runs.push_back({.arm = "a",
                              .point = point,
                              .repeat = repeat,
                              .figures = {{"tps", (point == 1 ? 50 : 200) + repeat}}});
    }
  }
  judge_results(results);
  CHECK(ranked_points(results, "a") == std::vector{2, 0, 1});
  CHECK(results.best == stats::TextMap{{"server.max_wal_size", "1GB"}});
  CHECK(answers_yes(results));
  CHECK_THAT(summary_text(results), Contains("max_wal_size = '1GB'"));
  results.require = {"tps > 300"};
  judge_results(results);
  CHECK_FALSE(answers_yes(results));
}

}  // namespace
}  // namespace orderfs::lab

#include <algorithm>
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "lab/experiment/plan.h"
#include "stats/summary/diff.h"
#include "stats/summary/render.h"
#include "tests/lab/made_up.h"
#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

// Runs for all that a definition plans. The first arm has a p99 of 230 ms, and the others of 322.
stats::Results made_up_runs(const Definition& definition) {
  const Plan plan = make_plan(definition);
  stats::Results results = plan.outline;
  for (const PlannedRun& run : plan.runs) {
    results.runs.push_back({.id = run.id,
                            .arm = results.arms[run.arm],
                            .point = run.point,
                            .repeat = run.repeat,
                            .end_s = 100,
                            .figures = {{"tps", 200}, {"latency_p99_ms", run.arm == 0 ? 230 : 322}},
                            .bins = {.width_s = 1, .tps = {0, 12345.6, 23456.7}},
                            .checkpoints = {{.buffers = 123456}},
                            .flags = {{stats::RunFlag::cpu_bound, "the host was busy"}},
                            .environment = {{"orderfs", "0.1.0"}, {"server", "PostgreSQL 18.1"}}});
  }
  judge_results(results);
  return results;
}

std::size_t widest_line(const std::string& text) {
  std::size_t widest = 0;
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  for (const std::string_view line : split(text, '\n')) {
    widest = std::max<std::size_t>(widest, std::ranges::count_if(line, starts_character));
  }
  return widest;
}

constexpr const char* kGp3Question = R"(
    machine.profile = "cloud-gp3"
    data.scale = 50
    workload.rate = 200
    [arms.stock]
    [arms.checkpoint_flush_as_needed]
    server.checkpoint_flush_after = "2MB")";

TEST_CASE("a summary opens with the verdict, and then says all that a reader of a mail needs") {
  Definition definition = parse_definition(kGp3Question, "gp3.toml");
  definition.set("repeats=4");
  const std::string summary = summary_text(made_up_runs(definition));
  INFO(summary);
  CHECK(widest_line(summary) <= 72);
  const std::string text = unwrapped(summary);
  CHECK(text.starts_with(
      "checkpoint_flush_as_needed against stock: slower [cpu-bound] (+40.0% p99 latency, "
      "identical in all 4 pairs) p99 latency: 322.0 ms against 230.0 ms TPS: no "
      "detectable difference"));
  std::size_t at = 0;
  for (const char* part :
       {"Machine:", "cloud-gp3", "Data:", "scale 50",
        "Load:", "clients 8; rate 200; script tpcb-like", "Versions:", "PostgreSQL 18.1",
        "Command: orderfs run gp3.toml --set repeats=4", "all 8 runs are flagged cpu-bound"}) {
    INFO(part);
    at = text.find(part, at);
    REQUIRE(at != std::string::npos);
  }
  CHECK(text.find("the host was busy") == text.rfind("the host was busy"));
  CHECK_THAT(text, !Contains("..."));
}

TEST_CASE("the clock and the CPUs are stated once, though each repeat assumes another cost") {
  stats::Results results = made_up_runs(parse_definition(kGp3Question, "gp3.toml"));
  for (stats::RunResult& run : results.runs) {
    run.virtual_clock = true;
    run.environment["cpu"] = "8 cores, 50.0 us a statement";
  }
  CHECK_THAT(unwrapped(summary_text(results)),
             Contains("CPUs (8 cores, 50.0 us a statement).") && !Contains("easured"));
  for (stats::RunResult& run : results.runs) {
    run.assumed["cpu.statement"] = {};
    run.environment["cpu"] = fmt::format("8 cores, {} us a statement", run.repeat);
  }
  CHECK_THAT(unwrapped(summary_text(results)),
             Contains("Modelled: all times, on a virtual clock: the page cache, I/O queue, "
                      "controller, device and CPUs (as assumed). Versions"));
}

TEST_CASE("long names and many arms keep to 72 columns uncut, and the command can be pasted") {
  const std::string long_arm(64, 'x');
  const std::string set = "data.setup=" + std::string(60, 'y') + " it's é\n" + std::string(90, 'z');
  Definition definition = parse_definition(
      fmt::format("{}\n[arms.{}]\n[arms.another_long_name_1]\n[arms.another_long_name_2]\n"
                  "[sweep]\nserver.checkpoint_completion_target = [0.5, 0.9]",
                  kGp3Question, long_arm),
      "a b.toml");
  definition.set(set);
  const std::string summary = summary_text(made_up_runs(definition));
  INFO(summary);
  CHECK(widest_line(summary) <= 72);
  CHECK_THAT(summary, Contains(long_arm) && !Contains("..."));

  const std::size_t begin = summary.find("orderfs run");
  const std::string command = summary.substr(begin, summary.find("\n\n", begin) - begin);
  CHECK(test::run({"bash", "-c", "orderfs() { printf '%s|' \"$@\"; }\n" + command}).out ==
        "run|a b.toml|--set|" + set + "|");
}

TEST_CASE("a setting that only one arm changes shows the other's value") {
  stats::Results results = two_arms({100}, {110});
  results.runs[0].server_rest["wal_compression"] = "off";
  results.definition["arms.b.server.wal_compression"] = "lz4";
  CHECK_THAT(unwrapped(summary_text(results)), Contains("server.wal_compression off lz4"));
}

TEST_CASE("a summary gives what the user wrote, in the user's units, and no defaults") {
  const test::TempDir dir;
  write_file(dir / "my.conf", "shared_buffers = 2GB\ncheckpoint_timeout = 15min\n");
  const std::string summary = summary_text(made_up_runs(parse_definition(R"(
      machine = { profile = "cloud-gp3", ram = "16GB" }
      server.include = "my.conf"
      shrink = { size = 25, time = 5 }
      data.scale = 100
      [arms.a]
      [arms.b]
      machine.route.wal = { paths = "pg_wal", profile = "cloud-gp3" })",
                                                                         dir / "q.toml")));
  CHECK_THAT(unwrapped(summary), Contains("ram 16GB") && Contains("shared_buffers 2GB") &&
                                     Contains("checkpoint_timeout 15min") &&
                                     Contains("machine.route.wal.paths (not set) pg_wal") &&
                                     !Contains("rpm"));
  CHECK(std::ranges::count(summary, '\n') <= 50);
}

TEST_CASE("a sweep over two keys is one table, with its best point first") {
  stats::Results results = made_up_runs(parse_definition(R"(
      sweep.server = { max_wal_size = ["1GB", "4GB"], checkpoint_timeout = ["5min", "15min"] }
      [arms.a])",
                                                         "q.toml"));
  for (stats::RunResult& run : results.runs) run.figures["tps"] = run.point == 2 ? 900 : run.point;
  CHECK_THAT(unwrapped(summary_text(results)),
             Contains("ranked by its TPS max_wal_size checkpoint_timeout TPS 4GB 5min 900.0 "
                      "4GB 15min 3.00 1GB 15min 1.00 1GB 5min 0 "));
}

TEST_CASE("failures and warnings of one kind are one caveat") {
  stats::Results results = two_arms({100, 100}, {0, 0});
  results.warnings = {"unequal checkpoint counts at n=1: 2 and 3",
                      "unequal checkpoint counts at n=2: 4 and 5"};
  CHECK_THAT(unwrapped(summary_text(results)),
             Catch::StartsWith("b against a: no verdict") &&
                 Contains("b-1, b-2 FAILED and are left out: it broke") &&
                 Contains("2 and 3 (and 1 more like it") && !Contains("4 and 5"));
}

TEST_CASE("a diff of two results names what differs, and compares each arm with its namesake") {
  const test::TempDir dir;
  stats::Results before = two_arms({99, 100, 101}, {50, 60, 70});
  stats::Results after = two_arms({109, 110, 111}, {70, 60, 50});
  before.definition = {{"data.scale", "1"}, {"seed", "1"}};
  after.definition = {{"data.scale", "2"}, {"seed", "1"}};
  stored(before, dir / "before");
  stored(after, dir / "after");
  const auto json = nlohmann::json::parse(
      diff_results(dir / "before", dir / "after", stats::DiffFormat::json).text);
  CHECK(json.at("setup") ==
        nlohmann::json::parse(R"([{"key": "data.scale", "a": "1", "b": "2"}])"));
  // Both have an sd of 1, so Welch has four degrees of freedom, for which t = 2.776.
  const nlohmann::json& tps = json.at("arms").at(0).at("metrics").at(0);
  CHECK(tps.at("low").get<double>() == Approx(10 - 2.776 * std::sqrt(2.0 / 3)).margin(0.001));
  CHECK(tps.at("verdict") == "faster");
  CHECK(json.at("arms").at(1).at("metrics").at(0).at("verdict") == "no detectable difference");
  CHECK_THAT(
      unwrapped(test::output_of(test::run_orderfs({"diff", dir / "before", dir / "after"}))),
      Contains("data.scale 1 2") && Contains("TPS 100.0 110.0 +10.0% +7.7% to +12.3% faster"));
  CHECK_THAT(diff_results(dir / "before", test::source_dir() / "tests/samples/results-v1",
                          stats::DiffFormat::text)
                 .text,
             Contains("no figure is compared"));
}

TEST_CASE("a diff pairs the runs of two results if their machines and seeds agree") {
  const test::TempDir dir;
  const auto on_machines = [&](const std::string& name, const std::vector<double>& tps, int seed,
                               int disks) {
    stats::Results results = two_arms(tps, tps);
    results.assumptions = {{"machine.device.disks", {"2", "16"}, true}};
    for (stats::RunResult& run : results.runs) {
      run.seed = seed + run.repeat;
      run.assumed["machine.device.disks"] = {std::to_string(disks * run.repeat), run.repeat / 4.0};
    }
    stored(results, dir / name);
    return nlohmann::json::parse(diff_results(dir / "a", dir / name, stats::DiffFormat::json).text)
        .at("arms")
        .at(0);
  };
  on_machines("a", {100, 400, 1600}, 0, 2);
  const nlohmann::json paired = on_machines("b", {131, 520, 2060, 9000}, 0, 2);
  CHECK(paired.value("paired", false));
  CHECK(paired["metrics"][0]["verdict"] == "faster");
  CHECK(paired["metrics"][0]["b"].get<double>() == Approx(520).epsilon(0.01));
  for (const auto& other : {on_machines("seeds", {131, 520, 2060}, 5, 2),
                            on_machines("machines", {131, 520, 2060}, 0, 4)}) {
    CHECK(other["metrics"][0]["verdict"] == "no detectable difference");
  }
}

}  // namespace
}  // namespace orderfs::lab

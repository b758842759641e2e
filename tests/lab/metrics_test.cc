#include "stats/results/metrics.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <functional>
#include <random>

#include "base/error.h"
#include "lab/experiment/plan.h"
#include "lab/run/io_figures.h"
#include "lab/run/load_figures.h"
#include "lab/spec/figure_pattern.h"
#include "stats/summary/render.h"
#include "stats/verdict/interval.h"
#include "tests/lab/made_up.h"
#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;
using stats::Verdict;

// Draws a repeat's two figures.
using PairSource = std::function<std::pair<double, double>(std::mt19937&)>;

struct Coverage {
  double covered_percent = 0;   // of intervals that hold the true change
  double verdicts_percent = 0;  // that find a difference
};

// `truth` is a factor if the metric goes by ratio, and else a difference.
Coverage simulate_intervals(const stats::Metric& metric, int pairs, double truth,
                            const PairSource& draw, double step = 0, bool paired = true) {
  constexpr int kTrials = 2000;  // so a percentage near 95 has an sd of 0.5
  std::mt19937 random(pairs);
  Coverage coverage;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> a(pairs);
    std::vector<double> b(pairs);
    for (int i = 0; i < pairs; ++i) std::tie(a[i], b[i]) = draw(random);
    const stats::Change change =
        paired ? paired_change(metric, a, b, step) : unpaired_change(metric, a, b, step);
    const double wanted = metric.by_ratio() ? (truth - 1) * change.baseline : truth;
    if (change.low <= wanted && wanted <= change.high) coverage.covered_percent += 100.0 / kTrials;
    if (change.verdict != Verdict::no_difference) coverage.verdicts_percent += 100.0 / kTrials;
  }
  return coverage;
}

// A p99 that the host's drift multiplies, and that a bad checkpoint triples in one run of ten.
PairSource latency_pairs(double factor, double outliers) {
  return [=](std::mt19937& random) {
    const double host = std::lognormal_distribution(5.0, 0.5)(random);
    const auto run = [&] {
      const double noise = std::lognormal_distribution(0.0, 0.3)(random);
      return host * noise * (std::bernoulli_distribution(outliers)(random) ? 3 : 1);
    };
    const double baseline = run();
    return std::pair(baseline, factor * run());
  };
}

// The percentage of 100 bins that stall.
PairSource stall_pairs(double baseline, double other) {
  return [=](std::mt19937& random) {
    const double first = std::poisson_distribution(baseline)(random);
    return std::pair<double, double>(first, std::poisson_distribution(other)(random));
  };
}

Plan plan_with(const std::string& keys) {
  return make_plan(parse_definition(keys + "\n[arms.a]\n[arms.b]\n", "test.toml"));
}

struct ScheduledRun {
  RunSpec spec;
  stats::RunResult result{.end_s = 30, .groups = {"c"}};
};

// One client of pgbench at 200 TPS for 30 s, whose transactions take `service_s` each.
ScheduledRun run_on_schedule(double service_s, int seed, double limit_s = 0) {
  std::mt19937 random(seed);
  std::string log;
  double free_at = 1000;
  for (double due = 1000; free_at < 1031;) {
    due += std::exponential_distribution(200.0)(random);
    const double start = std::max(due, free_at);
    const bool skipped = limit_s > 0 && start - due > limit_s;
    free_at = skipped ? start : start + service_s;
    const auto us = [](double seconds) { return std::llround(seconds * 1e6); };
    log +=
        fmt::format("0 1 {} 0 {} {} {}\n", skipped ? "skipped" : std::to_string(us(free_at - due)),
                    us(free_at) / 1'000'000, us(free_at) % 1'000'000, us(start - due));
  }
  const test::TempDir dir;
  write_file(dir / "log", log);
  ScheduledRun run{
      {.groups = {{.name = "c", .rate = 200, .latency_limit = from_seconds(limit_s)}}}};
  Transactions transactions(1000, 1030, {std::chrono::seconds(1)});
  transactions.read_log(dir / "log", run.spec.groups.front());
  add_load_figures(run.spec, nullptr, transactions, run.result);
  return run;
}

TEST_CASE("a latency's interval is Student's, on the logarithms of the ratios") {
  // The ratios are 1, 2 and 4: logarithms with mean and sd ln 2, and t = 4.303.
  const stats::Change change =
      two_arms_on("latency_p999_ms", {10, 100, 1000}, {10, 200, 4000}).verdicts.at(0).change;
  const double margin = std::pow(2, 4.303 / std::sqrt(3));
  CHECK(change.baseline == Approx(100));
  CHECK(change.value == Approx(200));
  CHECK(change.low == Approx(200 / margin - 100).epsilon(0.001));
  CHECK(change.high == Approx(200 * margin - 100).epsilon(0.001));
  CHECK_FALSE(two_arms_on("sync_total_s", {0, 1}, {1, 2}).verdicts.at(0).change.by_ratio);
}

TEST_CASE("a latency's interval covers the true factor 95 times in 100") {
  const stats::Metric p99 = stats::metric_named("latency_p99_ms");
  const int pairs = GENERATE(2, 3, 10);
  const double factor = GENERATE(1.0, 3.0);
  CHECK(simulate_intervals(p99, pairs, factor, latency_pairs(factor, 0)).covered_percent ==
        Approx(95).margin(1.5));
  CHECK(simulate_intervals(p99, pairs, factor, latency_pairs(factor, 0.1)).covered_percent > 93.5);
  CHECK(
      simulate_intervals(p99, pairs, factor, latency_pairs(factor, 0.1), 0, false).covered_percent >
      93.5);
}

TEST_CASE("ratios find a change in latency that differences miss") {
  const auto found = [](const char* name) {
    return simulate_intervals(stats::metric_named(name), 5, 2, latency_pairs(2, 0))
        .verdicts_percent;
  };
  CHECK(found("latency_p99_ms") > found("tps") + 15);
}

TEST_CASE("a few stalls give no false verdict, though pairs often differ by the same number") {
  const stats::Metric stalls = stats::metric_named("stalled_percent");
  const int pairs = GENERATE(2, 3, 10);
  const double usual = GENERATE(0.3, 1.0, 10.0);
  CHECK(simulate_intervals(stalls, pairs, 0, stall_pairs(usual, usual), 1).verdicts_percent < 6.5);
  CHECK(simulate_intervals(stalls, pairs, 3, stall_pairs(usual, usual + 3), 1).covered_percent >
        93);
  if (pairs > 2 || usual != 1) return;
  CHECK(simulate_intervals(stalls, pairs, 0, stall_pairs(1, 1), 0).verdicts_percent > 8);
}

TEST_CASE("each metric knows which way is better") {
  const auto on_rise = [](const char* name) {
    return word_for(two_arms_on(name, {10, 11, 12}, {20, 22, 23}).verdicts.at(0).change.verdict);
  };
  for (const char* time : {"latency_p75_ms", "commit_p99_ms", "longest_stall_ms", "sync_total_s",
                           "group_my_readers_latency_p999_ms", "vacuum_s"}) {
    CHECK(on_rise(time) == "slower");
  }
  CHECK(on_rise("group_writers_tps") == "faster");
  CHECK(on_rise("rows_per_s") == "faster");
  CHECK(on_rise("stalled_percent") == "worse");
  CHECK(on_rise("device_bytes_per_transaction") == "worse");
  CHECK(on_rise("device_bytes") == "higher");
  CHECK(on_rise("errors") == "higher");
  CHECK(two_arms_on("sync_max_ms", {20, 22, 23}, {10, 11, 12}).verdicts.at(0).change.verdict ==
        Verdict::faster);
}

TEST_CASE("docs/reference/figures.md is what `orderfs figures --markdown` prints") {
  CHECK(read_file(test::source_dir() / "docs/reference/figures.md") ==
        stats::describe_metrics(true));
}

TEST_CASE("a run of the first release has its load's figures by name") {
  const auto run = stats::read_run(test::source_dir() / "tests/samples/results-v1/runs/sorted-1");
  CHECK(stats::figure_of(run, "latency_p99_ms") == 64.42);
  CHECK(stats::figure_of(run, "group_clients_latency_max_ms") == 75.8);
  CHECK(stats::figure_of(run, "checkpoint_spacing_s") == Approx(5.682));
  CHECK(stats::figure_of(run, "ascending_share") == 1);
  CHECK_FALSE(stats::figure_of(run, "wall_s").has_value());
}

TEST_CASE("the verdict is about p99 with a rate, and otherwise about TPS") {
  using Names = std::vector<std::string>;
  CHECK(plan_with("").outline.metrics == Names{"tps"});
  CHECK(plan_with("workload.rate = 200").outline.metrics == Names{"latency_p99_ms", "tps"});
  CHECK(
      plan_with("workload.rate = 200\nshrink.size = 2\nmachine.profile = 'nvme'").outline.metrics ==
      Names{"device_busy_share", "tps"});
  CHECK(plan_with("workload = {r.rate = 9, w.clients = 1}\n"
                  "measure.metrics = ['group_w_latency_p995_ms', 'commit_p99_ms']")
            .outline.metrics == Names{"group_w_latency_p995_ms", "commit_p99_ms"});
}

TEST_CASE("a command's duration and figures are metrics, and cannot hide another column") {
  using Names = std::vector<std::string>;
  const std::string load = "workload.load.command = ['true']\n";
  CHECK(plan_with(load).outline.metrics == Names{"load_s"});
  CHECK(plan_with(load + "workload.load.figures.tps = '(1)'").outline.metrics == Names{"tps"});
  CHECK_THROWS_WITH(plan_with(load + "measure.metrics = 'latency_p99_ms'"), Contains("pgbench"));
  CHECK_THROWS_WITH(plan_with(load + "workload.load.figures.seed = '(1)'"),
                    Contains("a second figure called seed"));
}

TEST_CASE("a figure from a line that is redrawn is its last value") {
  const std::string pattern = R"(done: (\d+)$)";
  CHECK(find_figure(R"(done: (\d+))", "done: 1\rdone: 2\rdone: 3\r\n") == 3);
  CHECK(find_figure(pattern, "done: 1\033[1Gdone: 2\033[2K\033[Gdone: 3\r\n") == 3);
  CHECK(find_figure(pattern, "done: 10\b\b20\b\b30") == 30);
  std::string many;
  for (int n = 1; n <= 1000; ++n) many += fmt::format("\rdone: {}", n);
  CHECK(find_figure(pattern, many) == 1000);
}

TEST_CASE("a metric that no run could have is refused with the reason") {
  const auto naming = [](const std::string& metrics) { plan_with("measure.metrics = " + metrics); };
  CHECK_THROWS_WITH(naming("'p99.9'"), Contains("test.toml:1") && Contains("'latency_p999_ms'?"));
  CHECK_THROWS_WITH(naming("'latency_p99'"), Contains("did you mean 'latency_p99_ms'"));
  CHECK_THROWS_WITH(naming("'latency_p100_ms'"), Contains("no run of this experiment has"));
  CHECK_THROWS_WITH(naming("'group_nobody_tps'"), Contains("no run of this experiment has"));
  CHECK_THROWS_WITH(naming("'backlog_share'"), Contains("needs a workload.rate"));
  CHECK_THROWS_WITH(naming("'device_bytes'"), Contains("needs a profile"));
  CHECK_THROWS_WITH(naming("['tps', 'tps']"), Contains("twice"));
  CHECK_THROWS_WITH(plan_with("sweep.measure.metrics = ['tps']"), Contains("same for all arms"));
}

TEST_CASE("a metric that is missing or rests on a few transactions comes with a warning") {
  stats::Results results = two_arms_on("latency_p999_ms", {1, 2, 3}, {2, 3, 4});
  CHECK(results.warnings.empty());
  results.runs[0].end_s = 10;  // 2,000 transactions, of which 2 lie above p99.9
  results.runs[1].figures.erase("latency_p999_ms");
  judge_results(results);
  CHECK(results.verdicts.at(0).pairs == 2);
  REQUIRE(results.warnings.size() == 2);
  CHECK_THAT(results.warnings[0], Contains("missing from 1 of the runs"));
  CHECK_THAT(results.warnings[1], Contains("fewer than 5 slower transactions in 1 of the runs"));
}

TEST_CASE("a rate that was not reached is flagged, and one that chance fell short of is not") {
  const ScheduledRun slow = run_on_schedule(1.0 / 128, 1);
  const auto flag = judge_rates(slow.spec, slow.result).value_or(stats::RunFlag());
  CHECK(word_for(flag.kind) == "missed-rate");
  CHECK_THAT(flag.text, Contains("made 128 of 200 TPS") && Contains("100% of the latency"));

  // Only 3% short, which chance could explain; but the backlog keeps growing.
  const ScheduledRun nearly = run_on_schedule(1.0 / 194, 2);
  CHECK(judge_rates(nearly.spec, nearly.result).has_value());
  for (int seed = 1; seed <= 10; ++seed) {
    const ScheduledRun busy = run_on_schedule(1.0 / 250, seed);
    CHECK_FALSE(judge_rates(busy.spec, busy.result).has_value());
  }
}

TEST_CASE("transactions that a latency limit skips are counted, and miss the rate") {
  const ScheduledRun run = run_on_schedule(0.010, 1, 0.050);  // it can serve half of them
  CHECK(run.result.figures.at("skipped_percent") == Approx(50).margin(2));
  CHECK(run.result.figures.at("over_limit_percent") > 70);
  CHECK(run.result.figures.at("latency_p999_ms") <= 60);
  CHECK_THAT(judge_rates(run.spec, run.result).value_or(stats::RunFlag()).text,
             Contains("made 100 of 200 TPS, skipped"));
}

TEST_CASE("each group has its own percentiles and its own longest stall") {
  // Transaction N takes N ms and ends at N ms, in two threads' logs; then nothing for 1.5 s.
  const test::TempDir dir;
  const RunSpec spec{.groups = {{.name = "my_readers"}, {.name = "writers"}},
                     .measure = {.metrics = {"group_my_readers_latency_p75_ms"}}};
  Transactions transactions(1000, 1002.5, {std::chrono::seconds(1)});
  for (const int first : {1, 2}) {
    std::string log;
    for (int n = first; n <= 1000; n += 2) {
      log += fmt::format("0 1 {} 0 {} {}\n", 1000 * n, 1000 + n / 1000, n % 1000 * 1000);
    }
    write_file(dir / "log", log);
    transactions.read_log(dir / "log", spec.groups.front());
  }
  stats::Results results = two_arms({400}, {400});
  stats::RunResult& run = results.runs.front();
  run.groups = {"my_readers", "writers"};
  run.figures["group_writers_tps"] = 0;
  add_load_figures(spec, &spec.groups.front(), transactions, run);
  const auto figure = [&](const char* name) {
    return stats::figure_of(run, stats::group_column("my_readers", name));
  };
  CHECK(figure("tps") == 400);
  CHECK(figure("latency_p75_ms") == 750);
  CHECK(figure("latency_p99_ms") == 990);
  CHECK(figure("latency_p999_ms") == 999);
  CHECK(figure("longest_stall_ms") == 1500);
  CHECK(figure("stalled_percent") == 50);
  CHECK_THAT(runs_csv(results), Contains(",group_my_readers_latency_p75_ms,") &&
                                    Contains(",group_writers_tps") &&
                                    Contains(",latency_p999_ms,") && Contains(",commit_p99_ms,"));
}

TEST_CASE("commit flushes are the WAL's, data syncs the tables', and destages no requests") {
  using trace::Op;
  stats::Catalog catalog;
  catalog.add({.op = Op::file, .file = 1, .text = "pg_wal/000000010000000000000001"});
  catalog.add({.op = Op::file, .file = 2, .text = "base/5/100"});
  catalog.add({.op = Op::process, .process = 1, .text = "postgres: alice shop [local] COMMIT"});
  catalog.add({.op = Op::process, .process = 2, .text = "postgres: checkpointer"});
  IoFigures io;
  const auto call = [&](Op op, ProcessId who, FileId file, int ms, std::uint8_t flags = 0) {
    io.add({.op = op,
            .flags = flags,
            .process = who,
            .file = file,
            .outcome = {.duration = std::chrono::milliseconds(ms)}},
           catalog);
  };
  for (int ms = 1; ms < 100; ++ms) call(Op::fdatasync, 1, 1, ms);
  call(Op::write, 1, 1, 100, trace::kSynchronous);
  call(Op::write, 1, 1, 900);
  call(Op::fsync, 2, 1, 800);  // the checkpointer prepares a segment
  call(Op::fsync, 2, 2, 700);
  call(Op::fsync, 2, 2, 300);
  for (const Op op : {Op::device_write, Op::device_write, Op::device_read, Op::destage}) {
    io.add({.op = op, .length = 1000}, catalog);
  }
  io.add({.op = Op::device_flush}, catalog);

  RunSpec spec;
  spec.machine.policy = scheduler::PolicyKind::noop;
  stats::RunResult run{.end_s = 2, .figures = {{"tps", 5}}};
  io.describe(spec, run);
  const auto& figures = run.figures;
  CHECK(figures.at("commit_p99_ms") == 99);
  CHECK(figures.at("commit_max_ms") == 100);
  CHECK(figures.at("sync_total_s") == 1);
  CHECK(figures.at("sync_max_ms") == 700);
  CHECK(figures.at("device_write_bytes") == 2000);
  CHECK(figures.at("device_bytes_per_transaction") == 300);
  CHECK(figures.at("device_requests") == 4);
}

}  // namespace
}  // namespace orderfs::lab

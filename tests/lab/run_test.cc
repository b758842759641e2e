// `orderfs run` from outside, on real servers and mounts. Nothing here depends on a speed.
#include <catch2/catch.hpp>
#include <regex>

#include "base/fd.h"
#include "lab/host/process.h"
#include "stats/analysis/summarize.h"
#include "stats/results/results.h"
#include "tests/lab/laboratory.h"
#include "tests/support/postgres.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

std::string without_figures(const std::string& table) {
  return std::regex_replace(
      table, std::regex("[-+0-9.% ]+|faster|slower|no detectable difference|\\[.*"), "");
}

TEST_CASE("sorted checkpoints ascend, unsorted ones do not, and the trace agrees with the log") {
  const Laboratory lab(R"(
      repeats = 1
      machine.profile = "raid10-bbu"
      server = { shared_buffers = "32MB", max_wal_size = "12MB", autovacuum = false }
      data = { scale = 1, wal_segment_size = "1MB" }
      workload = { script = "simple-update", clients = 4, rate = 600 }
      arms.unsorted.server.checkpoint_sort = false
      arms.sorted.server.checkpoint_sort = true)");
  const std::string summary = test::output_of(lab.run());
  CHECK_THAT(summary, Contains("Measured:") && Contains("Modelled:") && Contains("avg over ") &&
                          Contains("sorted against unsorted"));
  CHECK(lab.left_nothing());

  const stats::Results results = stats::read_results(lab.folder());
  REQUIRE(results.runs.size() == 2);
  CHECK(results.runs[0].server.at("checkpoint_sort") == "off");
  CHECK(results.runs[0].server.at("max_wal_size") == "12MB");
  CHECK(results.runs[0].find("ascending_share").value_or(-1) == Approx(0.525).margin(0.125));
  CHECK(results.runs[1].find("ascending_share").value_or(-1) >= 0.99);
  for (const stats::RunResult& run : results.runs) {
    CHECK(run.find("shim_missing").value_or(-1) == 0);
    const auto seen =
        stats::summarize(run.trace(), {"warm-up ends", "measurement ends"}).checkpoints;
    REQUIRE(run.checkpoints.size() == 2);
    REQUIRE(seen.size() >= 2);
    for (std::size_t i = 0; i < 2; ++i) {
      CHECK(seen[i].files_synced == run.checkpoints[i].files_synced);
      CHECK(seen[i].buffers_written <= run.checkpoints[i].buffers);
      CHECK(seen[i].buffers_written > 0.9 * run.checkpoints[i].buffers);
      // The server logs a checkpoint's start after the last one's writes, and before its own syncs.
      CHECK(run.checkpoints[i].begin_s < to_seconds(seen[i].sync_begin.time_since_epoch()));
      if (i > 0)
        CHECK(run.checkpoints[i].begin_s > to_seconds(seen[i - 1].sync_begin.time_since_epoch()));
    }
  }
}

TEST_CASE("shrunken workloads of both kinds keep their books, with several groups of clients") {
  const Laboratory lab(R"(
      repeats = 1
      shrink = { size = 100, time = 100 }
      machine.profile = "sata-ssd"
      server = { shared_buffers = "1GB", checkpoint_timeout = "100s" }
      measure.duration = "200s"
      workload.readers = { clients = 2, rate = 50 }
      workload.writers = { clients = 4, think_time = "5ms" }
      arms.accounts.data.scale = 200
      arms.accounts.workload.readers.script = "select-only"
      arms.orders.workload.readers.sql = "SELECT :items"
      arms.orders.data = { kind = "order-entry", scale = 2 })");
  CHECK_THAT(test::output_of(lab.run()), Contains("TPS of readers"));
  const stats::Results results = stats::read_results(lab.folder());
  REQUIRE(results.runs.size() == 2);
  for (const stats::RunResult& run : results.runs) {
    REQUIRE(run.groups.size() == 2);
    CHECK(run.figure(stats::group_column(run.groups[0], "tps")) > 0);
    CHECK(run.figure(stats::group_column(run.groups[1], "tps")) > 0);
    CHECK(run.figure("tps") == Approx(run.figure(stats::group_column(run.groups[0], "tps")) +
                                      run.figure(stats::group_column(run.groups[1], "tps"))));
    CHECK(run.find("failed_transactions").value_or(-1) == 0);
    CHECK(run.server.at("checkpoint_timeout") == "1s");
    CHECK(std::filesystem::exists(run.folder / "recovery.log"));
  }
}

TEST_CASE("a stock server runs on the real device, and failed runs are reported and tried again") {
  const Laboratory lab(std::string(kBriefExperiment) + R"(
      workload.sql = "SELECT 1 / 0"
      [arms.c]
      data.check = "SELECT count(*) = 0 FROM t")");
  // One commit can take a busy host's disk a second or more.
  const std::vector<std::string> options{
      "--pg-bin", test::stock_postgres_bin(), "--set", "measure.duration=4s",
      "--set",    "machine.device=real",      "--set", "machine.controller.mode=none"};
  const test::Finished finished = lab.run(options);
  CHECK(finished.status == 1);
  const stats::Results results = stats::read_results(lab.folder());
  REQUIRE(results.runs.size() == 3);
  CHECK(results.runs[0].figure("tps") > 0);
  CHECK(results.runs[0].machine.at("durability") == "host");
  CHECK_THAT(results.runs[1].failure, Contains("division by zero"));
  CHECK_THAT(results.runs[2].failure, Contains("data.check answers 'f'"));
  CHECK(results.verdicts.empty());

  CHECK_THAT(lab.run(options).out, Contains("2 earlier attempts failed"));
  CHECK_THAT(read_file(lab.folder() / "failed/b-1.1/server.log"), Contains("division by zero"));
  CHECK(lab.left_nothing());
}

TEST_CASE("what a server or pgbench would refuse is refused before any run") {
  const Laboratory lab(kBriefExperiment);
  const auto refusal = [&](const std::vector<std::string>& options) {
    const test::Finished finished = lab.run(options);
    CHECK(finished.status == 2);
    CHECK(std::count(finished.err.begin(), finished.err.end(), '\n') == 1);
    CHECK_FALSE(std::filesystem::exists(lab.folder()));
    return finished.err;
  };
  CHECK_THAT(refusal({"--set", "arms.b.server.checkpoint_sort=off", "--pg-bin",
                      test::stock_postgres_bin()}),
             Contains("arm b: checkpoint_sort = off needs the patched server") &&
                 Contains("use --pg-bin patched-15"));
  CHECK_THAT(refusal({"--set", "server.checkpont_sort=off"}),
             Contains("did you mean 'checkpoint_sort'?"));
  CHECK_THAT(refusal({"--set", "server.work_mem=3s"}),
             Contains("invalid value for parameter \"work_mem\""));
  CHECK_THAT(refusal({"--set", "workload.sql=\\sett x 1"}), Contains("pgbench refuses a script"));
  CHECK_THAT(refusal({"--job", "2"}), Contains("jobs 1 to 1"));
  CHECK(lab.left_nothing());
}

TEST_CASE("a runner that is interrupted or killed leaves nothing behind, and resumes") {
  const Laboratory lab(std::string("measure.warmup = '1500ms'") + kBriefExperiment);
  const auto second_run = lab.folder() / "runs/b-1";
  std::string first_run;
  for (const int signal : {SIGKILL, SIGINT}) {
    std::filesystem::remove(second_run / "pgbench-clients.log");
    Process runner({lab.command()});
    REQUIRE(wall_clock().wait_until(
        [&] { return std::filesystem::exists(second_run / "pgbench-clients.log"); },
        std::chrono::seconds(100)));
    runner.signal(signal);
    CHECK(runner.wait(std::chrono::seconds(100)) == (signal == SIGINT ? 1 : 128 + SIGKILL));
    CHECK(wall_clock().wait_until([&] { return lab.left_nothing(); },
                                  std::chrono::seconds(signal == SIGINT ? 0 : 60)));
    if (first_run.empty()) first_run = read_file(lab.folder() / "runs/a-1/run.json");
  }
  CHECK_THAT(lab.run().err, Contains("already holds 1 of these 2 runs"));
  CHECK(read_file(lab.folder() / "runs/a-1/run.json") == first_run);
  CHECK(stats::read_results(lab.folder()).verdicts.at(0).pairs == 1);
}

TEST_CASE("a sweep split by GNU parallel and merged has the layout and the runs of a serial one") {
  const Laboratory lab(std::string(kBriefExperiment) + "[sweep]\nmachine.policy = ['noop', 'cfq']");
  test::output_of(lab.run());

  const std::string jobs = test::output_of(lab.run({"--list-jobs"}));
  CHECK(jobs == "1\n2\n");
  std::vector<std::string> parallel = lab.command({"--job", "{}"}, "part-{}");
  parallel.insert(parallel.begin(), {"parallel", "--quote", "--jobs=2"});
  capture({.argv = parallel, .input = jobs}, std::chrono::seconds(200));
  test::output_of(test::run_orderfs(
      {"run", "--merge", lab.folder("part-1"), lab.folder("part-2"), "-o", lab.folder("merged")}));

  const stats::Results serial = stats::read_results(lab.folder());
  const stats::Results merged = stats::read_results(lab.folder("merged"));
  REQUIRE(serial.runs.size() == 4);
  REQUIRE(merged.runs.size() == 4);
  for (std::size_t i = 0; i < 4; ++i) {
    CHECK(merged.runs[i].id == serial.runs[i].id);
    CHECK(merged.runs[i].machine.at("policy") == (i < 2 ? "noop" : "cfq"));
    CHECK(std::filesystem::exists(merged.runs[i].trace()));
  }
  const auto sweep_table = [](const stats::Results& results) {
    return without_figures(results.summary.substr(0, results.summary.find("policy") + 7));
  };
  CHECK(sweep_table(merged) == sweep_table(serial));
  CHECK_THAT(merged.summary, Contains("TPS of b over the sweep") && Contains("cfq"));
  const auto columns = [&](const std::string& name) {
    const std::string csv = read_file(lab.folder(name) / "runs.csv");
    return csv.substr(0, csv.find('\n'));
  };
  CHECK(columns("merged") == columns("results"));
}

}  // namespace
}  // namespace orderfs::lab

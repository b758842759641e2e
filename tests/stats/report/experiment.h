// A results folder whose content is known, for the report's tests.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "stats/results/results.h"
#include "tests/support/trace_script.h"

namespace orderfs::test {

inline constexpr std::int64_t kStartedUs = 1'700'000'000'000'000;

// After 10 s of warm-up, a window of 20 s. From its second 2 to its second 12 a checkpoint writes
// each block of a table once, and keeps the device busy half of the time.
inline void write_checkpoint_trace(const std::filesystem::path& path, bool sorted, int blocks) {
  using namespace std::chrono_literals;
  using trace::Op;
  const std::string checkpointer = "postgres: checkpointer";
  const std::string table = "base/5/16384";
  std::vector<Bytes> order(blocks);
  std::iota(order.begin(), order.end(), 0);
  if (!sorted) std::shuffle(order.begin(), order.end(), std::mt19937(1));

  TraceScript script(path, "policy=noop\ndevice=disk\n", kStartedUs * 1000);
  script.wait(12s);
  script.add(
      {.op = Op::mark, .detail = 1, .process = script.process(checkpointer), .text = "cause=time"});
  const Duration pace = Duration(10s) / blocks;
  for (const Bytes block : order) {
    script.call(checkpointer, Op::write, table, {block * 8192, 8192});
    script.add({.op = Op::device_write,
                .process = script.process(checkpointer),
                .file = script.file(table),
                .parts = 1,
                .offset = block * 8192,
                .length = 8192,
                .address = kGiB + block * 8192,
                .outcome = {.duration = pace / 2, .service = pace / 2}});
    script.wait(pace - 100us);
  }
  script.add({.op = Op::mark, .detail = 3, .process = script.process(checkpointer)});
  script.call(checkpointer, Op::fsync, table);
  script.add({.op = Op::mark, .detail = 4, .process = script.process(checkpointer)});
  script.wait(9s);
  script.add({.op = Op::mark, .text = "the end"});
}

// The arms "unsorted" and "sorted" make 100 and 200 tps, but the last sorted run makes 50. Each
// stands still in its second 5.
inline void write_experiment(const std::filesystem::path& folder, int repeats, int blocks) {
  const stats::Results results{.name = "test",
                               .title = "</script><b>title</b>",
                               .arms = {"unsorted", "sorted"},
                               .points = {{}},
                               .repeats = repeats};
  std::filesystem::create_directories(folder);
  write_file(folder / "results.json", stats::manifest_json(results));
  write_file(folder / "summary.txt", "");
  for (const std::string& arm : results.arms) {
    write_checkpoint_trace(folder / arm, arm == "sorted", blocks);
    for (int repeat = 1; repeat <= repeats; ++repeat) {
      stats::RunResult run{.id = arm + "-" + std::to_string(repeat),
                           .arm = arm,
                           .repeat = repeat,
                           .begin_s = 10,
                           .end_s = 30};
      run.figures["tps"] = arm == "unsorted" ? 100 : repeat < repeats ? 200 : 50;
      run.bins = {10, 1, std::vector(20, run.figure("tps")), std::vector(20, 5.0),
                  std::vector(20, 9.0)};
      run.bins.tps[5] = 0;
      run.ten_second = {10, 10, {run.figure("tps") * 0.9, run.figure("tps")}, {5, 5}, {9, 9}};
      const std::filesystem::path home = folder / "runs" / run.id;
      std::filesystem::create_directories(home);
      std::filesystem::create_hard_link(folder / arm, home / "trace");
      write_file(home / "run.json", stats::run_json(run));
    }
  }
}

// Rewrites the folder with what `change` does to its results and their runs.
template <typename Change>
void change_results(const std::filesystem::path& folder, Change change) {
  stats::Results results = stats::read_results(folder);
  change(results);
  write_file(folder / "results.json", stats::manifest_json(results));
  for (const stats::RunResult& run : results.runs) {
    write_file(run.folder / "run.json", stats::run_json(run));
  }
}

// An experiment on p99, with pgbench's logs. Each second has 200 transactions, of which the slowest
// three take 9 ms and the others 2 ms. But three of those that start in second 5 take 400 ms, and
// no other ends meanwhile.
inline void write_stalled_experiment(const std::filesystem::path& folder) {
  write_experiment(folder, 1, 10);
  change_results(folder, [](stats::Results& results) {
    results.metrics = {"latency_p99_ms"};
    results.definition = {{"arms.unsorted.server.checkpoint_sort", "off"},
                          {"workload.clients", "8"}};
    for (stats::RunResult& run : results.runs) {
      run.figures.insert({{"latency_p50_ms", 2}, {"latency_p99_ms", 9}, {"latency_max_ms", 400}});
      run.figures["tps"] = 200;
      std::string log;
      for (std::int64_t i = 0; i < 20 * 200; ++i) {
        if (i > 1000 && i < 1080) continue;
        const std::int64_t end = kStartedUs + 10'000'000 + 5000 * i;
        const int latency = i >= 1080 && i < 1083 ? 400'000 : i % 200 / 3 == 50 ? 9000 : 2000;
        log += fmt::format("0 {} {} 0 {} {}\n", i, latency, end / 1'000'000, end % 1'000'000);
      }
      write_file(run.folder / "transactions-clients.1", log);
    }
  });
}

// Makes the experiment's six repeats a sweep of three points, on assumed machines. Sorting gains
// 10%, 20% and 40% in TPS, and adds 40% to the latency. One run of the second point failed.
inline void write_sweep(const std::filesystem::path& folder) {
  write_experiment(folder, 6, 10);
  change_results(folder, [](stats::Results& results) {
    results.swept = {"clients"};
    results.points = {{"4"}, {"8"}, {"16"}};
    results.metrics = {"latency_p99_ms", "tps"};
    results.assumptions = {{"cpu.cores", {"2", "16"}, true}};
    for (int point = 0; point < 3; ++point) {
      const double gain = 10 << point;
      const stats::Spread spread{.machines = 2,
                                 .relative = true,
                                 .lowest = (gain - 8) / 100,
                                 .highest = (gain + 12) / 100,
                                 .apart_from_noise = true,
                                 .influences = {{"cpu.cores", "2", "16", gain / 200, true}}};
      results.verdicts.push_back({point,
                                  "sorted",
                                  "latency_p99_ms",
                                  2,
                                  {true, 230, 322, 46, 138, stats::Verdict::slower}});
      results.verdicts.push_back(
          {point,
           "sorted",
           "tps",
           2,
           {false, 100, 100 + gain, gain - 5, gain + 5, stats::Verdict::faster},
           spread});
    }
    for (stats::RunResult& run : results.runs) {
      run.point = (run.repeat - 1) / 2;
      run.repeat = (run.repeat - 1) % 2 + 1;
      run.figures["tps"] = run.arm == "sorted" ? 100 + (10 << run.point) : 100;
      run.figures["latency_p99_ms"] = run.arm == "sorted" ? 322 : 230;
      if (run.id == "sorted-4") run.failure = "the server died";
    }
  });
}

}  // namespace orderfs::test

// tests/samples/v1.trace is three seconds of pgbench on the patched server and hdd-7200. It is
// never recorded again: it stands for the traces that users keep.
#include <catch2/catch.hpp>

#include "stats/analysis/summarize.h"
#include "tests/support/programs.h"
#include "tests/support/trace_file.h"

using namespace orderfs;

// The sums come from a separate decoder, written from docs/reference/trace-format.md.
TEST_CASE("a format 1 trace decodes to the same events") {
  const test::LoadedTrace loaded(test::source_dir() / "tests/samples/v1.trace");
  const auto sum = [&](auto field) {
    std::uint64_t total = 0;
    for (const trace::Event& event : loaded.events) total += field(event);
    return total;
  };
  using Event = const trace::Event&;
  CHECK(loaded.complete);
  CHECK(loaded.events.size() == 6314);
  CHECK(sum([](Event e) { return e.time.time_since_epoch().count(); }) == 12'854'922'493'832);
  CHECK(sum([](Event e) { return e.process; }) == 75'775);
  CHECK(sum([](Event e) { return e.file; }) == 549'911);
  CHECK(sum([](Event e) { return e.offset; }) == 23'522'045'727);
  CHECK(sum([](Event e) { return e.length; }) == 124'432'550);
  CHECK(sum([](Event e) { return e.parts; }) == 3396);
  CHECK(sum([](Event e) { return e.address; }) == 100'823'040'000);
  CHECK(sum([](Event e) { return e.queue_wait.count(); }) == 21'857'399'265);
  CHECK(sum([](Event e) { return e.outcome.duration.count(); }) == 22'645'599'865);
  CHECK(sum([](Event e) { return e.outcome.late.count(); }) == 1'006'367'600);
  CHECK(sum([](Event e) { return e.outcome.service.count(); }) == 2'115'028'356);
  CHECK(sum([](Event e) { return e.text.size(); }) == 5886);
  CHECK(sum([](Event e) { return e.gauges != nullptr ? e.gauges->dirty : 0; }) == 77'438'976);
}

TEST_CASE("a format 1 trace and its names file give the checkpoints that its server logged") {
  struct Logged {
    std::uint64_t buffers;
    std::uint64_t files;
    double write_s;
    double sync_s;
  };
  const std::vector<Logged> log{
      {560, 15, 1.540, 0.126}, {513, 7, 0.204, 0.207}, {23, 3, 0.003, 0.056}};

  const stats::Summary summary = stats::summarize(test::source_dir() / "tests/samples/v1.trace");
  REQUIRE(summary.checkpoints.size() == log.size());
  for (std::size_t i = 0; i < log.size(); ++i) {
    const stats::CheckpointSummary& checkpoint = summary.checkpoints[i];
    CHECK(checkpoint.server_buffers_written == log[i].buffers);
    CHECK(checkpoint.server_buffers_chosen == checkpoint.buffers_written);
    CHECK(checkpoint.files_synced == log[i].files);
    CHECK(to_seconds(checkpoint.write_time()) == Approx(log[i].write_s).margin(0.002));
    CHECK(to_seconds(checkpoint.sync_time()) == Approx(log[i].sync_s).margin(0.002));
  }
  CHECK(summary.files.at(1).name == "pgbench_accounts");
}

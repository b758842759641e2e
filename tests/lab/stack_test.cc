// stack = ext4 or xfs: a real filesystem on the modelled disk.

#include <catch2/catch.hpp>
#include <fstream>

#include "lab/experiment/plan.h"
#include "lab/host/process.h"
#include "lab/stack/linux_settings.h"
#include "tests/lab/laboratory.h"
#include "tests/lab/made_up.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

RunSpec stacked(const std::string& toml, const std::vector<std::string>& sets = {}) {
  Definition definition = parse_definition(toml + "\n[arms.a]", "test.toml");
  for (const std::string& assignment : sets) definition.set(assignment);
  return make_plan(definition).specs[0][0];
}

// The loop devices whose images lie under `top`.
std::vector<std::filesystem::path> loops_under(const std::string& top) {
  std::vector<std::filesystem::path> found;
  for (const auto& device : std::filesystem::directory_iterator("/sys/block")) {
    std::string image;
    std::getline(std::ifstream(device.path() / "loop/backing_file"), image);
    if (image.starts_with(top)) found.push_back(device.path());
  }
  return found;
}

TEST_CASE("a real stack needs a modelled device and the wall clock, which one --set brings") {
  const std::string file = "clock = 'virtual'\nmachine.profile = 'hdd-15k'\n";
  CHECK(stacked(file, {"stack=ext4"}).clock == ClockKind::wall);
  CHECK_THROWS_WITH(stacked(file + "stack = 'xfs'"),
                    Contains("cannot be xfs on the virtual clock"));
  CHECK_THROWS_WITH(stacked(file, {"stack=ext4", "clock=virtual"}),
                    Contains("on the virtual clock"));
  CHECK_THROWS_WITH(stacked("stack = 'ext4'"), Contains("needs a modelled device"));
  CHECK_THROWS_WITH(stacked(file, {"stack=btrfs"}), Contains("choose from model,ext4,xfs"));
  CHECK_THROWS_WITH(stacked(file, {"stack=ext4", "machine.route.a.paths=base,global"}),
                    Contains("holds one directory"));
}

TEST_CASE("a real stack names the settings that the kernel will not follow") {
  const auto named = [](const std::string& setting) {
    std::string text;
    for (const std::string& phrase :
         unhonoured_settings(stacked("stack = 'ext4'\nmachine.profile = 'hdd-15k'",
                                     {"machine.cache.journal=ext4", "machine." + setting}))) {
      text += phrase + "\n";
    }
    return text;
  };
  for (const std::string setting :
       {"cache.size=1GB", "cache.expire=7s", "cache.dirty_background=1MB", "cache.chunk=4MB",
        "cache.throttle=hard", "cache.journal=ordered", "cache.journal_period=100ms",
        "cache.flusher=pdflush", "cache.journal_order=arrival", "cache.datasync=off",
        "cache.mtime_step=1s", "cache.sync_lock=on", "policy=cfq"}) {
    CHECK_THAT(named(setting), Contains(setting));
  }
  CHECK_THAT(named("cache.journal_period=2s"), !Contains("cache.journal") && !Contains("policy"));
}

TEST_CASE("on a real filesystem, commits wait for the modelled disk, and nothing is left") {
  const Laboratory lab(R"toml(
      repeats = 1
      clock = "wall"
      machine = { profile = "hdd-7200", controller.mode = "none", cache.expire = "7s" }
      server.shared_buffers = "16MB"
      workload = { sql = "INSERT INTO t VALUES (1)", clients = 1 }
      measure = { prewarm = "none", duration = "1s" }
      [data]
      kind = "none"
      setup = "CREATE TABLE t (n int)"
      check = "SELECT count(*) > 20 FROM t"
      wal_segment_size = "1MB"
      reserve_wal = false
      [arms.ext4]
      stack = "ext4"
      [arms.xfs]
      stack = "xfs"
      machine.route.wal = { paths = "pg_wal", device.rpm = 3600 })toml");
  const std::string summary = unwrapped(test::output_of(lab.run()));
  CHECK(lab.left_nothing());
  CHECK(loops_under(lab.work()).empty());
  CHECK_THAT(summary,
             Contains("could not honour") && Contains("cache.expire=7s") && Contains("real xfs"));

  // A commit rewrites the sector that the last one wrote, and so takes a rotation.
  const std::vector<stats::RunResult> runs = stats::read_results(lab.folder()).runs;
  CHECK(runs.at(0).figure("latency_p50_ms") == Approx(60'000.0 / 7200).epsilon(0.15));
  CHECK(runs.at(1).figure("latency_p50_ms") == Approx(60'000.0 / 3600).epsilon(0.15));
  CHECK(!runs.at(0).find("sync_total_s"));
}

TEST_CASE("an interrupted or killed run on a real filesystem leaves no mount or loop device") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const Laboratory lab(kBriefExperiment);
  Process runner({lab.command({"--set", "stack=ext4", "--set", "measure.duration=100s", "--set",
                               "machine.cache.dirty_limit=8MB"})});
  const auto loading = [&] {
    return std::filesystem::exists(lab.folder() / "runs/a-1/pgbench-clients.log");
  };
  REQUIRE(wall_clock().wait_until(loading, std::chrono::seconds(100)));
  const std::filesystem::path loop = loops_under(lab.work()).at(0);
  CHECK_THAT(read_file(loop / "queue/scheduler"), Contains("[mq-deadline]"));

  runner.signal(signal);
  runner.wait(std::chrono::seconds(100));
  CHECK(wall_clock().wait_until([&] { return lab.left_nothing(); }, std::chrono::seconds(100)));
  CHECK(loops_under(lab.work()).empty());
  // Another test may have taken its number meanwhile.
  CHECK((!std::filesystem::exists(loop) || std::filesystem::exists(loop / "loop")));
}

}  // namespace
}  // namespace orderfs::lab

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/fd.h"
#include "tests/stats/explain/load.h"
#include "tests/support/programs.h"

namespace orderfs::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Load = ScriptedLoad;
using trace::Op;

// The batch job writes 16 MB to a table and to the WAL, and a commit has to flush that WAL.
void batch_stall(Load& load, Duration flush) {
  load.begin(Load::kBatch, Op::write, "base/5/100", {0, 16 * kMiB});
  load.begin(Load::kBatch, Op::write, Load::kWal, {0, 16 * kMiB});
  load.commit({flush});
}

// A stock checkpointer writes so many scattered pages, and begins to sync them.
void checkpoint_of(Load& load, Bytes pages, Duration sync) {
  load.begin(Load::kCheckpointer, Op::opendir, "pg_logical/snapshots", {});
  for (Bytes page = 0; page < pages; ++page) {
    load.begin(Load::kCheckpointer, Op::write, "base/5/200", {3 * page * 8192, 8192});
  }
  load.begin(Load::kCheckpointer, Op::fsync, "base/5/200", {}, {sync});
}

}  // namespace

TEST_CASE("a stall is followed to the backend and its table, past a harmless checkpoint") {
  Load load;
  write_file(load.path("trace.names"), "base/5/100 report\n");
  load.run(5);
  checkpoint_of(load, 4, 900ms);
  batch_stall(load, 1s);
  load.run(5);
  load.explain();

  const std::string text = output_of(run_orderfs({"explain", load.path()}));
  CHECK_THAT(text, Catch::StartsWith(
                       "1 stall, 5.00 to 6.00 s: commits took up to 1.00 s, against 2.00 ms"));
  CHECK_THAT(text, Contains("Checkpoint 1 was under way, but is not the cause."));
  CHECK_THAT(output_of(run_orderfs({"stats", load.path()})),
             Catch::StartsWith("Finding   1 stall, 5.00 to"));
  for (const char* command : {"explain", "stats"}) {
    const auto json =
        nlohmann::json::parse(output_of(run_orderfs({command, load.path(), "--json"})));
    REQUIRE(json.at("episodes").size() == 1);
    const auto& episode = json.at("episodes").at(0);
    CHECK(episode.at("from_s") == 5);
    CHECK(episode.at("to_s") == 6);
    CHECK(episode.at("cause") == "bulk-wal");
    CHECK(episode.at("who") == "backend 104, in the table report");
    CHECK(episode.at("limit") == "unknown");
    CHECK(episode.at("advice") == std::vector{"server.wal_compression=on"});
  }
}

TEST_CASE("a slow sync is blamed only if it had enough to write") {
  const auto [pages, cause] =
      GENERATE(table<Bytes, const char*>({{2000, "checkpoint-sync"}, {5, "device"}}));
  Load load;
  load.run(5);
  checkpoint_of(load, pages, 1s);
  load.commit({1s});
  load.run(5);
  const stats::Episode episode = load.explain().episodes.at(0);
  CHECK(episode.cause == cause);
  CHECK(episode.thin == (pages == 5));
}

TEST_CASE("a long wait is a stall at five times the usual one, if it is beyond the load's tail") {
  const auto [usual, tail, worst, stalls] = GENERATE(table<int, int, int, std::size_t>(
      {{17, 25, 150, 1}, {17, 17, 95, 0}, {17, 50, 150, 0}, {40, 40, 180, 0}, {40, 40, 220, 1}}));
  CAPTURE(usual, tail, worst);
  Load load;
  for (int i = 1; i <= 600; ++i) {
    load.commit({1ms * (i == 305 ? worst : i % 10 == 0 ? tail : usual), {}, {}, Stage::device});
  }
  CHECK(load.explain().episodes.size() == stalls);
  CHECK_THAT(output_of(run_orderfs({"explain", load.path()})),
             Catch::StartsWith(stalls == 1 ? "1 stall" : "No stall"));
}

TEST_CASE("a load's start and the shutdown after it are no stalls") {
  Load load;
  load.commit({2s});
  load.run(10);
  load->wait(200ms);
  load.begin(Load::kCheckpointer, Op::fdatasync, Load::kWal, {}, {2s});
  const stats::Explanation explanation = load.explain();
  CHECK(explanation.episodes.empty());
  CHECK_THAT(explanation.calm, Contains("1,002 commits took 2.00 ms at the median"));
}

TEST_CASE("a silence is not I/O if the same clients go on, and nothing if others do") {
  const bool same = GENERATE(true, false);
  Load load;
  load.run(5);
  load->wait(3s);
  if (!same) load.clients = {"postgres: eve shop [local]"};
  load.run(5);
  const stats::Explanation explanation = load.explain();
  REQUIRE(explanation.episodes.size() == (same ? 1 : 0));
  if (same) CHECK(explanation.episodes[0].cause == "not-io");
}

TEST_CASE("time that the host added is not the model's") {
  Load load("policy=noop\ndevice=cloud\n");
  load.run(5);
  batch_stall(load, 0s);
  load.commit({1s, 990ms, {}, Stage::device});
  load.run(5);
  const stats::Episode episode = load.explain().episodes.at(0);
  CHECK(episode.cause == "host");
  CHECK(episode.advice.empty());
}

TEST_CASE("stalls that recur are one episode, also in a trace with more slices than are kept") {
  Load load;
  for (int i = 1; i <= 8; ++i) {
    load.run(59);
    batch_stall(load, i == 2 ? 1s : 500ms);
    load->wait(i == 2 ? 0s : 10ms);
  }
  load.run(2);
  const stats::Explanation explanation = load.explain();
  REQUIRE(explanation.episodes.size() == 1);
  const stats::Episode& episode = explanation.episodes[0];
  CHECK(episode.cause == "bulk-wal");
  CHECK(episode.stalls.size() == 8);
  CHECK(episode.every == 59510ms);
  CHECK(episode.from == Time(118510ms));
  CHECK(episode.slow_share == 1);
  CHECK(load.explain({}, {.from = "200s", .to = "270s"}).episodes.at(0).stalls.size() == 1);
}

TEST_CASE("another engine's stall is blamed on a role") {
  Load load;
  load.clients = {"db_bench"};
  load.wal = "000004.log";
  const std::string compactor = std::string("db_bench") + '\0' + "rocksdb:low";
  load.run(5);
  load.begin(compactor, Op::write, "000009.sst", {0, 64 * kMiB});
  load.begin(compactor, Op::fdatasync, "000009.sst", {}, {600ms});
  load.commit({500ms});
  load.run(5);
  const stats::Episode episode = load.explain({}, {.roles = "rocksdb"}).episodes.at(0);
  CHECK(episode.cause == "bulk-data");
  CHECK(episode.who == "the role compaction of db_bench 102, in the file 000009.sst");
  CHECK(episode.advice.empty());
}

TEST_CASE("planted stalls of a real server are found, and the advice ends one") {
  const TempDir dir;
  const std::string path =
      std::filesystem::path(orderfs_path()).parent_path().native() + ":" + std::getenv("PATH");
  const std::string scores =
      output_of(run({"env", "PATH=" + path, "PYTHONDONTWRITEBYTECODE=1",
                     source_dir() / "tests/validate/explain/suite.py", dir / "suite", "first",
                     "--advice", "--only", "(bulk-wal|not-io)_cloud"},
                    200));
  CHECK_THAT(scores, Contains("2 of 2 right, and 2 from the trace alone") && Contains("in 1 of 1"));

  const auto json =
      nlohmann::json::parse(output_of(run_orderfs({"explain", dir / "suite/first/000", "--json"})));
  CHECK(json.at("episodes").at(0).at("cause") == "not-io");
  const auto& batch = json.at("runs").at(1);
  CHECK(batch.at("episodes").at(0).at("limit") == "throughput, 125 MB/s");
  CHECK_THAT(batch.at("command"),
             Contains("--set case=bulk-wal_cloud --set machine.device.throughput=500MB/s"));
}

}  // namespace orderfs::test

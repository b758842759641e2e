#include <fcntl.h>

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"
#include "tests/support/trace_script.h"

namespace orderfs {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using trace::Op;

constexpr Bytes kReplayedBlock = 8 * kKiB;
constexpr int kBlocksInTable = 256;
const std::string kReplayedCheckpointer = "postgres: checkpointer";

// Two checkpoints, each of every block of two tables in random order, with hints after every 32.
// As text, the later table's path sorts first.
void write_unsorted_checkpoints(const std::filesystem::path& path) {
  const std::string tables[] = {"base/5/9000", "base/5/10000"};
  test::TraceScript script(path);
  std::mt19937 random(1);
  std::vector<int> pages(2 * kBlocksInTable);
  std::iota(pages.begin(), pages.end(), 0);
  const auto touch = [&](Op op, int page) {
    const std::string& table = tables[page / kBlocksInTable];
    script.file(table, kBlocksInTable * kReplayedBlock);
    script.call(kReplayedCheckpointer, op, table,
                {page % kBlocksInTable * kReplayedBlock, kReplayedBlock},
                op == Op::hint ? SYNC_FILE_RANGE_WRITE : 0);
  };
  for (int checkpoint = 0; checkpoint < 2; ++checkpoint) {
    std::shuffle(pages.begin(), pages.end(), random);
    for (auto batch = pages.begin(); batch != pages.end(); batch += 32) {
      std::for_each(batch, batch + 32, [&](int page) { touch(Op::write, page); });
      std::for_each(batch, batch + 32, [&](int page) { touch(Op::hint, page); });
      script.wait(1s);
    }
    for (const std::string& table : tables) script.call(kReplayedCheckpointer, Op::fsync, table);
    script.wait(1s);
  }
}

nlohmann::json replayed(const std::string& trace, std::vector<std::string> options) {
  options.insert(options.begin(), {"replay", trace, "--json"});
  return nlohmann::json::parse(test::output_of(test::run_orderfs(options)));
}

// "PATH OFFSET LENGTH" of each such event.
std::vector<std::string> transfers_in(const std::filesystem::path& trace, Op op) {
  std::map<FileId, std::string> paths;
  std::vector<std::string> transfers;
  const test::LoadedTrace loaded(trace);
  for (const trace::Event& event : loaded.events) {
    if (event.op == Op::file) paths[event.file] = event.text;
    if (event.op != op) continue;
    transfers.push_back(paths.at(event.file) + " " + std::to_string(event.offset) + " " +
                        std::to_string(event.length));
  }
  return transfers;
}

// What two checkpoints write in order, `blocks` at a time.
std::vector<std::string> sorted_transfers(Bytes blocks) {
  std::vector<std::string> transfers;
  for (const char* table : {"9000", "10000", "9000", "10000"}) {
    for (Bytes block = 0; block < kBlocksInTable; block += blocks) {
      transfers.push_back(std::string("base/5/") + table + " " +
                          std::to_string(block * kReplayedBlock) + " " +
                          std::to_string(blocks * kReplayedBlock));
    }
  }
  return transfers;
}

}  // namespace

TEST_CASE("two replays are byte-identical, and replaying a replay changes nothing") {
  const test::TempDir dir;
  write_unsorted_checkpoints(dir / "trace");
  for (const char* name : {"first", "second"}) {
    replayed(dir / "trace",
             {"--profile", "raid5-bbu", "--set", "policy=shuffle", "-o", dir / name});
  }
  CHECK((read_file(dir / "first") == read_file(dir / "second")));
  replayed(dir / "first", {"-o", dir / "again"});
  CHECK((read_file(dir / "first") == read_file(dir / "again")));
  const test::LoadedTrace first(dir / "first");
  CHECK(first.header.replayed);
  CHECK(first.count(Op::write) == 4 * kBlocksInTable);
  CHECK(first.count(Op::device_write) > 0);
}

TEST_CASE("lists compare every combination, and say what a replay cannot tell") {
  const test::TempDir dir;
  write_unsorted_checkpoints(dir / "trace");
  const std::string text = test::output_of(
      test::run_orderfs({"replay", dir / "trace", "--profile", "hdd-15k,nvme", "--set",
                         "policy=noop,deadline", "-o", dir / "out.trace"}));
  CHECK_THAT(text, Contains("profile=hdd-15k policy=noop") &&
                       Contains("profile=nvme policy=deadline") && Contains("cannot predict TPS"));
  CHECK(test::LoadedTrace(dir / "out-profile=nvme-policy=noop.trace").complete);
}

TEST_CASE("rows of a replay that differ only in the middle of a long name can be told apart") {
  const test::TempDir dir;
  write_unsorted_checkpoints(dir / "trace");
  const std::string text = test::output_of(test::run_orderfs(
      {"replay", dir / "trace", "--profile", "hdd-15k,raid5-bbu", "--set", "cache.expire=10s,30s",
       "--set", "policy=noop,deadline", "--set", "layout.fragmentation=0,0.5"}));
  CHECK_THAT(text,
             Contains("cache.expire=10s policy=noop layout.fragmentation=0.5") && !Contains("..."));
}

TEST_CASE("a replay counts O_DSYNC writes among the syncs that waited") {
  const test::TempDir dir;
  {
    test::TraceScript script(dir / "trace");
    script.add({.op = Op::write,
                .flags = trace::kSynchronous,
                .process = script.process("writer"),
                .file = script.file("log"),
                .length = 8192});
  }
  const auto row = replayed(dir / "trace", {"--profile", "hdd-7200"})["replays"][0];
  CHECK(row["syncs"] == 1);
  CHECK(row["longest_sync_s"] > 0.0);
}

TEST_CASE("a what-if sorts each server's checkpoint apart, across updates of its control file") {
  const test::TempDir dir;
  {
    test::TraceScript script(dir / "trace");
    const auto both = [&script](Op op, const std::string& path, Range range) {
      for (const std::string cluster : {"a", "b"}) {
        script.call("postgres: " + cluster + ": checkpointer", op,
                    fmt::format("{}/{}", cluster, path), range);
      }
    };
    both(Op::opendir, "pg_logical/snapshots", {});
    both(Op::write, "base/5/1", {8192, 8192});
    both(Op::write, "global/pg_control", {0, 296});
    both(Op::write, "base/5/1", {0, 8192});
  }
  replayed(dir / "trace", {"--profile", "nvme", "--what-if", "sorted", "-o", dir / "out"});
  CHECK(transfers_in(dir / "out", Op::write) ==
        std::vector<std::string>{"a/base/5/1 0 8192", "b/base/5/1 0 8192",
                                 "a/global/pg_control 0 296", "b/global/pg_control 0 296",
                                 "a/base/5/1 8192 8192", "b/base/5/1 8192 8192"});
}

TEST_CASE("the what-ifs sort and combine each checkpoint's writes, and its hints follow") {
  const test::TempDir dir;
  write_unsorted_checkpoints(dir / "trace");
  const auto rows =
      replayed(dir / "trace", {"--profile", "hdd-15k", "--what-if", "none,sorted,sorted+combined",
                               "-o", dir / "out"})["replays"];
  CHECK(transfers_in(dir / "out-what-if=none", Op::write) ==
        transfers_in(dir / "trace", Op::write));
  CHECK(transfers_in(dir / "out-what-if=sorted", Op::write) == sorted_transfers(1));
  CHECK(transfers_in(dir / "out-what-if=sorted", Op::hint) == sorted_transfers(32));
  CHECK(transfers_in(dir / "out-what-if=sorted+combined", Op::write) == sorted_transfers(16));
  CHECK(rows[1]["checkpointer_busy_s"].get<double>() <
        rows[0]["checkpointer_busy_s"].get<double>() / 2);
}

TEST_CASE("a what-if is named wherever it shows, also in a span and after another replay") {
  const test::TempDir dir;
  write_unsorted_checkpoints(dir / "trace");
  const auto output = [](const std::vector<std::string>& words) {
    return test::output_of(test::run_orderfs(words));
  };
  CHECK_THAT(output({"replay", dir / "trace", "--profile", "nvme", "--what-if", "sorted", "-o",
                     dir / "a"}),
             Contains("what-if=sorted"));
  CHECK(replayed(dir / "a", {"--profile", "hdd-15k", "-o", dir / "b"})["replays"][0]["what_if"] ==
        "sorted");
  replayed(dir / "trace", {"--profile", "nvme", "-o", dir / "plain"});
  using Words = std::vector<std::string>;
  for (const Words& command :
       {Words{"stats"}, Words{"stats", "--json"}, Words{"diff", dir / "trace"},
        Words{"diff", dir / "trace", "--json"}, Words{"report"}, Words{"export", "--format", "csv"},
        Words{"export", "--format", "perfetto"}, Words{"export", "--format", "blktrace"},
        Words{"export", "--format", "fio"}}) {
    for (const std::string name : {"a", "b", "plain"}) {
      Words words = command;
      words.insert(words.end(), {dir / name, "--from", "2s"});
      if (command[0] == "report") words.insert(words.end(), {"-o", dir / "out.svg"});
      std::string text = output(words);
      if (command[0] == "report") text = read_file(dir / "out.svg");
      CAPTURE(command, name);
      CHECK((text.find("what-if") != std::string::npos) == (name != "plain"));
      if (name != "plain") CHECK(text.find("processes asked for") == std::string::npos);
    }
  }
}

TEST_CASE("on a slower machine a process waits for its own call, and the replay catches up") {
  const test::TempDir dir;
  {
    test::TraceScript script(dir / "trace");
    for (Bytes commit = 0; commit < 100; ++commit) {
      script.call("app", Op::write, "log", {0, kPageSize});
      script.call("app", Op::fdatasync, "log");
    }
    script.wait(1min - 20ms);
    script.call("app", Op::write, "log", {0, kPageSize});
  }
  const auto row =
      replayed(dir / "trace", {"--profile", "hdd-15k", "--set", "controller.mode=none", "--set",
                               "cache.journal=none", "-o", dir / "out"})["replays"][0];
  // Rewriting one sector takes a turn of the platter: 4 ms.
  CHECK(row["writes"] == 101);
  CHECK(row["most_behind_s"].get<double>() == Approx(99 * 0.004 - 0.02).margin(0.02));
  const test::LoadedTrace out(dir / "out");
  const auto last = std::find_if(out.events.rbegin(), out.events.rend(),
                                 [](const trace::Event& event) { return event.op == Op::write; });
  CHECK(last->time == Time(1min));
}

TEST_CASE("a pinned setting outlasts the recording's changes, and the others follow them") {
  const test::TempDir dir;
  {
    test::TraceScript script(dir / "trace", "policy=noop\ndevice=disk\n");
    script.add({.op = Op::set, .text = "policy=fifo\ncoalesce=off\n"});
  }
  replayed(dir / "trace", {"--set", "policy=elevator", "-o", dir / "out"});
  const test::LoadedTrace out(dir / "out");
  REQUIRE(out.count(Op::set) == 2);
  CHECK_THAT(std::string(out.events[0].text), Contains("policy=elevator\n"));
  CHECK(out.events[1].text == "coalesce=off\n");
}

TEST_CASE("a replay that makes no sense is refused, and writes nothing") {
  const test::TempDir dir;
  write_unsorted_checkpoints(dir / "trace");
  const auto refusal = [&](std::vector<std::string> options) {
    options.insert(options.begin(), {"replay", dir / "trace", "-o", dir / "out"});
    const test::Finished finished = test::run_orderfs(options);
    CHECK(finished.status == 2);
    return finished.err;
  };
  CHECK_THAT(refusal({}), Contains("device=real") && Contains("--profile"));
  CHECK_THAT(refusal({"--set", "policy=noop"}), Contains("device=real"));
  CHECK_THAT(refusal({"--profile", "nvme", "--set", "policy=noop,nope"}), Contains("nope"));
  CHECK_THAT(refusal({"--profile", "nvme", "--what-if", "faster"}), Contains("faster"));
  CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);
}

}  // namespace orderfs

// The settings that stand for Linux 2.6.9 and ext3, each against the behaviour without it.
#include <fcntl.h>

#include <catch2/catch.hpp>

#include "tests/scheduler/rig.h"

namespace orderfs::test {
namespace {

using namespace std::chrono_literals;

// In MB, of the writes of files, in the order of their issue.
std::vector<Bytes> offsets_written(const Rig& rig) {
  std::vector<Bytes> offsets;
  for (const auto& request : rig.issued_of(RequestKind::write)) {
    if (request.file != 0) offsets.push_back(request.range.offset / kMiB);
  }
  return offsets;
}

}  // namespace

TEST_CASE("ext3's commit writes in the order of first dirtying, while a sync still sorts") {
  const bool arrival = GENERATE(true, false);
  Rig rig({"profile=hdd-15k", "policy=noop", "cache.journal=ordered",
           arrival ? "cache.journal_order=arrival" : "cache.journal_order=offset"});
  for (const Bytes i : {5, 1, 3, 5}) rig.write(1, {i * kMiB, kBlock});
  rig.write(2, {9 * kMiB, kBlock});
  rig.write(1, {2 * kMiB, kBlock});
  rig.sleep(6s);
  CHECK(offsets_written(rig) ==
        (arrival ? std::vector<Bytes>{5, 1, 3, 9, 2} : std::vector<Bytes>{1, 2, 3, 5, 9}));

  rig.issued.clear();
  for (const Bytes i : {5, 1, 3}) rig.write(1, {i * kMiB, kBlock});
  rig.sync(1);
  CHECK(offsets_written(rig) == std::vector<Bytes>{1, 3, 5});
}

TEST_CASE(
    "where the datasync flag is ignored, a log's syncs commit once for each step of its mtime") {
  const auto commits = [](std::string_view datasync, std::string_view step, double shrunk = 1) {
    Rig rig({});
    rig.machine.apply(
        rig.now, scheduler::shrink(
                     settings_of({"profile=sata-ssd", "cache.journal=ordered", datasync, step}),
                     shrunk, shrunk));
    rig.machine.name_file(1, "log", kMiB);
    for (int i = 0; i < 30; ++i) {
      rig.write(1, {0, kBlock});
      rig.sync(1, true);
      rig.sleep(scheduler::scaled(99ms, 1 / shrunk));
    }
    return std::ranges::count_if(rig.issued_of(RequestKind::write), [](const DeviceRequest& write) {
      return write.file == 0 && write.range.length == kPageSize;  // a commit's record
    });
  };
  CHECK(commits("cache.datasync=on", "cache.mtime_step=1s") == 0);
  CHECK(commits("cache.datasync=off", "cache.mtime_step=1s") == 3);
  CHECK(commits("cache.datasync=off", "cache.mtime_step=1s", 10) == 3);
  CHECK(commits("cache.datasync=off", "cache.mtime_step=exact") == 30);
}

TEST_CASE("a sync that holds the lock keeps its file's writes waiting, and no other file's") {
  const bool locks = GENERATE(true, false);
  Rig rig({"profile=hdd-15k", locks ? "cache.sync_lock=on" : "cache.sync_lock=off"});
  rig.write(1, {0, kMiB});
  const auto sync = rig.call(1);
  rig.machine.sync(sync, false);
  CHECK(rig.write(2, {0, kBlock}) == 0s);
  const Duration waited = rig.write(1, {2 * kMiB, kBlock});
  CHECK(waited == (locks ? rig.wait(sync) : 0s));
  CHECK(rig.wait(sync) > 5ms);
  CHECK(rig.write(1, {3 * kMiB, kBlock}) == 0s);
}

TEST_CASE("pdflush writes 4 MB in a turn, and then takes the file for newly dirtied") {
  const bool old = GENERATE(true, false);
  Rig rig({"policy=noop", "cache.dirty_background=10MB",
           old ? "cache.flusher=pdflush" : "cache.chunk=4MB"});
  rig.write(1, {0, 8 * kMiB});
  rig.sleep(20s);
  rig.write(1, {8 * kMiB, 3 * kMiB});
  rig.sleep(1s);
  CHECK(rig.machine.gauges().dirty == 7 * kMiB);
  rig.run_to_rest();
  CHECK(rig.issued.back().issued == Time(old ? 50s : 30s));
}

TEST_CASE("the first CFQ serves each process in every round, lowest address first") {
  Rig rig({"profile=hdd-15k", "policy=cfq-2004", "queue.depth=1"});
  rig.machine.name_file(1, "table", kGiB);
  const auto write = [&](ProcessId process, Bytes i) {
    rig.machine.write(rig.call(1, process), {i * kMiB, kBlock}, {.direct = true});
  };
  write(1, 50);
  for (const Bytes i : {6, 5, 4, 3, 2, 1}) write(1, i);
  for (const Bytes i : {93, 92, 91}) write(2, i);
  rig.run_to_rest();
  CHECK(offsets_written(rig) == std::vector<Bytes>{50, 1, 2, 91, 92, 3, 4, 5, 93, 6});
}

TEST_CASE("a process at its own limit waits, and leaves the rest of the queue to others") {
  Rig rig({"profile=hdd-15k", "queue.size=8192", "queue.process_size=128", "queue.depth=1"});
  for (Bytes i = 0; i < 1000; ++i) rig.write(1, {i * kMiB, kBlock});
  const auto greedy = rig.call(1, 7);
  rig.machine.sync_file_range(greedy, Range::from(0), SYNC_FILE_RANGE_WRITE);
  CHECK(rig.machine.gauges().queued == 128);
  rig.write(2, {0, kBlock});
  CHECK(rig.hint(2, Range::from(0), SYNC_FILE_RANGE_WRITE) == 0s);
  rig.wait(greedy);
  CHECK(rig.last_stage() == Stage::none);
  CHECK(rig.replies.at(greedy.ticket).stage == Stage::queue);
  CHECK(rig.machine.gauges().queued == Approx(129).margin(1));
}

}  // namespace orderfs::test

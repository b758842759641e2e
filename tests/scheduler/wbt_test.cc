// Writeback throttling. The expected depths are those of Linux's block/blk-wbt.c.
#include <fcntl.h>

#include <catch2/catch.hpp>

#include "tests/scheduler/rig.h"

namespace orderfs::test {
namespace {

using namespace std::chrono_literals;

// A device that takes 32 commands and answers each in 10 ms, with scattered dirty blocks for it.
struct Backlog : Rig {
  explicit Backlog(std::string_view setting = "seed=1")
      : Rig({"policy=noop", "device=ssd", "device.read_latency=10ms", "device.write_latency=10ms",
             "device.read_iops=1000000", "device.write_iops=1000000", "queue.wbt=2ms", setting}) {
    machine.name_file(2, "index", kGiB);
    for (Bytes i = 0; i < 3000; ++i) write(1, {i * 2 * kBlock, kBlock});
  }
  Bytes writes() const { return machine.gauges().writeback / kBlock; }
  void start_sync() { machine.sync(call(1), true); }
};

}  // namespace

TEST_CASE("writeback throttling gives a sync 16 writes, a hint 8 and the flusher 4") {
  Backlog sync;
  sync.start_sync();
  CHECK(sync.writes() == 16);
  Backlog hint;
  hint.machine.sync_file_range(hint.call(1), Range::from(0), SYNC_FILE_RANGE_WRITE);
  CHECK(hint.writes() == 8);
  CHECK(Backlog("cache.dirty_background=0").writes() == 4);
}

TEST_CASE("direct writes, cfq and queue.wbt=off are not throttled") {
  Backlog direct;
  for (Bytes i = 0; i < 100; ++i) {
    direct.machine.write(direct.call(2), {i * kMiB, kBlock}, {.direct = true});
  }
  CHECK(direct.writes() == 100);
  Backlog other(GENERATE("policy=cfq", "queue.wbt=off"));
  other.start_sync();
  CHECK(other.writes() == 256);
}

TEST_CASE(
    "with no reads the depth rises to 3/4 of the device's, after a window that slows with it") {
  const int slowdown = GENERATE(1, 8);
  Backlog rig(slowdown == 1 ? "device.slowdown=1" : "device.slowdown=8");
  rig.start_sync();
  rig.sleep(95ms * slowdown);
  CHECK(rig.writes() <= 16);
  rig.sleep(5ms * slowdown);
  CHECK(rig.writes() == 24);
}

TEST_CASE("reads that miss the target bring the depth down to one, and reads that meet it do not") {
  const bool missed = GENERATE(true, false);
  Backlog rig(missed ? "queue.wbt=2ms" : "queue.wbt=75ms");
  rig.start_sync();
  for (Bytes i = 0; i < 50; ++i) rig.read(2, {i * kMiB, kBlock}, true);
  CHECK((missed ? rig.writes() == 1 : rig.writes() > 8));
  rig.sleep(1s);
  CHECK((rig.writes() > 8 || rig.machine.gauges().dirty == 0));
}

TEST_CASE("behind a write cache, a throttled writer sleeps until all its writes are done") {
  const bool cache = GENERATE(true, false);
  Rig rig({"policy=noop", "device=ssd", "device.write_iops=1000", "queue.wbt=2ms",
           cache ? "device.flush=1ms" : "device.flush=0"});
  for (Bytes i = 0; i < 100; ++i) rig.write(1, {i * kMiB, kPageSize});
  rig.machine.sync(rig.call(1), true);
  Bytes least = kMiB;
  for (int i = 0; i < 40; ++i) {
    rig.sleep(1ms);
    least = std::min(least, rig.machine.gauges().writeback / kPageSize);
  }
  CHECK(least == (cache ? 1 : 7));
}

}  // namespace orderfs::test

// The property tests show that every call returns once the load stops. Here it does not stop.
#include <catch2/catch.hpp>

#include "tests/scheduler/rig.h"

namespace orderfs::test {

using namespace std::chrono_literals;

TEST_CASE("under a load that keeps the queue full, a distant file is still served") {
  const std::string policy =
      GENERATE(as<std::string>(), "fifo", "noop", "elevator", "deadline", "cfq", "shuffle");
  const std::string profile = GENERATE(as<std::string>(), "hdd-15k", "hdd-7200", "raid5-bbu");
  CAPTURE(policy, profile);
  Rig rig({"profile=" + profile, "policy=" + policy, "cache.dirty_limit=2MB", "cache.expire=1s",
           "controller.entries=100", "device.slowdown=4", "queue.wbt=off"});
  constexpr Bytes kHot = 256 * kMiB;
  rig.machine.name_file(1, "hot", 100 * kGiB);
  for (const FileId file : {2, 3, 4}) rig.machine.name_file(file, "distant", kMiB);

  scheduler::Random random(1);
  std::vector<scheduler::Call> callers(48);
  const auto load_for = [&](Duration duration) {
    for (const Time end = rig.now + duration; rig.now < end; rig.sleep(10ms)) {
      for (ProcessId i = 0; i < callers.size(); ++i) {
        if (callers[i].ticket != 0 && !rig.done(callers[i])) continue;
        callers[i] = rig.call(1, 10 + i);
        const Range range{random.below(kHot / kBlock) * kBlock, kBlock};
        if (i % 3 == 0) {
          rig.machine.read(callers[i], range, true);
        } else {
          rig.machine.write(callers[i], range, {.direct = i % 3 == 1});
        }
      }
    }
  };

  load_for(2s);
  const auto read = rig.call(2);
  rig.machine.read(read, {0, kBlock}, true);
  const auto synced = rig.call(3);
  rig.machine.write(synced, {0, kBlock}, {.sync = true});
  const auto buffered = rig.call(4);
  rig.machine.write(buffered, {0, kBlock}, {});
  const auto served = [&] {
    return rig.done(read) && rig.done(synced) && rig.done(buffered) &&
           std::any_of(rig.landed.begin(), rig.landed.end(),
                       [](const auto& landed) { return landed.file == 4; });
  };
  while (!served() && rig.now < Time(120s)) load_for(1s);
  CHECK(served());
  CHECK(rig.machine.gauges().queued > 16);
}

}  // namespace orderfs::test

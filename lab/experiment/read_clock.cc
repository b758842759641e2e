#include "lab/experiment/read_clock.h"

#include <algorithm>

#include "base/text.h"
#include "clock/page.h"

namespace orderfs::lab {
namespace {

constexpr int kUsualCores = 8;  // assumed: a small server

}  // namespace

void read_clock(Keys& keys, RunSpec& spec) {
  spec.clock = ClockKind(keys.choice("clock", kClockWords));
  spec.cpu.cores = keys.integer("cpu.cores", kUsualCores, 1, CLOCK_MOST_CORES);
  spec.cpu.slowdown = spec.shrink.slowdown();
  if (lower(trim(keys.text("cpu.statement", "measured"))) == "measured") return;
  const Duration statement = keys.duration("cpu.statement", {});
  if (statement < std::chrono::microseconds(1) || statement > std::chrono::seconds(10)) {
    keys.reject("cpu.statement", "must be from 1us to 10s, or measured");
  }
  spec.cpu.statement = std::max(spec.shrink.latency(statement), Duration(1));
}

void check_clock(Keys& keys, RunSpec& spec) {
  if (spec.clock == ClockKind::wall) {
    if (keys.find("cpu.cores") == nullptr && keys.find("cpu.statement") == nullptr) return;
    spec.idle_settings.emplace_back(
        "cpu.cores and cpu.statement have no effect on the wall clock, where the server uses the "
        "host's own CPUs");
    return;
  }
  const auto real = [](const scheduler::Route& route) { return route.storage.device.real(); };
  if (!spec.modelled() || std::ranges::any_of(spec.machine.routes, real)) {
    keys.reject("clock",
                "cannot be virtual with a real device or the passthrough policy, because the "
                "host's disk takes no time on that clock; give [machine] a profile, or use "
                "clock = \"wall\"");
  }
  const auto method = spec.server.find("io_method");
  if (method != spec.server.end() && lower(method->second) == "io_uring") {
    keys.reject("server.io_method",
                "cannot be io_uring on the virtual clock, which cannot see its waits; use worker "
                "or sync, or clock = \"wall\"");
  }
}

}  // namespace orderfs::lab

#include "lab/run/recovery.h"

#include <algorithm>

#include "lab/host/virtual_clock.h"
#include "lab/spec/server_settings.h"

namespace orderfs::lab {

void await_worst_moment(const RunSpec& spec, RunMount& mount, Server& server, double loaded) {
  using namespace std::chrono_literals;
  Clock& clock = server.clock();
  const Duration timeout = checkpoint_timeout(spec.server);
  const auto await = [&](const std::function<bool()>& done) {
    const auto poll = [&] {
      mount.check();
      server.check();
      return done();
    };
    // An overloaded device stretches a cycle far past the timeout.
    for (int round = 0; !clock.wait_until(poll, 2 * timeout); ++round) {
      if (server.checkpoints().empty() || server.checkpoints().back().complete) return;
      if (round == 4) throw TimedOut("the checkpoint before the power cut", 10 * timeout);
    }
  };
  await([&] {
    return std::ranges::any_of(server.checkpoints(), [&](const ServerLog::Checkpoint& one) {
      return one.complete && one.begin_s >= loaded;
    });
  });
  mount.inject(control::Fault{.pattern = "global/pg_control", .delay = 10min, .times = 1});
  Duration asked = clock.now();
  await([&] {
    if (clock.now() - asked < std::min<Duration>(timeout / 500, 200ms)) return false;
    asked = clock.now();
    return mount.inject(std::nullopt) == 0;
  });
}

void time_recovery(RunSpec spec, const RunSetup& setup, const RunDirectory& directory,
                   stats::RunResult& result) {
  if (spec.machine.cache.size == 0)
    spec.machine.cache.size = kTiB;  // an unlimited one never misses
  spec.cpu.statement.reset();
  std::optional<VirtualClock> modelled;
  if (spec.clock == ClockKind::virtual_time) {
    modelled.emplace(ClockHost::Options{.cpu = spec.cpu, .seed = result.seed}, setup.clock_library);
  }
  Clock& clock = modelled ? *modelled : wall_clock();
  RunMount mount(spec, directory.data(), directory.mountpoint(), result.folder / "restart-", clock);
  const Duration started = clock.now();
  Server server(
      *setup.installation, spec.data,
      setup.server(spec, directory, directory.mountpoint(), result.folder / "restart.log", clock));
  result.figures["recovery_s"] = to_seconds(clock.now() - started);
  server.stop_immediately();
  if (modelled) modelled->host.finish();
  mount.unmount(spec.measure.step_limit);
}

}  // namespace orderfs::lab

#include "lab/run/window.h"

#include <algorithm>

#include "lab/host/run_clock.h"
#include "lab/run/cpu_meter.h"

namespace orderfs::lab {

Window await_window(const RunSpec& spec, Server& server, Load& load, Tasks& tasks, RunMount& mount,
                    Progress& progress) {
  const Measure& measure = spec.measure;
  const double started = unix_now();
  const auto deadline = steady_now() + measure.limit;
  const double cycle = to_seconds(measure.cycle);
  const double expected = to_seconds(measure.warmup + measure.duration) +
                          (measure.checkpoints == 0 ? 0 : (measure.checkpoints + 1) * cycle);
  CpuMeter cpu(spec.cpu.cores);
  const auto load_is_over = [&] { return spec.groups.empty() && tasks.commands_ended(); };
  const auto await = [&](const std::string& activity, const std::function<bool()>& done) {
    const auto poll = [&] {
      mount.check();
      server.log();
      load.check();
      cpu.poll();
      tasks.poll();
      progress.show(activity, measure.until_commands_end() ? 0 : (unix_now() - started) / expected);
      const bool over = load_is_over();
      if (done()) return true;
      if (over) throw Error("the workload's commands ended early, while the run was {}", activity);
      return false;
    };
    try {
      if (wait_until(poll, deadline - steady_now())) return;
    } catch (const Error&) {
      mount.check_after_failure();
      throw;
    }
    throw Error(
        "still {} after {}; see measure.limit, or use measure.duration for a load that causes no "
        "checkpoints",
        activity, human_duration(measure.limit));
  };
  const auto& checkpoints = server.log().checkpoints();

  mount.mark("warm-up begins");
  // With no warm-up, they start inside the window, so that it has all of their work.
  if (measure.warmup > Duration::zero()) tasks.start_commands();
  await("warming up", [&] { return unix_now() - started >= to_seconds(measure.warmup); });
  if (measure.until_commands_end() && tasks.commands_ended()) {
    throw Error("the workload's commands ended early, while the run was warming up");
  }
  mount.mark(kWarmedUpMark);
  const std::size_t first = server.log().checkpoints().size();

  Window window;
  if (measure.checkpoints == 0) {
    window.begin = unix_now();
    tasks.open_measurement(window.begin);
    tasks.start_commands();
    cpu = CpuMeter(spec.cpu.cores);
    if (measure.until_commands_end()) {
      await("measuring", [&] { return tasks.commands_ended(); });
      window.end = unix_now();
    } else {
      window.end = window.begin + to_seconds(measure.duration);
      await("measuring", [&] { return unix_now() >= window.end || load_is_over(); });
      window.end = std::min(window.end, unix_now());
    }
  } else {
    tasks.start_commands();
    await("waiting for a checkpoint", [&] { return checkpoints.size() > first; });
    tasks.open_measurement(checkpoints[first].begin_s);
    cpu = CpuMeter(spec.cpu.cores);
    for (int done = 1; done <= measure.checkpoints; ++done) {
      await(fmt::format("in cycle {} of {}", done, measure.checkpoints),
            [&] { return checkpoints.size() > first + done; });
    }
    window.begin = checkpoints[first].begin_s;
    window.end = checkpoints[first + measure.checkpoints].begin_s;
  }
  if (window.end <= window.begin) throw Error("the measured window is empty: the clock went back");
  mount.mark(kMeasuredMark);
  window.cpu_busy_share = cpu.busy_share();
  window.cpu_saturated_share = cpu.saturated_share();
  window.figures.merge(cpu.figures());
  for (const ServerLog::Checkpoint& checkpoint : checkpoints) {
    if (checkpoint.begin_s >= window.begin && checkpoint.begin_s <= window.end) {
      window.checkpoints.push_back(checkpoint);
    }
  }
  return window;
}

}  // namespace orderfs::lab

#include "fs/engine/panel.h"

#include <algorithm>
#include <map>
#include <random>

#include "base/error.h"

namespace orderfs::fs {

Panel::Panel(Core& core, Files& files, Calls& calls) : core_(core), files_(files), calls_(calls) {
  const Lock lock(core_.mutex);
  core_.perform({.op = trace::Op::set, .text = scheduler::setting_lines(core_.driver.settings())});
}

std::vector<Panel::Change> Panel::change_settings(
    std::span<const scheduler::Assignment> assignments,
    const std::function<void(const scheduler::Settings&)>& check,
    const std::optional<std::string>& mark) {
  const Core::Turn turn(core_);
  if (core_.crashed() || !modelling_) throw Error("the mount is going down");
  const scheduler::Settings next = scheduler::with(core_.driver.settings(), assignments);
  check(next);

  const std::vector<scheduler::Assignment> old = scheduler::list(core_.driver.settings());
  std::map<std::string, std::string> before;
  for (const auto& [key, value] : old) before[key] = value;
  std::vector<Change> changes;
  for (const auto& [key, value] : scheduler::list(next)) {
    if (before[key] != value) changes.push_back({key, before[key], value});
  }
  if (mark) core_.perform({.op = trace::Op::mark, .text = *mark});
  if (!changes.empty()) core_.apply(next, scheduler::setting_lines(next, old));
  return changes;
}

EngineStatus Panel::status() {
  EngineStatus status{
      .calls = calls_.counts(), .lateness = core_.answers.lateness(), .faults = calls_.faults()};
  const Core::Turn turn(core_);
  status.uptime = core_.driver.now().time_since_epoch();
  status.settings = core_.driver.settings();
  status.gauges = core_.driver.machine().gauges();
  status.held = core_.store.held_bytes();
  status.waiting_calls = core_.waiting.size();
  status.device = core_.device_work();
  if (core_.store.failed_bytes() > 0) status.failed = unlanded(true);
  return status;
}

void Panel::sample() {
  const Core::Turn turn(core_);
  if (!core_.crashed()) core_.driver.sample();
}

std::vector<Unlanded> Panel::unlanded(bool failed_only) {
  std::vector<Unlanded> result;
  for (const auto& [id, held] : core_.store.files()) {
    if (held.removed || (failed_only && held.failed.empty())) continue;
    const Bytes bytes = held.pages.distinct_bytes();
    if (bytes > 0)
      result.push_back({files_.path_of(id), bytes, held.failed.empty() ? 0 : held.error});
  }
  std::sort(result.begin(), result.end(), [](const Unlanded& a, const Unlanded& b) {
    return std::tie(b.bytes, a.path) < std::tie(a.bytes, b.path);
  });
  return result;
}

std::vector<Unlanded> Panel::drain() {
  {
    const Core::Turn turn(core_);
    if (!core_.store.files().empty()) core_.land_early(0);
  }
  core_.lander.await();
  const Lock lock(core_.mutex);
  return unlanded(true);
}

bool Panel::at_rest() {
  const Gauges gauges = core_.driver.machine().gauges();
  return !core_.waiting.any_parked() && !core_.driver.has_open_requests() && gauges.queued == 0 &&
         gauges.writeback == 0 && gauges.controller == 0;
}

void Panel::stop_modelling() {
  calls_.edit_faults(true, std::nullopt);
  for (bool done = false; !done; core_.lander.await()) {
    const Core::Turn turn(core_);
    if (core_.crashed() || !modelling_) return;
    if (!core_.store.files().empty()) core_.land_early(0);
    // The model runs ahead of the clock, so that the trace shows the device's last work.
    while (!at_rest() && core_.driver.step()) {
    }
    // Only the real device can leave work here, and the lander is about to finish that.
    done = at_rest() || core_.lander.idle();
    if (!done) continue;
    core_.driver.sample();
    modelling_ = false;
    scheduler::Settings settings = core_.driver.settings();
    settings.policy = scheduler::PolicyKind::passthrough;
    core_.apply(settings, "");
  }
}

void Panel::refuse_pointless_cut() {
  if (core_.crashed()) throw Error("the power is off already");
  if (core_.driver.settings().passthrough()) {
    throw Error(
        "policy passthrough holds nothing, so a power cut would lose nothing; "
        "first set a policy such as elevator");
  }
}

void Panel::check_can_cut_power() {
  const Lock lock(core_.mutex);
  refuse_pointless_cut();
}

std::vector<Unlanded> Panel::cut_power(const control::PowerCut& cut) {
  {
    const Core::Turn turn(core_);
    refuse_pointless_cut();
    core_.driver.sample();
    core_.perform({.op = trace::Op::crash});
    core_.lose_power();

    std::mt19937_64 random(cut.seed);
    const auto draw = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    for (const scheduler::SegmentId segment : core_.driver.machine().in_flight()) {
      const FileId file = core_.store.file_of(segment);
      if (file == 0 || draw() >= cut.survival) continue;
      if (cut.tear) core_.store.tear(segment, draw());
      core_.store.send(file, {&segment, 1}, 0);
    }
  }
  core_.lander.await();
  const Lock lock(core_.mutex);
  return unlanded(false);
}

}  // namespace orderfs::fs

#include "scheduler/block/wbt.h"

#include <cassert>
#include <cmath>

namespace orderfs::scheduler {
namespace {

// With fewer writes in a window, a slow read is not their fault.
constexpr std::uint32_t kFewestWrites = 3;
// After so many windows without writes, the depth moves back toward the usual one.
constexpr int kQuietWindows = 5;

}  // namespace

void Wbt::configure(const Config& config) {
  if (std::exchange(config_, config) == config) return;
  set_step(0);
  window_end_ = kNever;
  watched_read_ = 0;
  wake_up_ = true;
}

bool Wbt::admits(Time now, Urgency urgency) {
  if (!on()) return true;
  catch_up(now);
  if (urgency == Urgency::normal && now < reads_near_until_) urgency = Urgency::background;
  return counted_ < limit(now < hurried_until_ ? Urgency::sync : urgency);
}

void Wbt::count(Time now, Request& write) {
  catch_up(now);
  write.counted = true;
  ++counted_;
  if (window_end_ == kNever) start_window(now);
}

void Wbt::release(Time now, Request& write) {
  if (!std::exchange(write.counted, false)) return;
  catch_up(now);
  assert(counted_ > 0);
  --counted_;
  // A write cache answers quickly whatever it has left to do, so it must first answer them all.
  const std::uint32_t low =
      config_.write_cache && now >= hurried_until_ ? 0 : limit(Urgency::normal);
  if (counted_ == 0 || (counted_ < low && low - counted_ >= limit(Urgency::background) / 2))
    wake_up_ = true;
}

void Wbt::issued(Time now, const Request& request) {
  if (!on() || request.kind != RequestKind::read) return;
  catch_up(now);
  reads_near_until_ = now + config_.window;
  if (watched_read_ != 0) return;
  watched_read_ = request.id;
  watched_since_ = now;
}

void Wbt::completed(Time now, Request& request) {
  release(now, request);
  if (!on()) return;
  catch_up(now);
  if (request.kind == RequestKind::write) ++samples_.writes;
  if (request.kind != RequestKind::read) return;
  ++samples_.reads;
  samples_.quickest_read = std::min(samples_.quickest_read, now - request.issued);
  reads_near_until_ = now + config_.window;
  if (request.id == watched_read_) watched_read_ = 0;
}

bool Wbt::take_wake_up(Time now) {
  catch_up(now);
  return std::exchange(wake_up_, false);
}

std::uint32_t Wbt::limit(Urgency urgency) const {
  if (urgency == Urgency::background) return (depth_ + 3) / 4;
  return urgency == Urgency::sync || depth_ <= 2 ? depth_ : (depth_ + 1) / 2;
}

void Wbt::catch_up(Time now) {
  while (window_end_ <= now) {
    judge_window();
    const Time end = std::exchange(window_end_, kNever);
    if (counted_ > 0 || step_ != 0) start_window(end);
  }
}

void Wbt::judge_window() {
  const Duration waited = watched_read_ == 0 ? Duration::zero() : window_end_ - watched_since_;
  const bool stuck = waited > window_ || (waited > config_.target && samples_.reads == 0);
  const bool mixed = samples_.reads > 0 && samples_.writes >= kFewestWrites;
  if (stuck || (mixed && samples_.quickest_read > config_.target)) {
    lower(true);
  } else if (samples_.writes > 0 || counted_ > 0) {
    raise();
  } else if (step_ != 0 && ++quiet_windows_ >= kQuietWindows) {
    step_ > 0 ? raise() : lower(false);
  }
}

void Wbt::start_window(Time start) {
  window_ = step_ > 0 ? scaled(config_.window, 1 / std::sqrt(step_ + 1)) : config_.window;
  window_end_ = start + window_;
  samples_ = {};
}

void Wbt::raise() {
  if (at_most_) return;
  set_step(step_ - 1);
  wake_up_ = true;
}

void Wbt::lower(bool at_once) {
  if (step_ < 0) {
    set_step(at_once ? 0 : step_ + 1);
  } else if (depth_ > 1) {
    set_step(step_ + 1);
  }
}

void Wbt::set_step(int step) {
  step_ = step;
  quiet_windows_ = 0;
  // Even a device that takes one command at a time has the next one ready.
  const std::uint32_t usual = std::min(config_.usual_depth, std::max(2U, config_.device_depth));
  const std::uint32_t most = std::max(2U, 3 * config_.device_depth / 4);
  depth_ = 1 + (step >= 0 ? (usual - 1) >> step : (usual - 1) << -step);
  at_most_ = step < 0 && (depth_ > most || usual == 1);
  if (at_most_) depth_ = std::min(depth_, most);
}

}  // namespace orderfs::scheduler

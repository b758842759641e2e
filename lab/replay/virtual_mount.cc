#include "lab/replay/virtual_mount.h"

#include <fcntl.h>

#include <algorithm>
#include <cassert>

namespace orderfs::lab {
namespace {

constexpr Duration kSamplePeriod = std::chrono::milliseconds(50);  // as the daemon's
// More than any mount has had parked. It bounds a stream of processes that each make one call.
constexpr std::size_t kMostPendingCalls = 8192;

}  // namespace

VirtualMount::VirtualMount(const scheduler::Settings& settings, trace::Writer* writer)
    : writer_(writer), machine_(settings, *this) {}

Time VirtualMount::wait_for_turn(const trace::Event& event) {
  advance(std::max(now_, event.time));
  while (must_wait(event)) {
    const std::optional<Time> next = machine_.next_event();
    if (!next) break;
    advance(std::max(now_, *next));
  }
  return now_;
}

bool VirtualMount::must_wait(const trace::Event& event) const {
  if (pending_.size() >= kMostPendingCalls) return true;
  return std::any_of(pending_.begin(), pending_.end(), [&event](const Pending& call) {
    return call.process == event.process && call.recorded_end <= event.time;
  });
}

void VirtualMount::advance(Time until) {
  while (writer_ != nullptr && next_sample_ <= until) {
    sample(next_sample_);
    const Time next_change = std::min(until, machine_.next_event().value_or(until));
    const auto idle_periods = (next_change - next_sample_) / kSamplePeriod;
    next_sample_ += kSamplePeriod * std::max<std::int64_t>(idle_periods, 1);
  }
  machine_.advance(until);
  now_ = until;
}

void VirtualMount::sample(Time time) {
  machine_.advance(time);
  if (std::exchange(sampled_, machine_.gauges()) == machine_.gauges()) return;
  writer_->append({.time = time, .op = trace::Op::sample, .gauges = &sampled_});
}

void VirtualMount::perform(const trace::Event& event) {
  using trace::Op;
  const bool refused = event.outcome.error != 0 && event.outcome.stage == Stage::none;
  if (refused) return record(event);
  switch (event.op) {
    case Op::read:
    case Op::write:
    case Op::fsync:
    case Op::fdatasync:
    case Op::syncfs:
    case Op::hint:
      return start_call(event);
    default:
      record(event);
  }
  if (event.op == Op::process) {
    tally_.name_process(event);
  } else if (event.op == Op::file) {
    machine_.name_file(event.file, event.text, event.length);
  } else if (event.op == Op::truncate) {
    machine_.discard(now_, event.file, Range::from(event.offset));
  } else if (event.op == Op::fallocate &&
             (event.detail & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)) != 0) {
    machine_.discard(now_, event.file, {event.offset, event.length});
  } else if (event.op == Op::remove) {
    machine_.remove_file(now_, event.file);
  } else if (event.op == Op::land) {
    machine_.land(now_, event.file);
  }
}

void VirtualMount::start_call(const trace::Event& event) {
  const scheduler::Call call{now_, ++last_ticket_, event.process, event.file};
  const auto has = [&event](trace::Flag flag) { return (event.flags & flag) != 0; };
  trace::Writer::Handle handle = 0;
  if (writer_ != nullptr) {
    trace::Event started = event;
    started.time = now_;
    started.flags &= ~trace::kUnfinished;
    started.outcome = {};
    handle = writer_->begin(started);
  }
  pending_.push_back({call.ticket, handle, event.op, event.process, now_,
                      has(trace::kUnfinished) ? Time::max() : event.time + event.outcome.duration});

  const Range range{event.offset, event.length};
  if (event.op == trace::Op::write) {
    machine_.write(call, range, {.direct = has(trace::kDirect), .sync = has(trace::kSynchronous)});
  } else if (event.op == trace::Op::read) {
    machine_.read(call, range, has(trace::kDirect));
  } else if (event.op == trace::Op::syncfs) {
    machine_.sync_all(call);
  } else if (event.op != trace::Op::hint) {
    machine_.sync(call, event.op == trace::Op::fdatasync);
  } else if (has(trace::kFadvise)) {
    machine_.fadvise(call, Range::of_hint(event.offset, event.length), event.detail);
  } else {
    machine_.sync_file_range(call, Range::of_hint(event.offset, event.length), event.detail);
  }
}

void VirtualMount::apply(const scheduler::Settings& settings, std::string_view changes) {
  record({.op = trace::Op::set, .text = changes});
  machine_.apply(now_, settings);
}

void VirtualMount::record(trace::Event event) {
  if (writer_ == nullptr) return;
  event.time = now_;
  event.flags &= ~trace::kUnfinished;
  event.outcome = {.error = event.outcome.error};
  writer_->append(event);
}

void VirtualMount::unmount() {
  if (machine_.gauges().dirty > 0) perform({.op = trace::Op::land});
  while (const std::optional<Time> next = machine_.next_event()) advance(std::max(now_, *next));
  if (writer_ != nullptr) sample(now_);
}

void VirtualMount::on_issue(const DeviceRequest& request) {
  const trace::Event event = trace::request_event(request);
  tally_.add_request(event);
  if (writer_ != nullptr) open_requests_.emplace(request.id, writer_->begin(event));
}

void VirtualMount::on_complete(const DeviceRequest& request, Time when, Duration service) {
  tally_.add_service(service, request.origin);
  if (writer_ == nullptr) return;
  writer_->finish(open_requests_.extract(request.id).mapped(),
                  {.duration = when - request.issued, .service = service});
}

void VirtualMount::on_done(scheduler::Ticket ticket, Time when, Stage waited_for) {
  const auto call =
      std::partition_point(pending_.begin(), pending_.end(),
                           [ticket](const Pending& pending) { return pending.ticket < ticket; });
  assert(call != pending_.end() && call->ticket == ticket);
  const Duration duration = when - call->started;
  tally_.add_call(call->op, call->process, duration);
  if (writer_ != nullptr)
    writer_->finish(call->handle, {.duration = duration, .stage = waited_for});
  pending_.erase(call);
}

}  // namespace orderfs::lab

#include "scheduler/driver/driver.h"

#include <fcntl.h>

#include <algorithm>
#include <cassert>
#include <utility>

namespace orderfs::scheduler {
namespace {

constexpr Duration kSamplePeriod = std::chrono::milliseconds(50);

}  // namespace

std::string setting_lines(const Settings& settings, const std::vector<Assignment>& before) {
  std::string lines;
  for (const Assignment& setting : list(settings)) {
    if (std::find(before.begin(), before.end(), setting) != before.end()) continue;
    lines += setting.key + "=" + setting.value + "\n";
  }
  return lines;
}

Driver::Driver(const Settings& settings, Listener& listener, trace::Writer* trace)
    : listener_(listener), trace_(trace), machine_(settings, *this) {}

void Driver::advance(Time until) {
  until = std::max(until, now_);
  while (trace_ != nullptr && next_sample_ <= until) {
    sample_at(next_sample_);
    const Time next_change = std::min(until, machine_.next_event().value_or(until));
    const auto idle_periods = (next_change - next_sample_) / kSamplePeriod;
    next_sample_ += kSamplePeriod * std::max<std::int64_t>(idle_periods, 1);
  }
  machine_.advance(until);
  now_ = until;
}

bool Driver::step() {
  const std::optional<Time> next = machine_.next_event();
  if (next) advance(*next);
  return next.has_value();
}

void Driver::sample_at(Time time) {
  if (trace_ == nullptr) return;
  machine_.advance(time);
  const Gauges before = std::exchange(sampled_, machine_.gauges());
  if (sampled_ != before)
    trace_->append({.time = time, .op = trace::Op::sample, .gauges = &sampled_});
}

trace::Writer::Handle Driver::begin(trace::Event call) {
  call.time = now_;
  return trace_ != nullptr ? trace_->begin(call) : 0;
}

void Driver::finish(trace::Writer::Handle call, const trace::Outcome& outcome) {
  if (trace_ != nullptr) trace_->finish(call, outcome);
}

void Driver::submit(const trace::Event& call, Ticket ticket) {
  using trace::Op;
  assert(can_wait(call.op));
  const Call who{now_, ticket, call.process, call.file};
  const auto has = [&call](trace::Flag flag) { return (call.flags & flag) != 0; };
  const Range range{call.offset, call.length};
  if (call.op == Op::write) {
    machine_.write(who, range, {.direct = has(trace::kDirect), .sync = has(trace::kSynchronous)});
  } else if (call.op == Op::read) {
    machine_.read(who, range, has(trace::kDirect));
  } else if (call.op == Op::syncfs) {
    machine_.sync_all(who);
  } else if (call.op != Op::hint) {
    machine_.sync(who, call.op == Op::fdatasync);
  } else if (has(trace::kFadvise)) {
    machine_.fadvise(who, Range::of_hint(call.offset, call.length), call.detail);
  } else {
    machine_.sync_file_range(who, Range::of_hint(call.offset, call.length), call.detail);
  }
}

void Driver::perform(trace::Event event) {
  using trace::Op;
  event.time = now_;
  if (trace_ != nullptr) trace_->append(event);
  if (event.outcome.error != 0) return;
  if (event.op == Op::file) {
    machine_.name_file(event.file, event.text, event.length);
  } else if (event.op == Op::truncate) {
    machine_.discard(now_, event.file, Range::from(event.offset));
  } else if (event.op == Op::fallocate &&
             (event.detail & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)) != 0) {
    machine_.discard(now_, event.file, {event.offset, event.length});
  } else if (event.op == Op::rename && (event.flags & trace::kReplaces) != 0) {
    // As ext4 does. Nothing waits for these bytes, so a power cut can still leave the file without.
    machine_.sync_file_range({now_, 0, event.process, event.file}, Range::of_hint(0, 0),
                             SYNC_FILE_RANGE_WRITE);
  } else if (event.op == Op::remove) {
    machine_.remove_file(now_, event.file);
  } else if (event.op == Op::land) {
    machine_.land(now_, event.file);
  }
}

void Driver::apply(const Settings& settings, std::string_view changes) {
  if (!changes.empty()) perform({.op = trace::Op::set, .text = changes});
  machine_.apply(now_, settings);
}

void Driver::on_writeback(SegmentId segment, FileId file, Range range) {
  listener_.on_writeback(segment, file, range);
}

void Driver::on_durable(FileId file, std::span<const SegmentId> segments,
                        std::uint64_t real_request) {
  listener_.on_durable(file, segments, real_request);
}

void Driver::on_issue(const DeviceRequest& request) {
  if (trace_ != nullptr) {
    open_requests_.emplace(request.id, trace_->begin(trace::request_event(request)));
  }
  listener_.on_issue(request);
}

void Driver::on_complete(const DeviceRequest& request, Time when, Duration service) {
  if (trace_ != nullptr) {
    trace_->finish(open_requests_.extract(request.id).mapped(),
                   {.duration = when - request.issued, .service = service});
  }
  listener_.on_complete(request, when, service);
}

void Driver::on_done(Ticket ticket, Time when, Stage waited_for) {
  if (ticket != 0) listener_.on_done(ticket, when, waited_for);
}

}  // namespace orderfs::scheduler

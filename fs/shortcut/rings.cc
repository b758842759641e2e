#include "fs/shortcut/rings.h"

#include <algorithm>

namespace orderfs::fs {
namespace {

// A call keeps its end, whenever the trace has it start.
trace::Outcome outcome_from(Time recorded, const RingCall& call) {
  return {.duration = std::max(call.start + call.duration - recorded, Duration::zero()),
          .error = call.error};
}

}  // namespace

std::shared_ptr<Ring> Rings::of(pid_t thread) const {
  const auto found = std::ranges::find(rings_, thread, &Ring::thread);
  return found == rings_.end() ? nullptr : *found;
}

void Rings::remove(const Ring& ring) {
  const auto found = std::ranges::find(rings_, &ring, &std::shared_ptr<Ring>::get);
  if (found == rings_.end()) return;
  record_unfinished(**found, [](const Lease&, const RingCall&) { return true; });
  rings_.erase(found);
}

// Leaving out what began after `now` keeps the order of cause and effect: all that ended before
// such a call began is in the rings by the time that we look.
bool Rings::find_head(Head& head, Time now) {
  RingReader& reader = head.ring->reader;
  for (; reader.next(head.call); reader.reject()) {
    const Time end = head.call.start + head.call.duration;
    if (end <= now || end <= core_.surroundings.clock.now()) return head.call.start <= now;
  }
  const auto open = reader.open_call();
  if (!open || !open->is(ORDERFS_PHASE_RUNNING) ||
      ORDERFS_STATE_EVENTS(open->state) != reader.taken()) {
    return false;
  }
  head.call = *open;
  head.open = true;
  return open->start <= now;
}

void Rings::leave(Ring& ring) {
  ring.reader.make_room();
  if (const std::uint64_t lost = ring.reader.take_lost()) {
    trace_.count_lost(lost, "a process overwrote its events in the shim's memory");
  }
}

void Rings::drain(Time now) {
  core_.mutex.assume_held();
  if (resting_) return;
  for (const std::shared_ptr<Ring>& ring : rings_) {
    if (!ring->reader.look()) continue;
    if (Head head{.ring = ring.get()}; find_head(head, now)) {
      heads_.push_back(head);
    } else {
      leave(*ring);
    }
  }
  const auto later = [](const Head& a, const Head& b) { return a.call.start > b.call.start; };
  std::ranges::make_heap(heads_, later);
  while (!heads_.empty()) {
    std::ranges::pop_heap(heads_, later);
    Head& head = heads_.back();
    bool more = true;
    do {
      record(head);
      more = !head.open && find_head(head, now);
    } while (more && !later(head, heads_.front()));
    if (more) {
      std::ranges::push_heap(heads_, later);
    } else {
      leave(*head.ring);
      heads_.pop_back();
    }
  }
}

void Rings::record(const Head& head) {
  Ring& ring = *head.ring;
  const RingCall& call = head.call;
  if (ring.begun && ring.begun->start == call.start) {
    if (head.open) return;
    trace_.finish(ring.begun->record, outcome_from(ring.begun->recorded, call));
    ring.begun.reset();
    return ring.reader.take();
  }
  if (!head.open && call.withdrawn()) return ring.reader.take();
  const Lease* lease = leases_.allowing(ring.process, call);
  if (lease == nullptr) {
    if (!head.open) ring.reader.reject();
    return;
  }
  lease->leased->clearing.note_short_cut();
  const Time recorded = std::max(call.start, core_.driver.now());
  OpenFile& file = *lease->handle->file;
  const trace::Event event{.time = recorded,
                           .op = call.op,
                           .flags = call.flags,
                           .process = ring.id,
                           .file = file.id,
                           .offset = call.range.offset,
                           .length = call.range.length,
                           .outcome = head.open ? trace::Outcome() : outcome_from(recorded, call)};
  calls_.note_short_cut(file, event);
  if (head.open) {
    ring.begun = {call.start, recorded, trace_.begin(event)};
  } else {
    trace_.append(event);
    ring.reader.take();
  }
}

void Rings::catch_up(Ring& ring, std::uint32_t events) {
  ring.reader.skip_to(events);
  leave(ring);
}

void Rings::rest() {
  resting_ = std::ranges::none_of(rings_, [](const auto& ring) { return ring->reader.look(); });
}

std::vector<Straggler> Rings::stragglers(const Choice& chosen) const {
  std::vector<Straggler> found;
  for (const std::shared_ptr<Ring>& ring : rings_) {
    const auto open = ring->reader.open_call();
    if (!open || !open->relies_on_lease() || open->id() == ring->harmless) continue;
    const Lease* lease = leases_.allowing(ring->process, *open);
    if (lease != nullptr && chosen(*lease, *open)) found.push_back({ring, *open});
  }
  return found;
}

// A call that is still trying has had no effect, and no longer can.
void Rings::record_unfinished(Ring& ring, const Choice& chosen) {
  core_.mutex.assume_held();
  const auto open = ring.reader.open_call();
  if (!open || open->is(ORDERFS_PHASE_TRYING) || core_.crashed()) return;
  const Lease* lease = leases_.allowing(ring.process, *open);
  if (lease != nullptr && chosen(*lease, *open)) record({*open, &ring, true});
}

// A call may end between a drain and the look at those that are open.
void Rings::record_all(const Choice& chosen) {
  for (const std::shared_ptr<Ring>& ring : rings_) record_unfinished(*ring, chosen);
  if (!core_.crashed()) drain(core_.surroundings.clock.now());
}

}  // namespace orderfs::fs

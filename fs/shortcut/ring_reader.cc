#include "fs/shortcut/ring_reader.h"

#include <atomic>
#include <cerrno>
#include <utility>

#include "trace/limits.h"

namespace orderfs::fs {
namespace {

template <typename Word>
Word read_once(Word& shared) {
  return std::atomic_ref(shared).load(std::memory_order_acquire);
}

// Returns false if no call has this kind.
bool decode_kind(unsigned kind, RingCall& call) {
  using trace::Op;
  static constexpr Op kOps[] = {Op::read, Op::write, Op::fsync, Op::fdatasync};
  call.op = kOps[kind & ORDERFS_EVENT_KIND_MASK];
  call.flags = 0;
  unsigned known = ORDERFS_EVENT_KIND_MASK;
  const auto decode_flag = [&](unsigned bit, trace::Flag flag) {
    known |= bit;
    if ((kind & bit) != 0) call.flags |= flag;
  };
  if (trace::is_sync(call.op)) {
    decode_flag(ORDERFS_EVENT_ASKED, trace::kShim);
  } else {
    decode_flag(ORDERFS_EVENT_DIRECT, trace::kDirect);
  }
  if (call.op == Op::write) decode_flag(ORDERFS_EVENT_SYNCHRONOUS, trace::kSynchronous);
  return (kind & ~known) == 0;
}

}  // namespace

// The client keeps its own copy of the state, so its next call mends a garbled one.
bool RingReader::look() {
  const std::uint64_t state = std::atomic_ref(ring_.state);
  const bool garbled = ORDERFS_STATE_EVENTS(state) - taken_ > ORDERFS_RING_EVENTS;
  if (garbled && !garbled_) ++lost_;
  garbled_ = garbled;
  seen_ = garbled ? taken_ : ORDERFS_STATE_EVENTS(state);
  return seen_ != taken_ || lost_ != 0 || ORDERFS_STATE_PHASE(state) != ORDERFS_PHASE_IDLE;
}

bool RingReader::decode(std::uint32_t number, RingCall& call) const {
  orderfs_event& shared = ring_.events[number % ORDERFS_RING_EVENTS];
  const auto longest = static_cast<std::uint64_t>(trace::kMaxTime.count());
  const std::uint64_t start = read_once(shared.start) - zero_.count();
  const std::uint64_t duration = read_once(shared.duration);
  const unsigned error = read_once(shared.error);
  const Range range{read_once(shared.offset), read_once(shared.length)};
  if (read_once(shared.number) != number || start > longest || duration > longest ||
      !decode_kind(read_once(shared.kind), call)) {
    return false;
  }
  call.start = Time(Duration(start));
  call.duration = Duration(duration);
  call.range = range;
  call.slot = read_once(shared.slot);
  call.error = static_cast<std::uint8_t>(error);
  if (trace::is_sync(call.op)) return range == Range() && error == call.error;
  return range.length > 0 && range.length <= ORDERFS_LONGEST_TRANSFER &&
         range.offset <= kEndOfFile - range.length && (error == 0 || error == ECANCELED);
}

bool RingReader::next(RingCall& call) {
  for (; taken_ != seen_; reject()) {
    if (decode(taken_, call)) return true;
  }
  return false;
}

void RingReader::reject() {
  ++taken_;
  ++lost_;
}

void RingReader::make_room() {
  std::atomic_ref(ring_.taken).store(taken_, std::memory_order_release);
}

// A garbled state can also have led us past the client, and then nothing more is lost.
void RingReader::skip_to(std::uint32_t events) {
  const auto ahead = static_cast<std::int32_t>(events - taken_);
  if (ahead > 0) lost_ += ahead;
  taken_ = seen_ = events;
  make_room();
}

std::uint64_t RingReader::take_lost() { return std::exchange(lost_, 0); }

std::optional<RingReader::OpenCall> RingReader::open_call() const {
  // A copy that is part of one call and part of the next belongs to a call that has ended.
  const std::uint64_t before = std::atomic_ref(ring_.state);
  OpenCall call;
  if (ORDERFS_STATE_PHASE(before) == ORDERFS_PHASE_IDLE ||
      !decode(ORDERFS_STATE_EVENTS(before), call)) {
    return std::nullopt;
  }
  call.state = std::atomic_ref(ring_.state);
  const bool same = call.id() == ORDERFS_STATE_CALL(before) && !call.is(ORDERFS_PHASE_IDLE);
  return same ? std::optional(call) : std::nullopt;
}

void RingReader::spoil() const { std::atomic_ref(ring_.parts[0].length) |= ORDERFS_PART_SPOILT; }

void RingReader::overtake(const OpenCall& call) const {
  std::atomic_ref(ring_.overtaken) = call.id();
}

}  // namespace orderfs::fs

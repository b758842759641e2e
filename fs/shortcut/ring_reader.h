// The daemon's end of one ring (control/short_cut.h). The client may write anything there at any
// moment, so each value is read once, and checked on the copy. Not thread-safe, but where it says
// so.
#pragma once

#include <optional>

#include "control/short_cut.h"
#include "trace/event.h"

namespace orderfs::fs {

// A call that is within the limits of the trace, as far as the ring alone can show.
struct RingCall {
  Time start;
  Duration duration{};
  Range range;
  std::uint32_t slot = 0;
  trace::Op op = trace::Op::read;
  std::uint8_t flags = 0;
  std::uint8_t error = 0;

  bool withdrawn() const { return error != 0 && !trace::is_sync(op); }
};

class RingReader {
 public:
  struct OpenCall : RingCall {
    std::uint64_t state = 0;

    std::uint64_t id() const { return ORDERFS_STATE_CALL(state); }
    bool is(orderfs_phase phase) const { return ORDERFS_STATE_PHASE(state) == phase; }
    // Whether it may yet touch the backing file on the strength of its lease.
    bool relies_on_lease() const {
      return is(ORDERFS_PHASE_TRYING) || (is(ORDERFS_PHASE_RUNNING) && !trace::is_sync(op));
    }
  };

  // `zero` is the CLOCK_MONOTONIC at which the mount's time begins.
  RingReader(orderfs_ring& ring, Duration zero) : ring_(ring), zero_(zero) {}

  // Notes how far the client has come, and returns false if there is nothing to see.
  // next() goes no further, so a client cannot keep the daemon reading.
  bool look();
  // Copies the oldest finished call that has not been taken. It skips those that make no sense.
  bool next(RingCall& call);
  void take() { ++taken_; }
  // Skips the call that next() gave.
  void reject();
  // Tells the client of the room that has been made.
  void make_room();
  // Goes on from the client's own count of its events, whatever has been done to the ring.
  void skip_to(std::uint32_t events);
  // How many events have been skipped since the last time.
  std::uint64_t take_lost();
  std::uint32_t taken() const { return taken_; }

  // The rest is thread-safe.

  // The call that the client is in, if it makes sense.
  std::optional<OpenCall> open_call() const;
  // Makes the transfer fail, unless its system call has begun.
  void spoil() const;
  // Has the client repeat the call by FUSE.
  void overtake(const OpenCall& call) const;

 private:
  bool decode(std::uint32_t number, RingCall& call) const;

  orderfs_ring& ring_;
  const Duration zero_;
  std::uint32_t taken_ = 0;
  std::uint32_t seen_ = 0;
  bool garbled_ = false;  // the state made no sense at the last look
  std::uint64_t lost_ = 0;
};

}  // namespace orderfs::fs

// The rings of all client threads. It merges their calls into the trace and the model, in order of
// their start. Everything here needs the engine's lock.
//
// A call that is still running is recorded at once, and gets its outcome later. One that shows
// itself only after something later has been recorded takes that time for its start.
#pragma once

#include <functional>

#include "fs/engine/calls.h"
#include "fs/shortcut/leases.h"
#include "fs/shortcut/ring.h"

namespace orderfs::fs {

class Rings final : public Inflow {
 public:
  using Choice = std::function<bool(const Lease&, const RingCall&)>;

  Rings(Core& core, Calls& calls, trace::Writer& trace, const Leases& leases)
      : core_(core), calls_(calls), trace_(trace), leases_(leases) {}

  const std::vector<std::shared_ptr<Ring>>& all() const { return rings_; }
  std::shared_ptr<Ring> of(pid_t thread) const;
  void add(std::shared_ptr<Ring> ring) { rings_.push_back(std::move(ring)); }
  // Its thread has ended, or has a new ring. A drain has to come first.
  void remove(const Ring& ring);

  void drain(Time now) override;
  // The client says how many events it has left. A drain has to come first.
  void catch_up(Ring& ring, std::uint32_t events);
  // Every limit is 0 and a drain has followed, so drains may be skipped until wake().
  void rest();
  void wake() { resting_ = false; }

  // The limits have to be lowered first.
  std::vector<Straggler> stragglers(const Choice& chosen) const;
  // Records all of the chosen calls that may have had an effect, whether or not they ever end.
  void record_all(const Choice& chosen);

 private:
  struct Head {
    RingCall call;
    Ring* ring = nullptr;
    bool open = false;
  };

  bool find_head(Head& head, Time now);
  void leave(Ring& ring);
  void record(const Head& head) REQUIRES(core_.mutex);
  void record_unfinished(Ring& ring, const Choice& chosen);

  Core& core_;
  Calls& calls_;
  trace::Writer& trace_;
  const Leases& leases_;
  std::vector<std::shared_ptr<Ring>> rings_;
  std::vector<Head> heads_;  // during a drain
  bool resting_ = true;
};

}  // namespace orderfs::fs

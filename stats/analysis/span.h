// Adds up the Figures of one stretch of a trace: the window, a segment or a checkpoint. Several
// spans are open at once, and they share what is known about each transfer's predecessor.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cmath>

#include "base/histogram.h"
#include "stats/analysis/figures.h"
#include "trace/event.h"

namespace orderfs::stats {

// The latest transfer of a series: one actor's writes to a file, or the requests to a device.
struct Trail {  // NOLINT(bugprone-exception-escape): a move between equal vectors cannot allocate
  std::uint64_t serial = 0;  // of its event, from 1
  Bytes end = 0;
  Actor actor = Actor::other;
  trace::Op op = trace::Op::write;
  bool relation = false;  // a rename can change this
  // The length of the run that it ends, by the span's slot. One server's spans need no allocation.
  boost::container::small_vector<std::uint32_t, 4> runs;
};

// A write or a request, and how it stands to its predecessor. That is the same for every span that
// holds both, so it is worked out once.
struct Transfer {
  const trace::Event& event;
  Actor actor;
  Bytes start;
  Trail& trail;  // of its predecessor; a span changes only the run length in its own slot
  bool relation = false;

  bool ascending = ascends(trail.end, start);
  bool adjacent = start == trail.end;
  bool continues =
      adjacent && trail.actor == actor && trail.op == event.op && trail.relation == relation;
  double distance = std::abs(static_cast<double>(static_cast<std::int64_t>(start - trail.end)));

  // Once every span has counted it, it becomes the predecessor.
  void extend_trail(std::uint64_t serial) const {
    trail.serial = serial;
    trail.end = start + event.length;
    trail.actor = actor;
    trail.op = event.op;
    trail.relation = relation;
  }
};

class Span {
 public:
  // Spans that are open together have different slots.
  static constexpr std::size_t kWindowSlot = 0;
  static constexpr std::size_t kSegmentSlot = 1;
  static constexpr std::size_t kFirstCheckpointSlot = 2;

  struct Origin {
    Time time;
    std::uint64_t serial = 0;  // only later events are the span's own
    bool modelled = false;
    Bytes dirty = 0;
  };

  // If a checkpointer is given, what other checkpointers do is charged to Actor::other.
  Span(std::size_t slot, const Origin& origin, ProcessId checkpointer = 0);

  // `role` is that of the process, and `growth` what the write adds to the size of its file.
  void add_write(const Transfer& write, postgres::Role role, Bytes growth);
  // Any other call, or a write that failed.
  void add_call(const trace::Event& event, Actor actor, postgres::Role role, bool on_relation);
  // An fallocate that made a relation longer, after add_call().
  void add_allocation(const trace::Event& event, Actor actor, Bytes growth);
  void add_request(const Transfer& request);
  void add_sample(Bytes dirty, Bytes newly_absorbed) {
    figures_.peak_dirty = std::max(figures_.peak_dirty, dirty);
    figures_.absorbed += newly_absorbed;
  }
  void note_model() { figures_.modelled = true; }

  Figures figures(Time end) const;

 private:
  struct Histograms {
    Histogram writes;
    Histogram syncs;
    Histogram hints;
    Histogram synchronous_writes;

    Histograms& operator+=(const Histograms& other);
    Latency durable_latency() const;
    void describe(Activity& activity) const;
  };
  struct WalUser {
    WalUse use;
    Histograms histograms;
  };

  WalUser& wal_user(postgres::Role role) { return wal_users_[static_cast<std::size_t>(role)]; }
  Histograms& histograms_of(Actor actor, postgres::Role role) {
    return actor == Actor::wal ? wal_user(role).histograms : histograms_[actor];
  }

  Actor charged(Actor actor, const trace::Event& event) const;
  void place(const Transfer& transfer, Order& order, Order* also = nullptr) const;

  std::size_t slot_;
  ProcessId checkpointer_;
  std::uint64_t serial_;
  Figures figures_;  // without the actors' parts
  ByActor<Activity> activities_{};
  ByActor<Histograms> histograms_{};  // the WAL's are those of its users
  std::array<WalUser, postgres::kRoleCount> wal_users_{};
};

}  // namespace orderfs::stats

// The points of the central picture: a bounded random sample of a trace's transfers.
//
// Each actor's calls, each actor's requests, and the reads are sampled apart, and the largest
// sample is halved first. So a rare writer keeps all its points beside a busy one.
#pragma once

#include <vector>

#include "stats/analysis/actor.h"
#include "trace/event.h"

namespace orderfs::stats::report {

struct Cloud {
  enum class Kind : std::uint8_t { written, issued, read };
  struct Point {
    Time time;
    Bytes offset;
    Bytes address;
    FileId file;
    std::uint16_t pages;
    std::uint8_t device;
    std::uint8_t rank;  // it survives this many halvings
  };

  Kind kind = Kind::written;
  Actor actor = Actor::other;  // not for reads
  std::uint64_t seen = 0;
  int halvings = 0;
  std::vector<Point> points;  // in order of time

  bool issued() const { return kind != Kind::written; }
  std::string_view name(const ActorNames& names) const {
    return kind == Kind::read ? "reads" : names.name(actor);
  }
};

class Clouds {
 public:
  explicit Clouds(std::size_t most_points);

  // Takes any event, and keeps writes and the device's reads.
  void add(const trace::Event& event, Actor actor);
  // Halves the largest cloud. False if there are no points.
  bool thin();

  const std::vector<Cloud>& all() const { return clouds_; }

 private:
  std::size_t most_points_;
  std::size_t points_ = 0;
  std::uint64_t random_ = 0;
  std::vector<Cloud> clouds_;
};

}  // namespace orderfs::stats::report

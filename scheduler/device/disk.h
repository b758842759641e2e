// One rotating disk with a command queue.
//
// Geometry. Tracks are evenly spaced, and the data rate falls linearly from the outer edge (x = 0)
// to the inner (x = 1), where it is r times as high. The share u of the capacity that lies outside
// x is then (x - (1 - r) x^2 / 2) / ((1 + r) / 2), which gives x for an address. Reading from
// address 0 to there takes x * capacity / mean rate; tracks are skewed so that this never misses a
// turn, and so that time, modulo one rotation, is the address's angle.
//
// Seek. t0 + a sqrt(d) + b d, for a distance d in strokes. Over all pairs of tracks sqrt(d)
// averages 8/15 and d 1/3, so the track, average and full seek times give t0, a and b.
//
// Flush. Like SATA's FLUSH CACHE it is not queued: it follows the host's earlier commands, and all
// later ones wait for it. Destages that have not begun wait too.
#pragma once

#include <vector>

#include "scheduler/device/device.h"

namespace orderfs::scheduler {

class Disk {
 public:
  static constexpr bool kRotates = true;

  // `phase`, from 0 to 1, is the platter's angle at time 0.
  Disk(const DeviceSettings& settings, double phase);

  void submit(Time now, const Command& command);
  Time next_event() const;
  // Finishes a command, or else starts one: the next is chosen after the host has had its say.
  std::optional<CommandDone> advance(Time now, const Device::Habits& habits);

  std::size_t load() const { return waiting_.size() + (active_ ? 1 : 0); }
  Duration fastest_service() const;

 private:
  // Times are in seconds from here on.
  struct SeekCurve {
    SeekCurve(Duration track, Duration average, Duration full, double slowdown);
    double operator()(double distance) const;
    double t0, a, b;
  };

  // What differs between reading and writing.
  struct Direction {
    SeekCurve seek;
    double overhead;
    double stroke_time;  // to transfer the whole disk
  };

  struct Waiting {
    Command command;
    Time arrived;
    Time overdue;
    double start;  // in strokes
    double end;
  };

  double stroke_of(Bytes address) const;
  double positioning(const Waiting& waiting, double now) const;
  std::size_t choose(Time now, const Device::Habits& habits);
  std::size_t choose_before_flush(Time now) const;
  void start(Time now, std::size_t index);

  Bytes capacity_;
  double inner_rate_;
  double rotation_;
  double phase_;
  Direction read_;
  Direction write_;
  std::size_t queue_depth_;
  Duration patience_;

  std::vector<Waiting> waiting_;
  std::size_t flushes_ = 0;  // among them
  std::optional<CommandDone> active_;
  Time busy_until_;
  Time last_arrival_;
  double head_ = 0;
  Bytes last_end_ = kEndOfFile;
  bool last_wrote_ = false;
  Time media_done_;  // when the last command's last byte passed the head
};

}  // namespace orderfs::scheduler

// How far one file is clear of the kernel's cached pages, and when to clear it again
// (control/short_cut.h). Not thread-safe.
//
// A clearing has up to three rounds. In each the kernel drops the pages, and then the client comes
// back. A call by FUSE may undo a round, but clients hold theirs back from the first round on.
#pragma once

#include <algorithm>

#include "base/io.h"

namespace orderfs::fs {

class Clearing {
 public:
  // The kernel has no page before this. It is kEndOfFile if there is none at all.
  Bytes clear() const { return clear_; }
  Time until() const { return until_; }  // 0 if none is under way
  Time not_before() const { return not_before_; }

  void note_cached_from(Bytes offset) {
    clear_ = std::min(clear_, offset);
    clear_next_ = std::min(clear_next_, offset);
  }
  void note_short_cut() { ++calls_; }

  bool is_under_way(Time now) const { return dropping_ || now < until_; }
  // Whether the client of this round is expected back.
  bool awaits(std::uint64_t round) const { return round != 0 && round == round_ && !dropping_; }

  // A file that others keep reading through the kernel's cache is cleared ever more rarely.
  void begin(Time now) {
    const bool paid_off = calls_ >= kCallsThatPay || rest_ == Duration::zero();
    rest_ = paid_off ? kShortestRest : std::min(2 * rest_, kLongestRest);
    not_before_ = now + rest_;
    calls_ = rounds_ = 0;
  }
  // Returns false if there have been enough.
  bool begin_round(std::uint64_t round, Time now) {
    if (rounds_++ == kMostRounds) return false;
    round_ = round;
    dropping_ = true;
    clear_next_ = kEndOfFile;
    until_ = now + kLongestRound;
    return true;
  }
  void note_dropped(std::uint64_t round, bool done) {
    if (round != round_) return;
    dropping_ = false;
    if (!done) clear_next_ = 0;
  }
  void end_round() { clear_ = std::max(clear_, clear_next_); }
  void end() {
    round_ = 0;
    until_ = {};
  }

  void put_off(Time now) { not_before_ = std::max(not_before_, now + kRestAfterRefusal); }
  void forget_rest() {
    rest_ = {};
    not_before_ = {};
  }

 private:
  static constexpr unsigned kMostRounds = 3;
  static constexpr std::uint64_t kCallsThatPay = 8;
  static constexpr Duration kLongestRound = std::chrono::milliseconds(10);  // that others wait for
  static constexpr Duration kShortestRest = std::chrono::microseconds(250);
  static constexpr Duration kLongestRest = std::chrono::milliseconds(256);
  static constexpr Duration kRestAfterRefusal = std::chrono::milliseconds(10);

  Bytes clear_ = 0;
  Bytes clear_next_ = 0;  // when the client comes back
  std::uint64_t round_ = 0;
  unsigned rounds_ = 0;
  bool dropping_ = false;
  Time until_;
  Time not_before_;
  Duration rest_{};
  std::uint64_t calls_ = 0;  // by the short cut, since the last clearing began
};

}  // namespace orderfs::fs

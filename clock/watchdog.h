// Looks at the holder of the baton through /proc, and fails the clock if the holder waits in a way
// that the clock does not know, is not on the clock at all, or never lets go. Not thread-safe.
//
// Its time is the count of looks, so a host that was suspended fails nobody.
#pragma once

#include <string>

#include "base/units.h"
#include "clock/page.h"

namespace orderfs {

// The arguments of the slot's process, joined by spaces.
std::string title_of(const clock_slot& slot);

class Watchdog {
 public:
  static constexpr Duration kPeriod = std::chrono::milliseconds(20);

  // In real time.
  struct Limits {
    Duration unseen_waits = std::chrono::seconds(1);  // in all
    Duration joining = std::chrono::seconds(3);
    Duration turn = std::chrono::minutes(2);  // with no file call: a long sort, or a spin
    Duration instant = std::chrono::minutes(10);
  };

  Watchdog(clock_page& page, const Limits& limits) : page_(page), limits_(limits) {}

  // To be called once a period, while somebody else has the baton.
  void look();
  // Fails the clock for a program that never loaded the library.
  void refuse_stranger(const clock_slot& slot);

  Duration unseen_waits() const { return unseen_waits_; }

 private:
  // For how long a number has stayed the same.
  struct Stillness {
    Duration after(std::uint64_t value);
    std::uint64_t last = 0;
    Duration length{};
  };

  clock_page& page_;
  const Limits limits_;
  Duration unseen_waits_{};
  Stillness turn_;
  Stillness instant_;
};

}  // namespace orderfs

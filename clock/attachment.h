// A process's mapping of a virtual clock's page.
#pragma once

#include <sys/shm.h>

#include <memory>

#include "clock/baton.h"

namespace orderfs {

struct DetachClock {
  void operator()(clock_page* page) const { ::shmdt(page); }
};

using ClockAttachment = std::unique_ptr<clock_page, DetachClock>;

}  // namespace orderfs

// Finds the periods in which clients waited far longer than usual.
#pragma once

#include "stats/explain/timeline.h"

namespace orderfs::stats::explain {

struct Period : TimeRange {
  Wait worst;  // a transaction, if any was slow
  // The call whose kind of wait accounts for `worst`. Without one, no I/O does.
  std::optional<Wait> call;
  std::vector<TimeRange> held;  // when such calls waited, in order and apart
  Duration held_time{};
  bool by_host = false;
  bool at_start = false;  // it began before the load was under way
  bool start_up = false;  // and so did its worst wait
};

// The shortest wait of this kind that is a stall. Duration::max() if there is none.
Duration stall_threshold(const Timeline& timeline, WaitKind kind);

// In order of time, without those that held up no client, as in a shutdown.
std::vector<Period> find_periods(const Timeline& timeline);

}  // namespace orderfs::stats::explain

// What a reader should notice, in words. Times are those of the report's axis.
#pragma once

#include <optional>
#include <string>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

struct Finding {
  std::string text;
  std::string name;              // of its stretches, above a plot
  std::vector<TimeRange> where;  // the worst first; none if the run was calm
};

// The worst episode of a run with a recording, as `stats` and `explain` have it. Without one, a
// deep dip in throughput if that is what `results` compare.
Finding main_finding(const Results& results, const Subject& subject);

// Says so if the run's TPS is far from that of the other runs of its arm on the same machine.
std::optional<std::string> odd_throughput(const Results& results, const RunResult& run);

// "checkpointer 61%, WAL 35%": those with a twentieth or more of the time, largest first.
std::string time_shares(const ByActor<double>& seconds, const ActorNames& names);

}  // namespace orderfs::stats::report

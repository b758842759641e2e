// What a reader should notice, in words. Times are those of the report's axis.
#pragma once

#include <optional>
#include <string>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

// A width for the parts of the summary, whose lines the browser breaks.
inline constexpr std::size_t kUnwrapped = 100'000;

// The worst episode of a run with a recording, as `stats` and `explain` have it; or that it is
// calm.
std::string finding_text(const Subject& subject);

// All that the summary warns of, and then what only the report knows of the runs.
std::vector<std::string> caveats_of(const Results& results, const std::vector<Subject>& subjects);

// Says so if the run's TPS is far from that of the other runs of its arm on the same machine.
std::optional<std::string> odd_throughput(const Results& results, const RunResult& run);

// "checkpointer 61%, WAL 35%": those with a twentieth or more of the time, largest first.
std::string time_shares(const ByActor<double>& seconds, const ActorNames& names);

}  // namespace orderfs::stats::report

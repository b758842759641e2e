// What a reader should notice, in words. These state what coincided; they claim no cause.
#pragma once

#include <optional>
#include <string>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

struct Finding {
  Time begin;  // the stretch that it is about
  Time end;
  std::string text;  // empty if there is nothing to say
};

// The worst stretch of a run with a recording: where its throughput was lowest or, without a record
// of transactions, its slowest sync. A shrunken run cannot say how bad that is, and has none.
Finding main_finding(const Subject& subject);

// Says so if the run's TPS is far from that of the other runs of its arm on the same machine.
std::optional<std::string> odd_throughput(const Results& results, const RunResult& run);

// "checkpointer 61%, WAL 35%": those with a twentieth or more of the time, largest first.
std::string time_shares(const ByActor<double>& seconds, const ActorNames& names);

}  // namespace orderfs::stats::report

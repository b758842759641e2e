// The transactions in the logs of `pgbench --log`, merged by the time at which they ended.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <vector>

#include "base/units.h"
#include "stats/explain/log_lines.h"

namespace orderfs::stats::explain {

class PgbenchLogs {
 public:
  struct Transaction {
    Time end;
    Duration latency{};
    Duration own{};  // the least that its script has taken so far
  };

  // `started` is the Unix time at which the trace's clock began. Throws Error.
  PgbenchLogs(const std::vector<std::filesystem::path>& paths, Duration started);

  // The next one, if it ended before `limit`. Throws Error.
  std::optional<Transaction> next_before(Time limit);

 private:
  struct Log {
    LogLines lines;
    std::map<std::int64_t, Duration> fastest;  // by script
    std::optional<Transaction> next;
  };

  void read_next(Log& log) const;

  Duration started_;
  std::list<Log> logs_;
};

}  // namespace orderfs::stats::explain

// The figures of pgbench's clients, all together and for each group.
#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "lab/spec/spec.h"
#include "lab/workload/transactions.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// The percentiles to keep of `stem`, "latency" or "commit": `usual`, and those that the spec's
// metrics name. In permille.
std::set<int> wanted_permilles(const RunSpec& spec, std::string_view stem, std::set<int> usual);
// "latency_p999_ms".
std::string percentile_name(std::string_view stem, int permille);

// Adds what `transactions` shows of `group`, or of all groups if that is null, to the named
// figures.
void add_load_figures(const RunSpec& spec, const ClientGroup* group,
                      const Transactions& transactions, stats::RunResult& result);

// A flag if a group of clients did not keep to its rate.
std::optional<stats::RunFlag> judge_rates(const RunSpec& spec, const stats::RunResult& result);

}  // namespace orderfs::lab

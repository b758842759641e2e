// The one table of a run's figures. They are the numeric columns of runs.csv, on any of which arms
// can be compared. Users' scripts find a column by its name, so names may be added but never
// changed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stats/results/results.h"

namespace orderfs::stats {

// What a figure is. That decides which way is better, and how two arms are compared.
enum class Quantity : std::uint8_t {
  rate,    // more is faster
  time,    // less is faster
  cost,    // less is better: the work done for one transaction
  harm,    // less is better, and none is common: a percentage of bins or of transactions
  amount,  // neither is better: a faster arm also writes more
  other,
};

// What a run must have, for the figure to exist.
enum class Needs : std::uint8_t {
  nothing,
  transactions,
  rate,
  latency_limit,
  requests,
  clock,
  recovery
};

// What multiplies a shrunken run's figure to give the full-size machine's.
enum class FullSize : std::uint8_t { unknown, same, by_size, by_time, by_slowdown, over_slowdown };

// When runs.csv has a figure that `measure.metrics` does not name.
enum class Listed : std::uint8_t { always, if_measured, never };

struct Metric {
  std::string name;   // "latency_p99_ms"
  std::string label;  // "p99 latency"
  std::string unit;   // "ms", "s", "%", "bytes" or ""
  Quantity quantity = Quantity::other;
  Needs needs = Needs::nothing;
  FullSize full_size = FullSize::unknown;
  std::string meaning;
  Listed listed = Listed::always;
  // Works it out from the rest of a run's record. Most are measured, and kept in its `figures`.
  std::optional<double> (*derive)(const RunResult&) = nullptr;

  std::string group;  // of clients, if it is about only one
  bool known = true;  // false for a workload's own figure, which is judged by its name's ending

  // Such figures are positive and skewed, and arms differ in them by a factor.
  bool by_ratio() const {
    return quantity == Quantity::time || quantity == Quantity::cost || quantity == Quantity::amount;
  }
  Verdict verdict_on_rise(bool rose) const;
  std::string_view need() const;  // "a workload.rate"
};

// Any name has a metric.
Metric metric_named(const std::string& name);
// Of all that the table spells out.
std::vector<std::string> metric_names();
// The table as a page of the manual, or as a list for a terminal.
std::string describe_metrics(bool markdown);

// Nothing if the run failed, or lacks the figure.
std::optional<double> figure_of(const RunResult& run, const std::string& name);
// The least by which two runs can differ, for a figure that counts few things; otherwise 0.
double step_of(const RunResult& run, const std::string& name);

// The columns that every runs.csv has, after `tps`.
std::vector<std::string> standard_columns();
// Those, the groups' own, and whatever else the runs have.
std::vector<std::string> columns_of(const Results& results);

// For "cpu_ROLE_s" the role, and otherwise "".
std::string cpu_role_in(const std::string& name);
// For "STEM_p99_ms" 990, and for "STEM_p999_ms" 999.
std::optional<int> permille_in(std::string_view name, std::string_view stem);

// A bin below this is a stall: 10 TPS at full size.
inline double stall_tps(const RunResult& run) { return 10 / run.slowdown(); }

}  // namespace orderfs::stats

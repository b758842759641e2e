// How the summary and the report spell a metric, and a change in it.
#pragma once

#include <string>

#include "stats/results/metrics.h"

namespace orderfs::stats {

// "modelled" for what is counted behind the model's queue, and on the virtual clock for all.
inline const char* basis_of(const Metric& metric, bool virtual_clock = false) {
  return virtual_clock || metric.needs == Needs::requests ? "modelled" : "measured";
}

// "311 ms", "1.46 GB", "295.3".
std::string value_text(const Metric& metric, double value);

// "311 ms (290–334)", or without an interval "311 ms".
std::string figure_text(const ArmFigure& figure);

// "+35.2%" of the baseline; or "+1.25 points" or "+3.00 ms", where a percentage would mislead.
// "-" if the verdict is withheld.
std::string change_text(const Metric& metric, const Change& change);

// "+20.1% to +52.0%"; or "identical", or else "-", without an interval.
std::string interval_text(const Metric& metric, const Change& change);

// "95% interval +20.1% to +52.0%, 5 pairs", "identical in all 5 pairs" or "1 pair".
std::string evidence_text(const Metric& metric, const MetricComparison& comparison);

// "no verdict on p99 latency, as REASON".
std::string withheld_text(const Metric& metric, const Change& change);

// "+12.0% to +35.1%".
std::string range_text(const Metric& metric, const Spread& spread);

// "moved most by KEY (+14.2 points from 1 to 8)", or that nothing is known to; "" without a spread.
std::string influence_text(const Metric& metric, const Spread& spread);

// The verdict, and in brackets the flags of the runs that it rests on: people quote it alone.
std::string verdict_text(const Results& results, const MetricComparison& comparison);

}  // namespace orderfs::stats

#include "stats/results/change_text.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/units.h"

namespace orderfs::stats {
namespace {

std::string significant(double value) {
  const double size = std::abs(value);
  if (size < 1) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, size < 10 ? 2 : size < 10'000 ? 1 : 0);
}

std::string difference_text(const Metric& metric, double baseline, double difference) {
  if (metric.quantity != Quantity::harm && baseline > 0) {
    const double percent = 100 * difference / baseline;
    return std::abs(percent) < 1e6 ? fmt::format("{:+.1f}%", percent)
                                   : fmt::format("{:+.0e}%", percent);
  }
  const std::string sign = difference < 0 ? "-" : "+";
  if (metric.unit == "%") return sign + significant(std::abs(difference)) + " points";
  return sign + value_text(metric, std::abs(difference));
}

}  // namespace

std::string value_text(const Metric& metric, double value) {
  if (metric.unit == "bytes" && value >= 0) return human_size(std::llround(value));
  return significant(value) + (metric.unit.empty() || metric.unit == "%" ? "" : " ") + metric.unit;
}

std::string change_text(const Metric& metric, const Change& change) {
  return difference_text(metric, change.baseline, change.value - change.baseline);
}

std::string interval_text(const Metric& metric, const Change& change) {
  if (change.verdict == Verdict::too_few_pairs) return "-";
  return difference_text(metric, change.baseline, change.low) + " to " +
         difference_text(metric, change.baseline, change.high);
}

std::string range_text(const Metric& metric, const Spread& spread) {
  const double baseline = spread.relative ? 1 : 0;
  return difference_text(metric, baseline, spread.lowest) + " to " +
         difference_text(metric, baseline, spread.highest);
}

std::string influence_text(const Metric& metric, const Spread& spread) {
  if (spread.machines == 0) return "";
  if (spread.influences.empty()) return "no assumption is seen to move it";
  std::vector<std::string> parts;
  for (const Influence& one : spread.influences) {
    const std::string effect = spread.relative ? fmt::format("{:+.1f} points", 100 * one.effect)
                                               : difference_text(metric, 0, one.effect);
    parts.push_back(fmt::format("{} ({} from {} to {})", one.key, effect, one.from, one.to));
  }
  if (spread.influences.front().clear)
    return fmt::format("moved most by {}", fmt::join(parts, ", then "));
  return fmt::format("perhaps moved most by {}, but that may be chance", parts.front());
}

std::string verdict_text(const Results& results, const MetricComparison& comparison) {
  std::set<std::string> flags;
  for (const RunResult& run : results.runs) {
    if (run.point != comparison.point) continue;
    if (run.arm != comparison.arm && run.arm != results.arms.front()) continue;
    for (const RunFlag& flag : run.flags) flags.insert(word_for(flag.kind));
  }
  std::string text = word_for(comparison.change.verdict);
  for (const std::string& flag : flags) text += " [" + flag + "]";
  return text;
}

}  // namespace orderfs::stats

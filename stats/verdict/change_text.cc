#include "stats/verdict/change_text.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/units.h"
#include "stats/format/numbers.h"

namespace orderfs::stats {
namespace {

std::string significant(double value) {
  const double size = std::abs(value);
  if (size < 1) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, size < 10 ? 2 : size < 10'000 ? 1 : 0);
}

std::string difference_text(const Metric& metric, double baseline, double difference,
                            int decimals = 1) {
  if (metric.quantity != Quantity::harm && baseline > 0) {
    const double percent = 100 * difference / baseline;
    if (std::abs(percent) < 0.5 / std::pow(10, decimals))
      return fmt::format("{:.{}f}%", 0.0, decimals);
    return std::abs(percent) < 1e6 ? fmt::format("{:+.{}f}%", percent, decimals)
                                   : fmt::format("{:+.0e}%", percent);
  }
  const std::string sign = difference < 0 ? "-" : "+";
  if (metric.unit == "%") return sign + significant(std::abs(difference)) + " points";
  return sign + value_text(metric, std::abs(difference));
}

// With as many decimals as it takes to tell the ends apart.
std::string ends_text(const Metric& metric, double baseline, double low, double high) {
  constexpr int kMostDecimals = 3;
  const auto end = [&](double value, int decimals) {
    return difference_text(metric, baseline, value, decimals);
  };
  int decimals = 1;
  while (decimals < kMostDecimals && end(low, decimals) == end(high, decimals)) ++decimals;
  return end(low, decimals) + " to " + end(high, decimals);
}

}  // namespace

std::string value_text(const Metric& metric, double value) {
  if (metric.unit == "bytes" && value >= 0) return human_size(std::llround(value));
  return significant(value) + (metric.unit.empty() || metric.unit == "%" ? "" : " ") + metric.unit;
}

std::string figure_text(const ArmFigure& figure) {
  const Metric metric = metric_named(figure.metric);
  const bool share = metric.known && metric.name.ends_with("_share");
  std::string mean = share ? percent(figure.mean) : value_text(metric, figure.mean);
  // Both ends are in the mean's unit.
  const double unit = metric.unit != "bytes" || figure.mean < 1
                          ? 1
                          : std::pow(1024, std::floor(std::log2(figure.mean) / 10));
  const auto end = [&](double value) {
    if (share || value / unit >= 100)
      return fmt::format("{:.0f}", share ? 100 * value : value / unit);
    return value < 0.1 ? fmt::format("{:.2g}", value) : significant(value / unit);
  };
  if (end(figure.low) == end(figure.high) || figure.high - figure.low < 1e-9) return mean;
  return fmt::format("{} ({}–{})", mean, end(figure.low), end(figure.high));
}

std::string change_text(const Metric& metric, const Change& change) {
  if (change.withheld()) return "-";
  return difference_text(metric, change.baseline, change.value - change.baseline);
}

std::string interval_text(const Metric& metric, const Change& change) {
  if (!change.has_interval()) return change.identical ? "identical" : "-";
  return ends_text(metric, change.baseline, change.low, change.high);
}

std::string evidence_text(const Metric& metric, const MetricComparison& comparison) {
  std::string pairs = counted(comparison.pairs, "pair");
  if (comparison.change.identical) return "identical in all " + pairs;
  if (!comparison.change.has_interval()) return pairs;
  return fmt::format("95% interval {}, {}", interval_text(metric, comparison.change), pairs);
}

std::string withheld_text(const Metric& metric, const Change& change) {
  return fmt::format("no verdict on {}, as {}", metric.label, change.reason);
}

std::string range_text(const Metric& metric, const Spread& spread) {
  return ends_text(metric, spread.relative ? 1 : 0, spread.lowest, spread.highest);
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

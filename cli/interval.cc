#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "stats/verdict/interval.h"

namespace orderfs::cli {
namespace {

std::vector<double> listed_numbers(const std::string& list) {
  std::vector<double> numbers;
  for (const std::string& item : split_list(list)) {
    const std::optional<double> number = number_in<double>(item);
    if (!number) throw UsageError("'{}' is not a number", item);
    numbers.push_back(*number);
  }
  return numbers;
}

// Repeats that agree to this share of the baseline differ only by rounding.
constexpr double kRoundingShare = 1e-11;

struct IntervalArguments {
  std::string baseline;
  std::string arm;
  bool ratio = false;
};

void print_ratio(const std::vector<double>& baseline, const std::vector<double>& arm) {
  const stats::Change change =
      stats::paired_change({.quantity = stats::Quantity::time}, baseline, arm);
  if (!change.by_ratio) throw UsageError("--ratio needs numbers above 0");
  const bool identical =
      change.identical && change.high - change.low <= kRoundingShare * change.value;
  const auto end = [&](double difference) {
    if (arm.size() < 2 || identical) return std::string("null");
    return fmt::format("{}", 1 + difference / change.baseline);
  };
  fmt::print("{{\"baseline\": {}, \"ratio\": {}, \"low\": {}, \"high\": {}, \"identical\": {}}}\n",
             change.baseline, change.value / change.baseline, end(change.low), end(change.high),
             identical);
}

int print_interval(const IntervalArguments& arguments) {
  const std::vector<double> baseline = listed_numbers(arguments.baseline);
  const std::vector<double> arm = listed_numbers(arguments.arm);
  if (baseline.size() != arm.size() || arm.empty()) {
    throw UsageError("give two lists of the same length, with one number for each repeat");
  }
  if (arguments.ratio) {
    print_ratio(baseline, arm);
    return 0;
  }
  const auto [base, mean, margin, scatter] = stats::paired_difference(baseline, arm);
  const bool identical = margin && scatter <= kRoundingShare * (std::abs(base) + std::abs(mean));
  fmt::print("{{\"baseline\": {}, \"difference\": {}, \"margin\": {}, \"identical\": {}}}\n", base,
             mean, margin && !identical ? fmt::format("{}", *margin) : "null", identical);
  return 0;
}

const Registration kInterval([] {
  const auto lists = std::make_shared<IntervalArguments>();
  return Command{"interval",
                 "Print the mean difference of paired figures, and its 95% margin, as JSON",
                 "orderfs interval 90,100,110 100,120,140",
                 {{"BASELINE", &lists->baseline, "One figure for each repeat", "", true},
                  {"ARM", &lists->arm, "The same figure of the other arm", "", true},
                  {"--ratio", &lists->ratio,
                   "Print their ratio and its interval instead, as suits latencies"}},
                 [lists] { return print_interval(*lists); }};
});

}  // namespace
}  // namespace orderfs::cli

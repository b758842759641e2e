#include "stats/verdict/requirement.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/text.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/interval.h"
#include "stats/verdict/withhold.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kLongestCondition = 200;
constexpr int kMostRepeats = 1000;

std::string why_spoiled(const ArmRuns& arm) {
  if (!arm.failed.empty()) return fmt::format("the run {} failed", arm.failed.front()->id);
  for (const RunResult* run : arm.runs) {
    if (run->flags.empty()) continue;
    return fmt::format("the run {} is flagged {}", run->id, word_for(run->flags.front().kind));
  }
  return "";
}

void measure_level(const Condition& condition, const ArmRuns& arm, Check& check) {
  const std::optional<ArmFigure> figure = arm.figure(condition.column);
  if (!figure) return;
  check.runs = figure->runs;
  check.value = figure->mean;
  check.low = figure->low;
  check.high = figure->high;
  // What would withhold a verdict against a rival at the bound does so here.
  const Change from_bound{.baseline = condition.bound,
                          .value = figure->mean,
                          .low = figure->low - condition.bound,
                          .high = figure->high - condition.bound,
                          .verdict = Verdict::higher};
  check.reason =
      std::cmp_less(figure->runs, arm.runs.size())
          ? "some runs lack the figure"
          : why_no_verdict(metric_named(condition.column), arm.runs, arm.runs, from_bound);
}

void measure_change(const MetricComparison& found, Check& check) {
  const Change& change = found.change;
  if (found.pairs == 0) return;
  check.reason = change.reason;
  if (change.baseline <= 0) check.reason = "the baseline is 0, of which there is no percentage";
  if (!check.reason.empty()) return;
  check.runs = found.pairs;
  check.value = 100 * (change.value - change.baseline) / change.baseline;
  check.low = found.pairs < 2 ? check.value : 100 * change.low / change.baseline;
  check.high = found.pairs < 2 ? check.value : 100 * change.high / change.baseline;
}

// If the mean and the scatter stay as they are.
int repeats_to_decide(const Condition& condition, const Check& check) {
  const double zero = condition.relative ? -100 : 0;
  const bool by_ratio =
      metric_named(condition.column).by_ratio() && std::min(check.low, condition.bound) > zero;
  const auto scaled = [&](double value) { return by_ratio ? std::log(value - zero) : value; };
  const auto margin_at = [](int runs) { return student_975(runs - 1) / std::sqrt(runs); };
  const double deviation = (scaled(check.high) - scaled(check.value)) / margin_at(check.runs);
  const double gap = std::abs(scaled(check.value) - scaled(condition.bound));
  for (int runs = check.runs + 1; runs <= kMostRepeats; ++runs) {
    if (deviation * margin_at(runs) < gap) return runs;
  }
  return 0;
}

}  // namespace

Condition::Condition(std::string_view written) : text(trim(written)) {
  static const std::regex form(
      R"(([\w-]+)\s*([<>])(=?)\s*([-+]?)([\d.]+(?:[eE][-+]?\d+)?)\s*(%?))");
  std::smatch parts;
  const bool fits = text.size() <= kLongestCondition && std::regex_match(text, parts, form);
  const std::optional<double> number = fits ? number_in<double>(parts.str(5)) : std::nullopt;
  if (!number) {
    throw UsageError(
        "'{}' is not a condition; write a column, < or >, and a number in the column's own unit or "
        "a signed percentage, as in 'latency_p99_ms < 20' or 'tps > -5%'",
        text.substr(0, kLongestCondition));
  }
  column = parts[1];
  upper = parts[2] == "<";
  or_equal = parts[3] == "=";
  relative = parts[6] == "%";
  bound = parts[4] == "-" ? -*number : *number;
  if (relative != (parts.length(4) > 0) && bound != 0) {
    throw UsageError(
        "'{}' is ambiguous; a change from the baseline has a sign and a %, as in +5%, and a bound "
        "on the figure itself has neither",
        text);
  }
}

bool Condition::allows(double value) const {
  return std::abs(value - bound) <= 1e-9 * std::abs(bound) ? or_equal : upper == (value < bound);
}

Check check_condition(const Condition& condition, const ArmRuns& baseline, const ArmRuns& arm,
                      bool paired, const std::vector<Assumption>& assumptions) {
  Check check{.condition = condition.text, .point = arm.point, .arm = arm.arm};
  if (condition.relative) {
    measure_change(compare_runs(baseline, arm, condition.column, paired, assumptions), check);
  } else {
    measure_level(condition, arm, check);
  }
  const int ends_allowed = condition.allows(check.low) + condition.allows(check.high);
  if (check.reason.empty() && check.runs > 1 && ends_allowed == 0) {
    check.outcome = Outcome::fails;
    return check;
  }
  for (const std::string& reason :
       {why_spoiled(arm), condition.relative ? why_spoiled(baseline) : "",
        std::string(check.runs == 0 ? "no run gives it at full size, so nothing is compared" : ""),
        std::string(check.runs == 1 ? "one run gives no interval" : "")}) {
    if (check.reason.empty()) check.reason = reason;
  }
  if (!check.reason.empty()) return check;
  if (ends_allowed == 2) {
    check.outcome = Outcome::holds;
  } else {
    check.repeats_needed = repeats_to_decide(condition, check);
  }
  return check;
}

std::vector<Check> check_requirements(const Results& results) {
  std::vector<Check> checks;
  const std::vector<Condition> conditions(results.require.begin(), results.require.end());
  for (int point = 0; point < std::ssize(results.points); ++point) {
    const ArmRuns baseline(results, point, results.arms.front());
    for (const std::string& arm : results.arms) {
      for (const Condition& condition : conditions) {
        if (condition.relative && arm == baseline.arm) continue;
        checks.push_back(
            check_condition(condition, baseline, {results, point, arm}, true, results.assumptions));
      }
    }
  }
  return checks;
}

bool all_hold(const std::vector<Check>& checks) {
  return std::ranges::count(checks, Outcome::holds, &Check::outcome) == std::ssize(checks);
}

std::string check_text(const Check& check) {
  const Condition condition(check.condition);
  const auto spelt = [&](double value) {
    return condition.relative ? fmt::format("{:+.1f}%", value)
                              : value_text(metric_named(condition.column), value);
  };
  std::string text =
      fmt::format("{}: {} for {}", word_for(check.outcome), condition.text, check.arm);
  if (check.runs > 0) text += ", with " + spelt(check.value);
  if (spelt(check.low) != spelt(check.high))
    text += fmt::format(" (95% interval {} to {})", spelt(check.low), spelt(check.high));
  if (check.outcome != Outcome::undecided) return text;
  if (!check.reason.empty()) return text + ", as " + check.reason;
  if (check.repeats_needed == 0) return text + "; it is too close for more repeats to decide";
  return text + fmt::format("; about {} repeats would decide it", check.repeats_needed);
}

}  // namespace orderfs::stats

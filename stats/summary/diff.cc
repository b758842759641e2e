#include "stats/summary/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "stats/format/text_layout.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/requirement.h"

namespace orderfs::stats {
namespace {

struct SetupDifference {
  std::string key;
  std::optional<std::string> a;
  std::optional<std::string> b;
};

struct MetricDifference {
  Metric metric;
  std::size_t runs_a = 0;
  std::size_t runs_b = 0;
  Change change;
};

struct ArmDifference {
  std::string point;
  std::string arm_a;
  std::string arm_b;
  bool paired = false;
  std::set<std::string> flags;
  std::vector<MetricDifference> metrics;
};

struct ResultsDifference {
  std::vector<SetupDifference> setup;
  std::vector<ArmDifference> arms;
  std::vector<std::string> warnings;
  bool virtual_clock = false;
  std::vector<Check> checks;
};

// The keys, the files, and what the runs say of their hosts and programs.
TextMap setup_facts(const Results& results) {
  TextMap facts = results.definition;
  facts.insert(results.identity.begin(), results.identity.end());
  facts["arms"] = fmt::to_string(fmt::join(results.arms, ","));
  for (const char* key : {"orderfs", "server", "host", "kernel", "cpus"}) {
    std::set<std::string> values;
    for (const RunResult& run : results.runs) {
      if (run.environment.contains(key)) values.insert(run.environment.at(key));
    }
    if (values.empty()) continue;
    facts[fmt::format("environment.{}", key)] = fmt::to_string(fmt::join(values, " and "));
  }
  return facts;
}

std::vector<SetupDifference> setup_differences(const TextMap& a, const TextMap& b) {
  TextMap all = a;
  all.insert(b.begin(), b.end());
  std::vector<SetupDifference> differences;
  for (const auto& entry : all) {
    const auto in = [&](const TextMap& facts) {
      return facts.contains(entry.first) ? std::optional(facts.at(entry.first)) : std::nullopt;
    };
    if (in(a) != in(b)) differences.push_back({entry.first, in(a), in(b)});
  }
  return differences;
}

// Those that either asked for, and then a few that say where a difference comes from.
std::vector<std::string> metrics_to_diff(const Results& a, const Results& b) {
  const std::vector<std::string> usual{"tps",
                                       "latency_mean_ms",
                                       "latency_p99_ms",
                                       "commit_p99_ms",
                                       "checkpoint_sync_s",
                                       "device_bytes_per_transaction",
                                       "device_requests_per_transaction"};
  std::vector<std::string> names;
  for (const auto* list : {&a.metrics, &b.metrics, &usual}) {
    for (const std::string& name : *list) {
      if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
    }
  }
  return names;
}

// Whether each repeat that both have had the same machine and seed. On the wall clock a seed does
// not decide a run, so there only assumed machines make runs partners.
bool are_partners(const ArmRuns& a, const ArmRuns& b) {
  std::size_t shared = 0;
  for (const RunResult* run : a.runs) {
    const RunResult* twin = b.repeat(run->repeat);
    if (twin == nullptr) continue;
    if (run->seed != twin->seed || run->assumed != twin->assumed) return false;
    if (run->assumed.empty() && !(run->virtual_clock && twin->virtual_clock)) return false;
    ++shared;
  }
  return shared >= std::min<std::size_t>({2, a.runs.size(), b.runs.size()});
}

ArmDifference diff_arm(const std::string& point, const ArmRuns& a, const ArmRuns& b,
                       const std::vector<std::string>& metrics,
                       const std::vector<Assumption>& assumptions) {
  ArmDifference difference{point, a.arm, b.arm, are_partners(a, b)};
  for (const ArmRuns* arm : {&a, &b}) {
    for (const RunResult* run : arm->runs) {
      for (const RunFlag& flag : run->flags) difference.flags.insert(word_for(flag.kind));
    }
  }
  for (const std::string& name : metrics) {
    const MetricComparison found = compare_runs(a, b, name, difference.paired, assumptions);
    if (found.pairs == 0) continue;
    const auto count = [&](const ArmRuns& arm) -> std::size_t {
      const auto has = [&](const auto* run) { return figure_of(*run, name).has_value(); };
      return difference.paired ? found.pairs : std::ranges::count_if(arm.runs, has);
    };
    difference.metrics.push_back({metric_named(name), count(a), count(b), found.change});
  }
  return difference;
}

void refuse_unknown_column(const Condition& condition, const Results& a, const Results& b) {
  std::vector<std::string> columns = columns_of(a);
  std::ranges::copy(columns_of(b), std::back_inserter(columns));
  if (metric_named(condition.column).known || std::ranges::count(columns, condition.column) != 0)
    return;
  throw UsageError("--require names '{}', which is no column of these results{}", condition.column,
                   suggestion(condition.column, columns));
}

ResultsDifference compare_results(const Results& a, const Results& b,
                                  const std::vector<Condition>& conditions) {
  for (const Condition& condition : conditions) refuse_unknown_column(condition, a, b);
  ResultsDifference difference{setup_differences(setup_facts(a), setup_facts(b))};
  const std::vector<std::string> metrics = metrics_to_diff(a, b);
  std::map<std::string, int> points_of_b;
  for (int point = 0; point < std::ssize(b.points); ++point)
    points_of_b[b.point_label(point)] = point;
  // Two lone arms are meant for each other, whatever their names.
  const bool lone = a.arms.size() == 1 && b.arms.size() == 1;
  bool shrunk = false;
  for (int point = 0; point < std::ssize(a.points); ++point) {
    const auto twin = points_of_b.find(a.point_label(point));
    for (const std::string& arm : a.arms) {
      const ArmRuns before(a, point, arm);
      const ArmRuns after(b, twin == points_of_b.end() ? -1 : twin->second,
                          lone ? b.arms.front() : arm);
      for (const Condition& condition : conditions) {
        Check& check = difference.checks.emplace_back(
            check_condition(condition, before, after, are_partners(before, after), a.assumptions));
        if (!a.swept.empty()) check.arm += " at " + a.point_label(point);
      }
      if (before.runs.empty() || after.runs.empty()) continue;
      difference.arms.push_back(diff_arm(twin->first, before, after, metrics, a.assumptions));
      difference.virtual_clock |= before.runs[0]->virtual_clock || after.runs[0]->virtual_clock;
      shrunk = shrunk || before.runs.front()->shrunken() || after.runs.front()->shrunken();
    }
  }
  if (difference.arms.empty()) {
    difference.warnings.emplace_back(
        "No arm has a finished run at the same point in both, so no figure is compared.");
  }
  if (shrunk) {
    difference.warnings.emplace_back(
        "Some runs were shrunken. Their figures are converted to full size, or left out.");
  }
  for (const Results* results : {&a, &b}) {
    const auto failed = std::count_if(results->runs.begin(), results->runs.end(),
                                      [](const auto& run) { return !run.ok(); });
    if (failed == 0) continue;
    difference.warnings.push_back(fmt::format("{} of the runs of {} failed, and are left out.",
                                              failed, results == &a ? "A" : "B"));
  }
  return difference;
}

std::string unpaired_verdict(const Change& change) {
  return change.verdict == Verdict::too_few_pairs ? "one run is too few to tell"
                                                  : word_for(change.verdict);
}

void show_setup_differences(const std::vector<SetupDifference>& setup, TextLayout& page) {
  page.heading("What differs in the experiments");
  std::vector<TextLayout::Row> rows{{"<key", "<A", "<B"}};
  for (const auto& [key, a, b] : setup) {
    const bool file = key.starts_with("file ");
    const auto cell = [file](const std::optional<std::string>& value) -> std::string {
      if (!value) return "(not set)";
      const bool whole_text =
          file && (value->size() > 100 || value->find('\n') != std::string::npos);
      return whole_text ? fmt::format("({} bytes of text)", value->size()) : *value;
    };
    rows.push_back({key, cell(a), cell(b)});
  }
  if (setup.empty()) {
    page.paragraph("Nothing.");
  } else {
    page.whole_table(rows);
  }
}

void show_arm_difference(const ArmDifference& arm, TextLayout& page) {
  std::string title = arm.arm_a == arm.arm_b ? arm.arm_a : arm.arm_b + " against " + arm.arm_a;
  if (!arm.point.empty()) title += " at " + arm.point;
  title += arm.paired ? ", paired by machine and seed" : ", not paired";
  for (const std::string& flag : arm.flags) title += " [" + flag + "]";
  page.blank_line();
  page.paragraph(title, "==== ");
  std::vector<TextLayout::Row> rows{{"<metric", "A", "B", "change", "95% interval", "<in B"}};
  for (const auto& [metric, runs_a, runs_b, change] : arm.metrics) {
    if (change.withheld()) continue;
    rows.push_back({metric.label, value_text(metric, change.baseline),
                    value_text(metric, change.value), change_text(metric, change),
                    interval_text(metric, change), unpaired_verdict(change)});
  }
  if (rows.size() > 1) page.whole_table(rows);
  for (const MetricDifference& one : arm.metrics) {
    if (one.change.withheld()) page.paragraph(withheld_text(one.metric, one.change));
  }
}

std::string diff_text(const ResultsDifference& difference, const std::string& a,
                      const std::string& b) {
  TextLayout page;
  page.paragraph(a, "A: ");
  page.paragraph(b, "B: ");
  page.paragraph(difference.virtual_clock
                     ? "Times are modelled, on the virtual clock."
                     : "Figures at the device are modelled, and the others measured.",
                 "");
  for (const std::string& warning : difference.warnings) page.paragraph(warning, "Warning: ");
  show_setup_differences(difference.setup, page);
  for (const ArmDifference& arm : difference.arms) show_arm_difference(arm, page);
  if (!difference.checks.empty()) page.heading("Requirements of B");
  for (const Check& check : difference.checks) page.paragraph(check_text(check), "  - ");
  return page.text();
}

nlohmann::json metric_json(const MetricDifference& difference, bool virtual_clock) {
  const auto& [metric, runs_a, runs_b, change] = difference;
  nlohmann::json json{{"metric", metric.name},
                      {"basis", basis_of(metric, virtual_clock)},
                      {"runs_a", runs_a},
                      {"runs_b", runs_b},
                      {"by_ratio", change.by_ratio},
                      {"a", change.baseline},
                      {"b", change.value},
                      {"low", nullptr},
                      {"high", nullptr},
                      {"verdict", unpaired_verdict(change)},
                      {"identical", change.identical},
                      {"reason", change.reason}};
  if (change.withheld()) {
    json.update({{"a", nullptr}, {"b", nullptr}});
  } else if (change.verdict != Verdict::too_few_pairs) {
    json.update({{"low", change.low}, {"high", change.high}});
  }
  return json;
}

std::string difference_json(const ResultsDifference& difference, const std::string& a,
                            const std::string& b) {
  using nlohmann::json;
  json all{{"version", 1},
           {"kind", "results"},
           {"a", a},
           {"b", b},
           {"setup", json::array()},
           {"arms", json::array()},
           {"checks", checks_json(difference.checks)},
           {"warnings", difference.warnings}};
  const auto text = [](const std::optional<std::string>& value) {
    return value ? json(*value) : json();
  };
  for (const SetupDifference& one : difference.setup) {
    all["setup"].push_back({{"key", one.key}, {"a", text(one.a)}, {"b", text(one.b)}});
  }
  for (const ArmDifference& arm : difference.arms) {
    json metrics = json::array();
    for (const MetricDifference& metric : arm.metrics)
      metrics.push_back(metric_json(metric, difference.virtual_clock));
    all["arms"].push_back({{"point", arm.point},
                           {"arm_a", arm.arm_a},
                           {"arm_b", arm.arm_b},
                           {"paired", arm.paired},
                           {"flags", arm.flags},
                           {"metrics", metrics}});
  }
  return all.dump(1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace

ResultsDiff diff_results(const std::filesystem::path& a, const std::filesystem::path& b,
                         DiffFormat format, const std::vector<std::string>& require) {
  const std::vector<Condition> conditions(require.begin(), require.end());
  const ResultsDifference difference =
      compare_results(read_results(a), read_results(b), conditions);
  return {(format == DiffFormat::json ? difference_json : diff_text)(difference, a, b),
          all_hold(difference.checks)};
}

}  // namespace orderfs::stats

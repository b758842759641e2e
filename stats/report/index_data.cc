#include <fmt/core.h>

#include <algorithm>

#include "stats/report/index_data.h"
#include "stats/report/palette.h"
#include "stats/report/provenance.h"
#include "stats/report/run_data.h"
#include "stats/report/script_json.h"
#include "stats/report/tables.h"
#include "stats/report/typical.h"
#include "stats/results/full_size.h"
#include "stats/verdict/change_text.h"

namespace orderfs::stats::report {
namespace {

using nlohmann::json;

constexpr std::size_t kMostNamedFiles = 2000;

json axis_data(const Axis& axis) {
  json data = {{"zones", json::array()}, {"files", json::array()}};
  for (const Axis::Stretch& zone : axis.zones) {
    data["zones"].push_back({{"label", zone.label},
                             {"start", zone.start},
                             {"pages", zone.pages},
                             {"firstPage", zone.first_page},
                             {"share", zone.share}});
  }
  std::vector<Axis::Stretch> files = axis.files;
  std::stable_sort(files.begin(), files.end(), [](const Axis::Stretch& a, const Axis::Stretch& b) {
    return a.pages > b.pages;
  });
  files.resize(std::min(files.size(), kMostNamedFiles));
  for (const Axis::Stretch& file : files) {
    data["files"].push_back(
        {{"label", clipped(file.label)}, {"start", file.start}, {"pages", file.pages}});
  }
  return data;
}

json class_labels() {
  Cells runs = {"1"};
  for (std::size_t i = 1; i < Order::kRunClasses; ++i)
    runs.push_back(fmt::format(
        "{}{}", 1 << i, i + 1 < Order::kRunClasses ? fmt::format("-{}", (2 << i) - 1) : "+"));
  Cells seeks;
  for (std::size_t i = 0; i + 1 < Recording::kSeekClasses; ++i)
    seeks.push_back(exact_size(seek_bound(i)));
  Cells syncs;
  for (std::size_t i = 0; i + 1 < Recording::kSyncClasses; ++i)
    syncs.push_back(exact_duration(sync_bound(i)));
  seeks.emplace_back("more");
  syncs.emplace_back("more");
  return {{"runs", runs}, {"seeks", seeks}, {"syncs", syncs}};
}

json run_line(const Subject& subject) {
  json line = {{"name", clipped(subject.name)}, {"flags", subject.flags},
               {"machine", subject.machine},    {"provenance", subject.provenance},
               {"figures", json::object()},     {"metrics", json::object()}};
  if (subject.run != nullptr) {
    line["arm"] = subject.run->arm;
    line["point"] = subject.run->point;
    line["repeat"] = subject.run->repeat;
    line["assumed"] = subject.assumed;
    line["id"] = subject.run->id;
    const auto add_figure = [&](const char* key, const std::string& name, double unit) {
      if (const auto value = full_size_figure(*subject.run, name))
        line["figures"][key] = *value * unit;
    };
    add_figure("tps", "tps", 1);
    add_figure("p99", "latency_p99_ms", 1e-3);
    for (const std::string& metric : subject.metrics) {
      if (const auto value = full_size_figure(*subject.run, metric))
        line["metrics"][metric] = *value;
    }
    if (!subject.run->ok()) line["failed"] = true;
  }
  if (!subject.recording) return line;
  const Summary& summary = subject.recording->summary;
  const Order order = summary.main_order();
  const auto add = [&line](const char* name, std::optional<double> value) {
    if (value) line["figures"][name] = *value;
  };
  add("checkpoints", summary.checkpoints.size());
  add("ascending", order.ascending_share());
  if (!subject.shrunken()) add("adjacent", order.adjacent_share());
  if (!summary.run.devices.empty()) {
    add("busy", share(to_seconds(summary.run.devices[0].busy), to_seconds(summary.run.duration())));
  }
  return line;
}

json comparison_data(const Results& results, const MetricComparison& comparison) {
  const Metric metric = metric_named(comparison.metric);
  const Change& change = comparison.change;
  json data = {{"point", comparison.point},
               {"arm", comparison.arm},
               {"metric", metric.name},
               {"byRatio", change.by_ratio},
               {"change", change_text(metric, change)},
               {"interval", interval_text(metric, change)},
               {"verdict", verdict_text(results, comparison)},
               {"difference", change.value - change.baseline}};
  if (change.withheld()) {
    data["difference"] = 0;
    data["withheld"] = change.reason;
  }
  if (change.identical) data["identical"] = true;
  if (change.has_interval()) data["bounds"] = {change.low, change.high};
  if (metric.quantity != Quantity::harm && change.baseline > 0) data["base"] = change.baseline;
  if (const Spread& spread = comparison.spread; spread.machines > 0) {
    const double unit = spread.relative ? change.baseline : 1;
    data["spread"] = {{"machines", spread.machines},
                      {"range", range_text(metric, spread)},
                      {"remark", spread_remark(metric, spread)},
                      {"bounds", {spread.lowest * unit, spread.highest * unit}}};
  }
  return data;
}

json experiment_data(const Results& results, const std::vector<Subject>& subjects) {
  json data = {{"note", results.note},       {"assumptions", assumptions_text(results)},
               {"arms", results.arms},       {"swept", results.swept},
               {"values", results.points},   {"warnings", results.warnings},
               {"summary", results.summary}, {"definition", results.definition}};
  for (const char* list : {"metrics", "points", "typical", "comparisons"}) {
    data[list] = json::array();
  }
  const bool virtual_clock = std::ranges::any_of(results.runs, &RunResult::virtual_clock);
  for (const std::string& name : results.metrics) {
    const Metric metric = metric_named(name);
    data["metrics"].push_back({{"name", metric.name},
                               {"label", metric.label},
                               {"unit", metric.unit},
                               {"basis", metric_basis(metric, virtual_clock)}});
  }
  for (int point = 0; point < std::ssize(results.points); ++point) {
    data["points"].push_back(results.point_label(point));
    data["typical"].push_back(typical_runs(results, subjects, point));
  }
  for (const MetricComparison& comparison : results.verdicts) {
    data["comparisons"].push_back(comparison_data(results, at_full_size(results, comparison)));
  }
  return data;
}

}  // namespace

std::string index_data(const std::string& title, const Results* results,
                       const std::vector<Subject>& subjects, const Axes& axes) {
  json data = {
      {"title", title},
      {"version", ORDERFS_VERSION},
      {"runs", json::array()},
      {"settings", settings_of(subjects.front())},
      {"axes", {{"files", axis_data(axes.files())}, {"devices", axis_data(axes.devices())}}},
      {"colours", actor_colours(subjects)},
      {"classes", class_labels()},
      {"headings",
       {{"actors", kActorHeadings},
        {"checkpoints", kCheckpointHeadings},
        {"stalls", kStallHeadings}}}};
  for (const Subject& subject : subjects) data["runs"].push_back(run_line(subject));
  if (results != nullptr) data["experiment"] = experiment_data(*results, subjects);
  return script_json(data);
}

}  // namespace orderfs::stats::report

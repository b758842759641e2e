#include <fmt/core.h>

#include "lab/results/compare.h"
#include "lab/results/render.h"
#include "lab/results/summary_parts.h"
#include "stats/results/change_text.h"
#include "stats/results/full_size.h"
#include "stats/results/sample.h"

namespace orderfs::lab {
namespace {

// Keeps the two parts whole where it can, so that neither is broken across lines.
void show_together(const std::string& head, const std::string& tail, const std::string& indent,
                   stats::TextLayout& page) {
  if (indent.size() + head.size() + 1 + tail.size() <= kMailWidth) {
    page.paragraph(head + " " + tail, indent);
    return;
  }
  page.paragraph(head, indent);
  page.paragraph(tail, indent + "  ");
}

void show_verdict(const stats::Results& results, const stats::MetricComparison& pair,
                  stats::TextLayout& page) {
  const stats::Metric metric = stats::metric_named(pair.metric);
  const stats::Change& change = pair.change;
  const bool first = pair.metric == results.metrics.front();
  const std::string arms = fmt::format("{} against {}: ", pair.arm, results.arms.front());
  if (change.withheld()) {
    page.paragraph((first ? arms : "") + stats::withheld_text(metric, change), first ? "" : "  ");
    return;
  }
  const std::string values =
      fmt::format("{} against {}{}", stats::value_text(metric, change.value),
                  stats::value_text(metric, change.baseline),
                  metric.needs == stats::Needs::requests ? ", modelled" : "");
  if (!first) {
    const std::string interval = change.has_interval()
                                     ? ", 95% interval " + stats::interval_text(metric, change)
                                 : change.identical ? ", identical in all pairs"
                                                    : "";
    show_together(fmt::format("{}: {}", metric.label, word_for(change.verdict)),
                  fmt::format("({}{}; {})", stats::change_text(metric, change), interval, values),
                  "  ", page);
    if (pair.spread.machines > 0)
      page.paragraph("over the assumed machines: " + stats::range_text(metric, pair.spread),
                     "    ");
    return;
  }
  show_together(arms + verdict_text(results, pair),
                fmt::format("({} {}{})", stats::change_text(metric, change), metric.label,
                            pair.pairs < 2 ? "" : ", " + stats::evidence_text(metric, pair)),
                "", page);
  page.paragraph(fmt::format("{}: {}", metric.label, values));
  if (pair.spread.machines == 0) return;
  page.paragraph(fmt::format("Range over {} assumed machines: {}; {}", pair.spread.machines,
                             stats::range_text(metric, pair.spread),
                             stats::influence_text(metric, pair.spread)));
}

// An arm that is alone has figures, but no verdict.
void show_lone_arm(const stats::Results& results, const ArmRuns& arm, stats::TextLayout& page) {
  page.paragraph(fmt::format("{}: no verdict, with no arm to compare", arm.arm), "");
  for (const std::string& name : results.metrics) {
    const stats::Metric metric = stats::metric_named(name);
    const std::vector<double> values = arm.each_figure(name);
    if (values.empty()) continue;
    page.paragraph(
        fmt::format("{}: {}", metric.label, stats::value_text(metric, stats::mean_of(values))));
  }
}

void show_verdicts(const stats::Results& results, int point, stats::TextLayout& page) {
  if (!results.swept.empty()) page.paragraph("At " + results.point_label(point) + ":", "");
  if (results.arms.size() == 1) show_lone_arm(results, {results, point, results.arms[0]}, page);
  for (auto arm = results.arms.begin() + 1; arm != results.arms.end(); ++arm) {
    for (const std::string& metric : results.metrics) {
      if (const stats::MetricComparison* pair = results.verdict(point, *arm, metric)) {
        show_verdict(results, stats::at_full_size(results, *pair), page);
      } else if (metric == results.metrics.front()) {
        page.paragraph(fmt::format("{} against {}: no verdict, as no pair of runs has {}", *arm,
                                   results.arms.front(), metric),
                       "");
      }
    }
  }
  page.blank_line();
}

}  // namespace

std::string summary_text(const stats::Results& results) {
  stats::TextLayout page(kMailWidth);
  for (int point = 0; point < std::ssize(results.points); ++point) {
    show_verdicts(results, point, page);
  }
  show_setup(results, page);
  show_caveats(results, page);
  show_tables(results, page);
  return page.text();
}

}  // namespace orderfs::lab

#include <fmt/core.h>

#include "stats/results/full_size.h"
#include "stats/results/sample.h"
#include "stats/summary/parts.h"
#include "stats/summary/render.h"
#include "stats/verdict/change_text.h"
#include "stats/verdict/compare.h"

namespace orderfs::stats {
namespace {

// Keeps the two parts whole where it can, so that neither is broken across lines.
void show_together(const std::string& head, const std::string& tail, const std::string& indent,
                   TextLayout& page) {
  if (indent.size() + head.size() + 1 + tail.size() <= kMailWidth) {
    page.paragraph(head + " " + tail, indent);
    return;
  }
  page.paragraph(head, indent);
  page.paragraph(tail, indent + "  ");
}

void show_verdict(const Results& results, const MetricComparison& pair, TextLayout& page) {
  const Metric metric = metric_named(pair.metric);
  const Change& change = pair.change;
  const bool first = pair.metric == results.metrics.front();
  const std::string arms = fmt::format("{} against {}: ", pair.arm, results.arms.front());
  if (change.withheld()) {
    page.paragraph((first ? arms : "") + withheld_text(metric, change), first ? "" : "  ");
    return;
  }
  const std::string values = fmt::format("{} against {}{}", value_text(metric, change.value),
                                         value_text(metric, change.baseline),
                                         metric.needs == Needs::requests ? ", modelled" : "");
  if (!first) {
    const std::string interval = change.has_interval()
                                     ? ", 95% interval " + interval_text(metric, change)
                                 : change.identical ? ", identical in all pairs"
                                                    : "";
    show_together(fmt::format("{}: {}", metric.label, word_for(change.verdict)),
                  fmt::format("({}{}; {})", change_text(metric, change), interval, values), "  ",
                  page);
    if (pair.spread.machines > 0)
      page.paragraph("over the assumed machines: " + range_text(metric, pair.spread), "    ");
    return;
  }
  show_together(arms + verdict_text(results, pair),
                fmt::format("({} {}{})", change_text(metric, change), metric.label,
                            pair.pairs < 2 ? "" : ", " + evidence_text(metric, pair)),
                "", page);
  page.paragraph(fmt::format("{}: {}", metric.label, values));
  if (pair.spread.machines == 0) return;
  page.paragraph(fmt::format("Range over {} assumed machines: {}; {}", pair.spread.machines,
                             range_text(metric, pair.spread), influence_text(metric, pair.spread)));
}

// An arm that is alone has figures, but no verdict.
void show_lone_arm(const Results& results, const ArmRuns& arm, TextLayout& page) {
  page.paragraph(fmt::format("{}: no verdict, with no arm to compare", arm.arm), "");
  for (const std::string& name : results.metrics) {
    const Metric metric = metric_named(name);
    const std::vector<double> values = arm.each_figure(name);
    if (values.empty()) continue;
    page.paragraph(fmt::format("{}: {}", metric.label, value_text(metric, mean_of(values))));
  }
}

void show_verdicts(const Results& results, int point, TextLayout& page) {
  if (!results.swept.empty()) page.paragraph("At " + results.point_label(point) + ":", "");
  if (results.arms.size() == 1) show_lone_arm(results, {results, point, results.arms[0]}, page);
  for (auto arm = results.arms.begin() + 1; arm != results.arms.end(); ++arm) {
    for (const std::string& metric : results.metrics) {
      if (const MetricComparison* pair = results.verdict(point, *arm, metric)) {
        show_verdict(results, at_full_size(results, *pair), page);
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

std::string summary_text(const Results& results) {
  TextLayout page(kMailWidth);
  for (int point = 0; point < std::ssize(results.points); ++point) {
    show_verdicts(results, point, page);
  }
  show_setup(results, page);
  show_caveats(results, page);
  show_tables(results, page);
  return page.text();
}

}  // namespace orderfs::stats

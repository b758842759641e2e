#include <fmt/core.h>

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
  const std::string values = fmt::format("{} against {}", value_text(metric, change.value),
                                         value_text(metric, change.baseline));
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

}  // namespace

void show_verdicts(const Results& results, TextLayout& page) {
  if (results.arms.size() == 1) {
    page.paragraph(fmt::format("{}: no verdict, with no arm to compare", results.arms[0]), "");
    for (const std::string& name : results.metrics) {
      if (const auto figure = ArmRuns(results, 0, results.arms[0]).figure(name))
        page.paragraph(fmt::format("{}: {}", metric_named(name).label, figure_text(*figure)));
    }
  }
  for (auto arm = results.arms.begin() + 1; arm != results.arms.end(); ++arm) {
    for (const std::string& metric : results.metrics) {
      if (const MetricComparison* pair = results.verdict(0, *arm, metric)) {
        show_verdict(results, *pair, page);
      } else if (metric == results.metrics.front()) {
        page.paragraph(fmt::format("{} against {}: no verdict, as no pair of runs has {}", *arm,
                                   results.arms.front(), metric),
                       "");
      }
    }
  }
}

std::string summary_text(const Results& results) {
  TextLayout page(kMailWidth);
  show_observed(results, page);
  if (results.unmatched()) return page.text();
  show_best(results, page);
  (results.swept.empty() ? show_verdicts : show_sweep)(results, page);
  show_requirements(results, page);
  page.blank_line();
  show_setup(results, page);
  const std::vector<std::string> caveats = caveats_of(results);
  page.blank_line();
  page.line(caveats.empty() ? "Caveats: None; no run failed or was flagged." : "Caveats:");
  for (const std::string& caveat : caveats) page.paragraph(caveat, "  - ");
  show_tables(results, page);
  return page.text();
}

}  // namespace orderfs::stats

// The answer to a goal, and to requirements.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "postgres/config_file.h"
#include "stats/summary/parts.h"
#include "stats/verdict/goal.h"
#include "stats/verdict/requirement.h"

namespace orderfs::stats {
namespace {

// They can be pasted into postgresql.conf, in which the other keys are comments.
void show_values(const Results& results, const TextMap& values, TextLayout& page) {
  page.blank_line();
  for (const auto& [key, value] : values) {
    const std::string name = key.substr(key.find('.') + 1);
    const bool idle = std::ranges::count(results.search.idle, key) != 0;
    page.line(fmt::format("    {}{}",
                          key.starts_with("server.")
                              ? fmt::format("{} = {}", name, postgres::quoted_value(value))
                              : fmt::format("# {} = {}", key, value),
                          idle ? "  # did not matter in its range" : ""));
  }
  page.blank_line();
}

void show_search(const Results& results, const std::string& aim, TextLayout& page) {
  const SearchRecord& search = results.search;
  if (search.runs == 0) return page.paragraph("The search has not ended yet.", "");
  const bool chosen = results.best == search.candidate;
  const bool better = beats_start(results);
  std::string finding = "Nothing is shown to meet the requirements. The nearest was";
  if (chosen && better) {
    finding = "This beats the start";
  } else if (chosen && outcome_of(results, 0, kStartArm) != Outcome::holds) {
    finding = "This meets the requirements, which the start is not shown to do";
  } else if (!results.best.empty()) {
    finding = "Nothing is shown to beat the start, so keep your settings. The nearest was";
  }
  page.paragraph(fmt::format("The goal is {}. {}:", aim, finding), "");
  show_values(results, search.candidate, page);
  page.paragraph(fmt::format("The search made {} runs at {} points. All figures below come from "
                             "further runs, with fresh seeds.",
                             search.runs, search.points),
                 "");
}

}  // namespace

void show_best(const Results& results, TextLayout& page) {
  if (results.goal.name.empty()) return;
  const std::string aim =
      fmt::format("the {} {}", results.goal.maximise ? "most" : "least", results.goal.name);
  if (results.trials) {
    page.paragraph(
        "These are a search's trials. The best of them flatters itself, so quote the "
        "folder above.",
        "");
  } else if (!results.searched.empty()) {
    show_search(results, aim, page);
  } else if (results.best.empty()) {
    page.paragraph("No point is shown to meet the requirements.", "");
  } else {
    page.paragraph(fmt::format("The goal is {}. This point leads, which may be its luck:", aim),
                   "");
    show_values(results, results.best, page);
  }
}

void show_requirements(const Results& results, TextLayout& page) {
  constexpr std::ptrdiff_t kMostShown = 12;
  std::vector<Check> checks = results.checks;
  if (checks.empty()) return;
  page.blank_line();
  page.paragraph(
      fmt::format("{} of {} checks of the requirements hold",
                  std::ranges::count(checks, Outcome::holds, &Check::outcome), checks.size()),
      "");
  std::stable_partition(checks.begin(), checks.end(),
                        [](auto& one) { return one.outcome != Outcome::holds; });
  for (Check& check : std::span(checks).first(std::min(kMostShown, std::ssize(checks)))) {
    if (!results.swept.empty()) check.arm += " at " + results.point_label(check.point);
    page.paragraph(check_text(check), "  - ");
  }
  if (std::ssize(checks) > kMostShown) page.paragraph("The others are in results.json.");
}

}  // namespace orderfs::stats

#include <fmt/core.h>

#include <cmath>

#include "stats/format/numbers.h"
#include "stats/format/text_layout.h"
#include "stats/text/text.h"

namespace orderfs::stats {
namespace {

std::string figure_text(std::optional<double> value, Difference::Unit unit) {
  if (!value) return "-";
  switch (unit) {
    case Difference::Unit::count:
      return grouped(std::llround(*value));
    case Difference::Unit::bytes:
      return mean_size(value);
    case Difference::Unit::seconds:
      return human_duration(from_seconds(*value));
    case Difference::Unit::share:
      return percent(value);
    default:
      return decimal(value);
  }
}

std::string change_text(const Difference::Figure& figure) {
  const std::optional<double> difference = figure.difference();
  if (!difference) return "-";
  if (*difference == 0) return "same";
  if (figure.unit == Difference::Unit::share)
    return fmt::format("{:+.1f} points", 100 * *difference);
  const std::optional<double> change = figure.change();
  return change ? fmt::format("{:+.1f}%", 100 * *change) : "from 0";
}

// Leaves out the figures that are missing or 0 on both sides. Several groups are told apart by
// their titles.
void add_figure_table(TextLayout& layout, std::string_view title,
                      const std::vector<Difference::Group>& groups) {
  std::vector<TextLayout::Row> rows{{"<", "A", "B", "change"}};
  for (const Difference::Group& group : groups) {
    const std::string lead = groups.size() > 1 ? group.title + ": " : "";
    for (const Difference::Figure& figure : group.figures) {
      if (figure.a.value_or(0) == 0 && figure.b.value_or(0) == 0) continue;
      rows.push_back({lead + std::string(figure.label), figure_text(figure.a, figure.unit),
                      figure_text(figure.b, figure.unit), change_text(figure)});
    }
  }
  if (rows.size() == 1) return;
  layout.heading(title, groups.front().basis);
  layout.table(std::move(rows));
}

void add_differing_settings(TextLayout& layout, const Difference& difference) {
  const auto settings = difference.settings();
  if (settings.empty()) return layout.paragraph("the same at the start", "Settings  ");
  const auto shown = [](const std::optional<std::string>& value) {
    return value.value_or("").empty() ? "(none)" : *value;
  };
  layout.heading("Settings that differ at the start");
  for (const auto& [key, setting] : settings) {
    layout.paragraph(fmt::format("{}: {} -> {}", key, shown(setting.a), shown(setting.b)));
  }
}

}  // namespace

std::string to_text(const Difference& difference) {
  TextLayout layout;
  const std::pair<std::string, const Difference::Side*> sides[] = {{"A", &difference.a},
                                                                   {"B", &difference.b}};
  for (const auto& [letter, side] : sides) {
    layout.paragraph(fmt::format("{}, {} to {}", side->name, moment(side->summary.run.begin),
                                 moment(side->summary.run.end)),
                     fmt::format("{:<10}", letter));
  }
  for (const auto& [letter, side] : sides) {
    for (const std::string& warning : side->summary.warnings) {
      layout.paragraph(fmt::format("{}: {}", letter, warning), "Warning   ");
    }
  }
  for (const std::string& warning : difference.warnings()) layout.paragraph(warning, "Warning   ");
  add_differing_settings(layout, difference);

  for (const auto& group : difference.groups()) add_figure_table(layout, group.title, {group});
  const std::vector<Difference::Group> roles = difference.roles();
  if (roles.size() > 1) add_figure_table(layout, "By role", roles);
  layout.blank_line();
  layout.paragraph(
      "Each side is one recording, so a change may be chance. An experiment repeats its runs, and "
      "gives an interval.",
      "");
  return layout.text();
}

}  // namespace orderfs::stats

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

// Leaves out the figures that are missing or 0 on both sides.
void add_figure_rows(std::vector<TextLayout::Row>& rows, const Difference::Group& group,
                     const std::string& lead) {
  for (const Difference::Figure& figure : group.figures) {
    if (figure.a.value_or(0) == 0 && figure.b.value_or(0) == 0) continue;
    rows.push_back({lead + std::string(figure.label), figure_text(figure.a, figure.unit),
                    figure_text(figure.b, figure.unit), change_text(figure)});
  }
}

void add_figure_table(TextLayout& layout, std::string_view title, std::string_view basis,
                      std::vector<TextLayout::Row> rows) {
  if (rows.empty()) return;
  rows.insert(rows.begin(), {"<", "A", "B", "change"});
  layout.heading(title, basis);
  layout.table(std::move(rows));
}

void add_differing_settings(TextLayout& layout, const Difference& difference) {
  const std::vector<Difference::Setting> settings = difference.settings();
  if (settings.empty()) return layout.paragraph("the same at the start", "Settings  ");
  const auto shown = [](const std::optional<std::string>& value) {
    return value.value_or("").empty() ? "(none)" : *value;
  };
  layout.heading("Settings that differ at the start");
  for (const Difference::Setting& setting : settings) {
    layout.paragraph(fmt::format("{}: {} -> {}", setting.key, shown(setting.a), shown(setting.b)));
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

  for (const Difference::Group& group : difference.groups()) {
    std::vector<TextLayout::Row> rows;
    add_figure_rows(rows, group, "");
    add_figure_table(layout, group.title, group.basis, std::move(rows));
  }
  if (const std::vector<Difference::Group> roles = difference.roles(); roles.size() > 1) {
    std::vector<TextLayout::Row> rows;
    for (const Difference::Group& role : roles) add_figure_rows(rows, role, role.title + ": ");
    add_figure_table(layout, "By role", roles.front().basis, std::move(rows));
  }
  layout.blank_line();
  layout.paragraph(
      "Each side is one recording, so a change may be chance. An experiment repeats its runs, and "
      "gives an interval.",
      "");
  return layout.text();
}

}  // namespace orderfs::stats

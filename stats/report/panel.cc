#include "stats/report/panel.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "stats/report/tables.h"

namespace orderfs::stats::report {
namespace {

constexpr std::string_view kRuleColour = "#aab1b8";

// The least of 1, 2 or 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (decade * factor >= least) return decade * factor;
  }
  return 10 * decade;
}

}  // namespace

Panel::Panel(Svg& svg, const Box& area, const Subject& subject, double from, double to,
             std::string_view vertical_title)
    : svg_(svg), area_(area), subject_(subject), from_(from), to_(to) {
  if (subject.recording) {
    for (const postgres::Checkpoint& phases : subject.recording->phases) {
      shade(phases.begin, phases.sync_begin, kWritingColour);
      shade(phases.sync_begin, phases.end, kSyncingColour);
    }
  }
  svg.stroke(fmt::format("M{} {}V{}H{}", area.x, area.y, area.bottom(), area.right()), kRuleColour);
  svg.text(area.x - 58, area.y + area.height / 2, vertical_title,
           {.anchor = "middle", .upright = true});
  const double step = round_step((to - from) * 65 / area.width);
  for (auto i = std::llround(std::ceil(from / step)); i * step <= to; ++i) {
    svg.text(x_of(i * step), area.bottom() + 14, fmt::format("{:.10g} s", i * step),
             {.anchor = "middle"});
  }
}

void Panel::draw_transfers(const Axes& axes, bool issued, const Palette& palette) {
  if (!subject_.recording) {
    svg_.text(area_.x + 8, area_.y + 16, "no trace");
    return;
  }
  for (const auto& [name, colour] : palette) {
    for (const Cloud& cloud : subject_.recording->clouds.all()) {
      if (cloud.points.empty() || (cloud.kind != Cloud::Kind::written) != issued) continue;
      if (cloud_name(*subject_.recording, cloud) == name)
        svg_.stroke(marks_of(cloud, axes), colour, 1.5, 0.85);
    }
  }
  label_zones(issued ? axes.devices() : axes.files());
  if (!issued) label_files(axes);
}

void Panel::draw_throughput(double most_tps) {
  const TransactionBins& bins = subject_.run->bins;
  const double width = bins.width_s * subject_.time_factor();
  std::string path;
  for (std::size_t i = 0; i < bins.tps.size(); ++i) {
    const double start = subject_.seconds(Time(from_seconds(bins.start_s + i * bins.width_s)));
    if (start + width <= from_ || start >= to_) continue;
    path += fmt::format("{}{:.1f} {:.1f}H{:.1f}", path.empty() ? 'M' : 'L', x_of(start),
                        y_of(bins.tps[i] * subject_.rate_factor() / most_tps), x_of(start + width));
  }
  svg_.stroke(path, "#1c2127", 1.5);
  const double step = round_step(most_tps / 4);
  for (int i = 0; i * step <= most_tps; ++i) {
    label_height(i * step / most_tps, fmt::format("{:.10g}", i * step));
  }
}

double Panel::x_of(double seconds) const {
  return area_.x + std::clamp((seconds - from_) / (to_ - from_), 0.0, 1.0) * area_.width;
}

void Panel::shade(Time from, Time to, std::string_view colour) {
  const double left = x_of(subject_.seconds(from));
  const double right = x_of(subject_.seconds(std::min(to, subject_.recording->end)));
  if (right > left)
    svg_.rectangle({left, area_.y, std::max(right - left, 1.0), area_.height}, colour);
}

void Panel::label_height(double height, std::string_view text) {
  svg_.text(area_.x - 4, y_of(height) + 4, text, {.anchor = "end"});
}

// A thin zone gets its name and a tall one a scale.
void Panel::label_zones(const Axis& axis) {
  for (const Axis::Stretch& zone : axis.zones) {
    const double bottom = axis.height_of(zone.start);
    const double tall = zone.share * area_.height;
    svg_.stroke(fmt::format("M{} {:.1f}h{}", area_.x, y_of(bottom), area_.width), kRuleColour);
    if (tall < 60) {
      label_height(bottom + zone.share / 2, zone.label == "other files" ? "other" : zone.label);
      continue;
    }
    const std::uint64_t step =
        std::bit_ceil(static_cast<std::uint64_t>(zone.pages * 30 / tall) + 1);
    for (std::uint64_t above = step - zone.first_page % step; above < zone.pages; above += step) {
      if (above * tall < zone.pages * 10.0) continue;
      label_height(axis.height_of(zone.start, above),
                   human_size((zone.first_page + above) * kPageSize));
    }
  }
}

// Those that are tall enough.
void Panel::label_files(const Axes& axes) {
  const Axis& axis = axes.files();
  const std::map<std::uint64_t, std::string> own = axes.own_labels(*subject_.recording);
  const Lettering lettering{.colour = "#1c2127"};
  for (const Axis::Stretch& file : axis.files) {
    const double top = y_of(axis.height_of(file.start, file.pages));
    const std::string label = clipped(own.contains(file.start) ? own.at(file.start) : file.label);
    const double width = label.size() * lettering.letter_width();
    if (y_of(axis.height_of(file.start)) - top < 14 || width > area_.width) continue;
    svg_.stroke(fmt::format("M{} {:.1f}h{}", area_.x, top, area_.width), kRuleColour);
    svg_.rectangle({area_.x + 2, top + 1, width, 13}, "white", 0.85);
    svg_.text(area_.x + 4, top + 11, label, lettering);
  }
}

// A path with an upright stroke for each transfer. Those that start on one pixel share a stroke,
// which bounds the picture's size.
std::string Panel::marks_of(const Cloud& cloud, const Axes& axes) const {
  const bool written = cloud.kind == Cloud::Kind::written;
  const Axis& axis = written ? axes.files() : axes.devices();
  const std::vector<std::int64_t> positions =
      written ? axes.file_positions(*subject_.recording, cloud) : axes.device_positions(cloud);
  std::map<std::pair<long, long>, long> lengths;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const Cloud::Point& point = cloud.points[i];
    const long bottom = std::lround(y_of(axis.height_of(positions[i])));
    long& length = lengths[{std::lround(x_of(subject_.seconds(point.time))), bottom + 1}];
    length = std::max(
        {length, 2L, bottom - std::lround(y_of(axis.height_of(positions[i], point.pages)))});
  }
  std::string path;
  for (const auto& [start, length] : lengths) {
    path += fmt::format("M{} {}v-{}", start.first, start.second, length);
  }
  return path;
}

}  // namespace orderfs::stats::report

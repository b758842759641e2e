#include "stats/report/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "stats/report/findings.h"
#include "stats/report/provenance.h"
#include "stats/report/svg.h"
#include "stats/report/tables.h"
#include "stats/results/full_size.h"
#include "stats/verdict/change_text.h"

namespace orderfs::stats::report {
namespace {

constexpr double kMargin = 20;
constexpr double kAxisRoom = 70;
constexpr Lettering kBody{.size = 13, .colour = "#1c2127"};
constexpr Lettering kHeading{.size = 14, .colour = "#1c2127", .bold = true};
constexpr Lettering kWarning{.size = 12, .colour = "#7a4100"};
constexpr std::string_view kRuleColour = "#aab1b8";
constexpr std::string_view kWritingColour = "#fdf5e0";
constexpr std::string_view kSyncingColour = "#d9c9a0";

// The least of 1, 2 or 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (decade * factor >= least) return decade * factor;
  }
  return 10 * decade;
}

std::string verdict_line(const Results& results, const MetricComparison& comparison) {
  const Metric metric = metric_named(comparison.metric);
  const Change& change = comparison.change;
  if (change.withheld()) {
    return fmt::format("{} against {}: {}", comparison.arm, results.arms.front(),
                       withheld_text(metric, change));
  }
  const bool virtual_clock = std::ranges::any_of(results.runs, &RunResult::virtual_clock);
  return fmt::format("{}, {}: {} {} against {} {}, {} ({}): {}", metric.label,
                     basis_of(metric, virtual_clock), comparison.arm,
                     value_text(metric, change.value), results.arms.front(),
                     value_text(metric, change.baseline), change_text(metric, change),
                     evidence_text(metric, comparison), verdict_text(results, comparison));
}

// One run's plot, whose time runs from `from` to `to` seconds. Labels lie outside its area.
struct Panel {
  Svg& svg;
  const Subject& subject;
  Box area;
  double from;
  double to;

  double x_of(double seconds) const {
    return area.x + std::clamp((seconds - from) / (to - from), 0.0, 1.0) * area.width;
  }
  double y_of(double height) const { return area.y + (1 - height) * area.height; }
  void rule(double height) const {
    svg.stroke(fmt::format("M{} {:.1f}h{}", area.x, y_of(height), area.width), kRuleColour);
  }
  void label(double height, std::string_view text) const {
    svg.text(area.x - 4, y_of(height) + 4, text, {.anchor = "end"});
  }

  void draw_frame(std::string_view title) const {
    const auto shade = [this](Time begin, Time end, std::string_view colour) {
      const double left = x_of(subject.seconds(begin));
      const double width = x_of(subject.seconds(std::min(end, subject.recording->end))) - left;
      if (width > 0) svg.rectangle({left, area.y, std::max(width, 1.0), area.height}, colour);
    };
    if (subject.recording) {
      for (const postgres::Checkpoint& phases : subject.recording->phases) {
        shade(phases.begin, phases.sync_begin, kWritingColour);
        shade(phases.sync_begin, phases.end, kSyncingColour);
      }
    }
    svg.stroke(fmt::format("M{} {}v{}h{}", area.x, area.y, area.height, area.width), kRuleColour);
    svg.text(area.x - 58, y_of(0.5), title, {.anchor = "middle", .upright = true});
    const double step = round_step((to - from) * 65 / area.width);
    for (auto i = std::llround(std::ceil(from / step)); i * step <= to; ++i)
      svg.text(x_of(i * step), y_of(0) + 14, fmt::format("{:.10g} s", i * step),
               {.anchor = "middle"});
  }

  // A path with an upright stroke for each transfer. Those that start on one pixel share a stroke,
  // which bounds the picture's size.
  std::string marks_of(const Cloud& cloud, const Axes& axes) const {
    const Axis& axis = cloud.issued() ? axes.devices() : axes.files();
    const auto positions = axes.positions(*subject.recording, cloud, cloud.issued());
    std::map<std::pair<long, long>, long> lengths;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const Cloud::Point& point = cloud.points[i];
      const long bottom = std::lround(y_of(axis.height_of(positions[i])));
      const long top = std::lround(y_of(axis.height_of(positions[i], point.pages)));
      long& length = lengths[{std::lround(x_of(subject.seconds(point.time))), bottom + 1}];
      length = std::max({length, 2L, bottom - top});
    }
    std::string path;
    for (const auto& [start, length] : lengths)
      path += fmt::format("M{} {}v-{}", start.first, start.second, length);
    return path;
  }

  // A thin zone gets its name and a tall one a scale.
  void label_zones(const Axis& axis) const {
    for (const Axis::Stretch& zone : axis.zones) {
      const double tall = zone.share * area.height;
      rule(axis.height_of(zone.start));
      if (tall < 60) {
        label(axis.height_of(zone.start) + zone.share / 2,
              zone.label == "other files" ? "other" : zone.label);
        continue;
      }
      const auto step = std::bit_ceil(static_cast<std::uint64_t>(zone.pages * 30 / tall) + 1);
      for (std::uint64_t above = step - zone.first_page % step; above < zone.pages; above += step) {
        if (above * tall < zone.pages * 10.0) continue;
        label(axis.height_of(zone.start, above), human_size((zone.first_page + above) * kPageSize));
      }
    }
  }

  // Numbers those that are tall enough, beside the area, and returns the key to the numbers.
  std::string number_files(const Axis& axis) const {
    std::vector<std::string> key;
    for (auto file = axis.files.rbegin(); file != axis.files.rend(); ++file) {
      const double bottom = axis.height_of(file->start);
      const double top = axis.height_of(file->start, file->pages);
      if ((top - bottom) * area.height < 14) continue;
      for (const double edge : {bottom, top}) rule(edge);
      key.push_back(fmt::format("{}: {}", key.size() + 1, clipped(file->label)));
      svg.text(area.x + area.width + 3, y_of((bottom + top) / 2) + 4, std::to_string(key.size()));
    }
    return fmt::to_string(fmt::join(key, ", "));
  }

  void draw_throughput(double most) const {
    const TransactionBins& bins = subject.run->bins;
    const double width = bins.width_s * subject.time_factor();
    std::string path;
    for (std::size_t i = 0; i < bins.tps.size(); ++i) {
      const double start = subject.seconds(Time(from_seconds(bins.start_s))) + i * width;
      if (start + width <= from || start >= to) continue;
      path += fmt::format("{}{:.1f} {:.1f}H{:.1f}", path.empty() ? 'M' : 'L', x_of(start),
                          y_of(bins.tps[i] * subject.rate_factor() / most), x_of(start + width));
    }
    svg.stroke(path, kBody.colour, 1.5);
    const double step = round_step(most / 4);
    for (int i = 0; i * step <= most; ++i) label(i * step / most, fmt::format("{:.10g}", i * step));
  }
};

// Draws from the top down.
class HeadlinePicture {
 public:
  HeadlinePicture(const Results& results, const std::vector<Subject>& subjects, const Axes& axes)
      : results_(results), axes_(axes), palette_(actor_colours(subjects)) {
    const int point = results.arms.empty() ? 0 : subjects[0].run->point;
    std::vector<double> edges;
    for (const std::size_t i : typical_runs(results, subjects, point)) {
      const Subject& subject = *columns_.emplace_back(&subjects[i]);
      if (const auto& recording = subject.recording) {
        edges.insert(edges.end(),
                     {subject.seconds(recording->begin), subject.seconds(recording->end)});
      } else {
        const double length = subject.run->ok() ? subject.run->end_s - subject.run->begin_s : 0;
        edges.insert(edges.end(), {0, length * subject.time_factor()});
      }
    }
    from_ = std::ranges::min(edges);
    to_ = std::max(std::ranges::max(edges), from_ + 1e-3);
    width_ = columns_.size() > 2 ? 1500 : 1100;
  }

  std::string draw() {
    write(results_.title, {.size = 21, .colour = kBody.colour, .bold = true});
    write_outcome();
    write_column_heads();
    draw_transfers(false);
    draw_transfers(true);
    if (!results_.arms.empty()) draw_throughput();
    draw_key();
    write(fmt::format("Across: time from the start of the {}. Made by orderfs {}.",
                      results_.arms.empty() ? "trace" : "measurement", ORDERFS_VERSION),
          {});
    return svg_.document(width_, y_ + kMargin);
  }

 private:
  void write(std::string_view words, const Lettering& lettering) {
    y_ = svg_.paragraph(kMargin, y_, width_ - 2 * kMargin, words, lettering) + 3;
  }

  // `draw` fills each run's panel, and returns where it ended.
  void draw_row(double height, auto draw) {
    const double share = std::floor((width_ - kMargin) / columns_.size());
    Box area{kMargin + kAxisRoom, std::round(y_), share - kAxisRoom - kMargin, height};
    for (const Subject* subject : columns_) {
      y_ = std::max(y_, draw(Panel{svg_, *subject, area, from_, to_}) + 6);
      area.x += share;
    }
  }

  void write_outcome() {
    write(results_.note, {.size = 12});
    for (const MetricComparison& comparison : results_.verdicts) {
      const std::string point = results_.point_label(comparison.point);
      write(point + (point.empty() ? "" : ": ") + verdict_line(results_, comparison), kBody);
      write(spread_remark(metric_named(comparison.metric), comparison.spread), {.size = 12});
    }
    write(assumptions_text(results_), {.size = 12});
    for (const std::string& caveat : caveats_of(results_, {})) write(caveat, kWarning);
  }

  void write_column_heads() {
    draw_row(0, [this](const Panel& panel) {
      const Subject& subject = panel.subject;
      double y = panel.area.y + 10;
      const auto add = [&](std::string_view words, const Lettering& lettering) {
        y = svg_.paragraph(panel.area.x, y, panel.area.width, words, lettering);
      };
      add(clipped(subject.name), kHeading);
      if (subject.run != nullptr) add(results_.point_label(subject.run->point), kBody);
      add(subject.provenance, kBody);
      for (const std::string& flag : subject.flags) add(flag, kWarning);
      add(shrinking_text(subject).value_or(""), kWarning);
      if (!subject.recording) return y;
      for (const std::string& warning : subject.recording->summary.warnings) add(warning, {});
      return y;
    });
  }

  void draw_transfers(bool issued) {
    std::set<std::string> titles;
    bool sampled = false;
    for (const Subject* subject : columns_) {
      if (!subject->recording) continue;
      const Summary& summary = subject->recording->summary;
      for (const Cloud& cloud : subject->recording->clouds.all()) {
        if (cloud.seen == 0 || cloud.issued() != issued) continue;
        titles.insert(issued ? "what the device received · " + summary.requests_label()
                             : written_remark(summary) + " · " + basis_name(summary.call_basis()));
        sampled = sampled || cloud.points.size() < cloud.seen;
      }
    }
    if (titles.empty()) return;
    write(fmt::format("As {}: {}{}", issued ? "issued" : "written", fmt::join(titles, ", or "),
                      sampled ? " (a sample)" : ""),
          kHeading);
    const Axis& axis = issued ? axes_.devices() : axes_.files();
    draw_row(220, [&](const Panel& panel) {
      panel.draw_frame(issued ? "address on the device" : "place in the files");
      panel.label_zones(axis);
      if (panel.subject.recording) draw_clouds(panel, issued);
      const std::string key = panel.subject.recording ? panel.number_files(axis) : "no trace";
      return svg_.paragraph(panel.area.x, panel.y_of(0) + 18, panel.area.width, key, {});
    });
  }

  void draw_clouds(const Panel& panel, bool issued) {
    const Recording& recording = *panel.subject.recording;
    for (const auto& [name, colour] : palette_) {
      for (const Cloud& cloud : recording.clouds.all()) {
        if (cloud.points.empty() || cloud.issued() != issued) continue;
        if (cloud.name(recording.summary.actor_names) != name) continue;
        svg_.stroke(panel.marks_of(cloud, axes_), colour, 1.5);
        drawn_.insert(name);
      }
    }
  }

  void draw_throughput() {
    double most = 0;
    for (const Subject* subject : columns_) {
      for (const double tps : subject->run->bins.tps)
        most = std::max(most, tps * subject->rate_factor());
    }
    if (most == 0) return;
    write(fmt::format("Transactions a second ({})", columns_[0]->load_basis()), kHeading);
    draw_row(90, [most](const Panel& panel) {
      panel.draw_frame("tps");
      panel.draw_throughput(1.1 * most);
      return panel.y_of(0) + 18;
    });
  }

  void draw_key() {
    Palette key(palette_.rbegin(), palette_.rend());
    std::erase_if(key, [this](const auto& entry) { return !drawn_.contains(entry.first); });
    if (std::ranges::any_of(columns_, [](const Subject* one) {
          return one->recording && !one->recording->phases.empty();
        })) {
      key.emplace_back("checkpoint writing", kWritingColour);
      key.emplace_back("checkpoint syncing", kSyncingColour);
    }
    double x = kMargin;
    for (const auto& [name, colour] : key) {
      const double width = 30 + name.size() * kBody.letter_width();
      if (x + width > width_) std::tie(x, y_) = std::pair(kMargin, y_ + 18);
      svg_.rectangle({x, y_, 12, 12}, kRuleColour);
      svg_.rectangle({x + 1, y_ + 1, 10, 10}, colour);
      svg_.text(x + 17, y_ + 11, name, kBody);
      x += width;
    }
    y_ += 20;
  }

  const Results& results_;
  const Axes& axes_;
  Palette palette_;
  std::vector<const Subject*> columns_;
  std::set<std::string> drawn_;  // the names of the clouds
  double from_ = 0;
  double to_ = 0;
  double width_ = 0;
  double y_ = kMargin;
  Svg svg_;
};

}  // namespace

std::string headline_picture(const Results& results, const std::vector<Subject>& subjects,
                             const Axes& axes) {
  return HeadlinePicture(results, subjects, axes).draw();
}

}  // namespace orderfs::stats::report

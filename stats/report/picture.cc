#include "stats/report/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "stats/report/panel.h"
#include "stats/report/provenance.h"
#include "stats/report/tables.h"
#include "stats/report/typical.h"
#include "stats/results/full_size.h"
#include "stats/verdict/change_text.h"

namespace orderfs::stats::report {
namespace {

constexpr std::size_t kMostColumns = 4;
constexpr double kMargin = 20;
constexpr double kAxisRoom = 70;
constexpr Lettering kBody{.size = 13, .colour = "#1c2127"};
constexpr Lettering kHeading{.size = 14, .colour = "#1c2127", .bold = true};
constexpr Lettering kWarning{.size = 12, .colour = "#7a4100"};

std::string verdict_line(const Results& results, const MetricComparison& comparison) {
  const Metric metric = metric_named(comparison.metric);
  const Change& change = comparison.change;
  if (change.withheld()) {
    return fmt::format("{} against {}: {}", comparison.arm, results.arms.front(),
                       withheld_text(metric, change));
  }
  const bool virtual_clock = std::ranges::any_of(results.runs, &RunResult::virtual_clock);
  return fmt::format("{}, {}: {} {} against {} {}, {} ({}): {}", metric.label,
                     metric_basis(metric, virtual_clock), comparison.arm,
                     value_text(metric, change.value), results.arms.front(),
                     value_text(metric, change.baseline), change_text(metric, change),
                     evidence_text(metric, comparison), verdict_text(results, comparison));
}

// Draws from the top down.
class HeadlinePicture {
 public:
  HeadlinePicture(const Results* results, const std::vector<Subject>& subjects, const Axes& axes)
      : results_(results), axes_(axes), palette_(actor_colours(subjects)) {
    std::vector<std::size_t> chosen(subjects.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    if (results != nullptr) chosen = typical_runs(*results, subjects, subjects[0].run->point);
    chosen.resize(std::min(chosen.size(), kMostColumns));
    for (const std::size_t i : chosen) columns_.push_back(&subjects[i]);
    width_ = columns_.size() > 2 ? 1500 : 1100;
    find_span();
  }

  std::string draw(const std::string& title) {
    write(title, {.size = 21, .colour = kBody.colour, .bold = true});
    if (results_ != nullptr) write_outcome();
    write_column_heads();
    draw_transfers(false);
    draw_transfers(true);
    if (results_ != nullptr) draw_throughput();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      svg_.text(area(i, 0).x + area(i, 0).width / 2, y_ + 6,
                results_ != nullptr ? "time from the start of the measurement"
                                    : "time from the start of the trace",
                {.anchor = "middle"});
    }
    y_ += 18;
    draw_key();
    write("Made by orderfs " ORDERFS_VERSION ".", {});
    return svg_.document(width_, y_ + kMargin);
  }

 private:
  void find_span() {
    std::vector<double> edges;
    for (const Subject* subject : columns_) {
      if (const auto& recording = subject->recording) {
        edges.insert(edges.end(),
                     {subject->seconds(recording->begin), subject->seconds(recording->end)});
      } else if (subject->run->ok()) {
        edges.insert(edges.end(), {0, subject->seconds(Time(from_seconds(subject->run->end_s)))});
      }
    }
    if (edges.empty()) return;
    from_ = std::ranges::min(edges);
    to_ = std::max(std::ranges::max(edges), from_ + 1e-3);
  }

  Box area(std::size_t column, double height) const {
    const double share = std::floor((width_ - kMargin) / columns_.size());
    return {kMargin + column * share + kAxisRoom, std::round(y_), share - kAxisRoom - kMargin,
            height};
  }

  void write(std::string_view words, const Lettering& lettering) {
    y_ = svg_.paragraph(kMargin, y_, width_ - 2 * kMargin, words, lettering) + 3;
  }

  void write_outcome() {
    write(results_->note, {.size = 12});
    for (const MetricComparison& stored : results_->verdicts) {
      const MetricComparison comparison = at_full_size(*results_, stored);
      const std::string point = results_->point_label(comparison.point);
      write(fmt::format("{}{}{}", point, point.empty() ? "" : ": ",
                        verdict_line(*results_, comparison)),
            kBody);
      if (const Spread& spread = comparison.spread; spread.machines > 0) {
        const Metric metric = metric_named(comparison.metric);
        write(fmt::format("Over {} assumed machines {}: {}.", spread.machines,
                          range_text(metric, spread), spread_remark(metric, spread)),
              {.size = 12});
      }
    }
    write(assumptions_text(*results_), {.size = 12});
    for (const std::string& warning : results_->warnings) write(warning, kWarning);
  }

  void write_column_heads() {
    double lowest = y_;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Subject& subject = *columns_[i];
      const Box box = area(i, 0);
      double y = y_ + 10;
      const auto add = [&](std::string_view words, const Lettering& lettering) {
        y = svg_.paragraph(box.x, y, box.width, words, lettering);
      };
      add(clipped(subject.name), kHeading);
      if (results_ != nullptr) add(results_->point_label(subject.run->point), kBody);
      add(subject.provenance, kBody);
      for (const std::string& flag : subject.flags) add(flag, kWarning);
      add(shrinking_text(subject).value_or(""), kWarning);
      if (subject.recording) {
        for (const std::string& warning : subject.recording->summary.warnings) add(warning, {});
      }
      lowest = std::max(lowest, y);
    }
    y_ = lowest + 6;
  }

  void draw_transfers(bool issued) {
    constexpr double kHeight = 220;
    std::set<std::string> bases;
    std::set<std::string> origins;
    bool sampled = false;
    for (const Subject* subject : columns_) {
      if (!subject->recording) continue;
      const Summary& summary = subject->recording->summary;
      for (const Cloud& cloud : subject->recording->clouds.all()) {
        if (cloud.seen == 0 || (cloud.kind != Cloud::Kind::written) != issued) continue;
        bases.insert(issued ? summary.requests_label() : basis_name(summary.call_basis()));
        origins.insert(written_remark(summary));
        drawn_.insert(cloud_name(*subject->recording, cloud));
        sampled = sampled || cloud.points.size() < cloud.seen;
      }
    }
    if (bases.empty()) return;
    write(fmt::format("{} ({}{})",
                      issued ? "As issued: what the device received"
                             : fmt::format("As written: {}", fmt::join(origins, ", or ")),
                      fmt::join(bases, ", "), sampled ? "; a sample" : ""),
          kHeading);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Panel(svg_, area(i, kHeight), *columns_[i], from_, to_,
            issued ? "address on the device" : "place in the files")
          .draw_transfers(axes_, issued, palette_);
    }
    y_ += kHeight + 24;
  }

  void draw_throughput() {
    constexpr double kHeight = 90;
    double most = 0;
    for (const Subject* subject : columns_) {
      for (const double tps : subject->run->bins.tps)
        most = std::max(most, tps * subject->rate_factor());
    }
    if (most == 0) return;
    write(fmt::format("Transactions a second ({})",
                      transaction_basis(columns_[0]->run->virtual_clock)),
          kHeading);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Panel(svg_, area(i, kHeight), *columns_[i], from_, to_, "tps").draw_throughput(1.1 * most);
    }
    y_ += kHeight + 24;
  }

  void draw_key() {
    double x = kMargin;
    const auto add = [&](std::string_view name, std::string_view colour) {
      const double width = 30 + name.size() * kBody.letter_width();
      if (x + width > width_) {
        x = kMargin;
        y_ += 18;
      }
      svg_.rectangle({x, y_, 12, 12}, "#aab1b8");
      svg_.rectangle({x + 1, y_ + 1, 10, 10}, colour);
      svg_.text(x + 17, y_ + 11, name, kBody);
      x += width;
    };
    for (auto entry = palette_.rbegin(); entry != palette_.rend(); ++entry) {
      if (drawn_.contains(entry->first)) add(entry->first, entry->second);
    }
    if (std::ranges::any_of(columns_, [](const Subject* one) {
          return one->recording && !one->recording->phases.empty();
        })) {
      add("checkpoint writing", kWritingColour);
      add("checkpoint syncing", kSyncingColour);
    }
    y_ += 20;
  }

  const Results* results_;
  const Axes& axes_;
  Palette palette_;
  std::vector<const Subject*> columns_;
  std::set<std::string> drawn_;  // the names of the clouds
  double from_ = 0;
  double to_ = 1;
  double width_ = 0;
  double y_ = kMargin;
  Svg svg_;
};

}  // namespace

std::string headline_picture(const std::string& title, const Results* results,
                             const std::vector<Subject>& subjects, const Axes& axes) {
  return HeadlinePicture(results, subjects, axes).draw(title);
}

}  // namespace orderfs::stats::report

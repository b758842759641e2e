// One run's plot over time, in the headline picture.
#pragma once

#include <string_view>

#include "stats/report/axes.h"
#include "stats/report/palette.h"
#include "stats/report/subject.h"
#include "stats/report/svg.h"

namespace orderfs::stats::report {

inline constexpr std::string_view kWritingColour = "#fdf5e0";
inline constexpr std::string_view kSyncingColour = "#d9c9a0";

class Panel {
 public:
  // Draws the checkpoints and the axes, whose labels lie outside `area`. Time runs from `from` to
  // `to`, in seconds.
  Panel(Svg& svg, const Box& area, const Subject& subject, double from, double to,
        std::string_view vertical_title);

  // The write calls by their place in the files, or the requests by their address.
  void draw_transfers(const Axes& axes, bool issued, const Palette& palette);
  void draw_throughput(double most_tps);

 private:
  double x_of(double seconds) const;
  double y_of(double height) const { return area_.bottom() - height * area_.height; }
  void shade(Time from, Time to, std::string_view colour);
  void label_height(double height, std::string_view text);
  void label_zones(const Axis& axis);
  void label_files(const Axes& axes);
  std::string marks_of(const Cloud& cloud, const Axes& axes) const;

  Svg& svg_;
  Box area_;
  const Subject& subject_;
  double from_;
  double to_;
};

}  // namespace orderfs::stats::report

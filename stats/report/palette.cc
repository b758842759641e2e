#include "stats/report/palette.h"

#include <algorithm>

namespace orderfs::stats::report {

// Okabe and Ito's palette, which readers with any common colour blindness can tell apart, and a few
// darker colours.
Palette actor_colours(const std::vector<Subject>& subjects) {
  constexpr const char* kNamed[kMostNamedActors] = {"#d55e00", "#0072b2", "#009e73", "#e69f00",
                                                    "#cc79a7", "#b8a800", "#7b4b94", "#8c510a"};
  Palette palette = {
      {"reads", "#a3a3a3"}, {"filesystem", "#000000"}, {"other", "#40484f"}, {"WAL", "#56b4e9"}};
  const auto traced =
      std::ranges::find_if(subjects, [](const Subject& one) { return one.recording.has_value(); });
  if (traced != subjects.end()) {
    const std::vector<std::string>& named = traced->recording->summary.actor_names.added();
    for (std::size_t i = 0; i < named.size(); ++i) palette.emplace_back(named[i], kNamed[i]);
  }
  palette.insert(palette.end(), {{"logical workers", "#8c510a"},
                                 {"I/O workers", "#7b4b94"},
                                 {"startup", "#cc79a7"},
                                 {"autovacuum", "#e69f00"},
                                 {"background writer", "#009e73"},
                                 {"backends", "#0072b2"},
                                 {"checkpointer", "#d55e00"}});
  return palette;
}

}  // namespace orderfs::stats::report

// Progress on standard error: a bar on a terminal, and otherwise only the lines that stay.
#pragma once

#include <chrono>
#include <string>

#include "base/units.h"

namespace orderfs::lab {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { draw(""); }

  // `share` of the experiment is done, and `modelled` has passed on all its virtual clocks. Cheap
  // enough to call in a polling loop.
  void show(double share, Duration modelled, const std::string& activities);
  void say(const std::string& line);

 private:
  void draw(const std::string& line) const;

  bool terminal_;
  std::string activities_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point drawn_;
};

}  // namespace orderfs::lab

#include "lab/run/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/fd.h"
#include "base/text.h"

namespace orderfs::lab {

Progress::Progress() : terminal_(::isatty(STDERR_FILENO) != 0) {}

void Progress::begin_run(int number, int runs, const std::string& id) {
  number_ = number;
  runs_ = runs;
  id_ = id;
}

void Progress::show(const std::string& activity, double share) {
  constexpr int kBarWidth = 20;
  const auto now = std::chrono::steady_clock::now();
  if (activity == activity_ && now - drawn_ < std::chrono::milliseconds(250)) return;
  activity_ = activity;
  drawn_ = now;
  const double done = (number_ - 1 + std::clamp(share, 0.0, 1.0)) / runs_;
  const auto seconds = (now - began_) / std::chrono::seconds(1);
  draw(fmt::format("[{:-<{}}] {}:{:02}  run {} of {}, {}: {}",
                   std::string(static_cast<std::size_t>(done * kBarWidth), '#'), kBarWidth,
                   seconds / 60, seconds % 60, number_, runs_, id_, activity));
}

void Progress::say(const std::string& line) {
  draw("");
  write_all(STDERR_FILENO, printable(line) + "\n");
}

void Progress::draw(const std::string& line) const {
  if (!terminal_) return;
  winsize size{};
  const int columns =
      ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  write_all(STDERR_FILENO, "\r\x1b[K" + line.substr(0, columns - 1));
}

}  // namespace orderfs::lab

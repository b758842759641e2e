#include "lab/runner/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

std::string minutes_and_seconds(Duration time) {
  const auto seconds = time / std::chrono::seconds(1);
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(::isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(double share, Duration modelled, const std::string& activities) {
  constexpr int kBarWidth = 16;
  const auto now = std::chrono::steady_clock::now();
  if (activities == activities_ && now - drawn_ < std::chrono::milliseconds(250)) return;
  activities_ = activities;
  drawn_ = now;
  std::string times = minutes_and_seconds(now - began_);
  if (modelled > Duration::zero()) times += " real, " + minutes_and_seconds(modelled) + " modelled";
  draw(fmt::format("[{:-<{}}] {}  {}",
                   std::string(static_cast<std::size_t>(share * kBarWidth), '#'), kBarWidth, times,
                   activities));
}

void ProgressBar::say(const std::string& line) {
  draw("");
  write_all(STDERR_FILENO, printable(line) + "\n");
}

void ProgressBar::draw(const std::string& line) const {
  if (!terminal_) return;
  winsize size{};
  const int columns =
      ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  write_all(STDERR_FILENO, "\r\x1b[K" + line.substr(0, columns - 1));
}

}  // namespace orderfs::lab

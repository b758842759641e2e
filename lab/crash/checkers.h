// Runs the checker in states, several at a time, and remembers its verdicts. Each check is a fork
// with namespaces of its own. So it builds its state in memory, at the very path where the program
// ran, and no two checkers meet on a port.
#pragma once

#include "lab/crash/image.h"
#include "lab/crash/subject.h"

namespace orderfs::lab::crash {

// Methods throw Error and Interrupted.
class Checkers {
 public:
  // `waiting` is told tried(), often, during every wait.
  Checkers(const History& history, const Subject& subject, std::function<void(std::size_t)> waiting)
      : history_(history), subject_(subject), waiting_(std::move(waiting)) {}

  // Checks run ahead, but their verdicts are read in order. Equal states are checked once.
  std::optional<State> first_failure(const std::function<std::optional<State>()>& next);
  bool fails(std::optional<State> only);
  // Checks it again and alone, and remembers that verdict. Returns how it failed, or "".
  std::string complaint_about(const State& state);
  // What the checker printed then.
  std::string output() const { return read_file(subject_.folder / "output", kTiB); }
  // From now on it counts as passing.
  void excuse(const State& state) { complaints_[Image(history_, state).fingerprint()] = ""; }
  // The states whose verdicts have been read.
  std::size_t tried() const { return tried_.size(); }

  std::size_t jobs = 1;
  Duration limit{};  // a checker that takes longer has failed

 private:
  void check(const State& state) const;

  const History& history_;
  const Subject& subject_;
  std::function<void(std::size_t)> waiting_;
  std::filesystem::path log_ = "/dev/null";
  std::map<std::uint64_t, std::string> complaints_;  // by Image::fingerprint()
  std::set<std::uint64_t> tried_;
};

}  // namespace orderfs::lab::crash

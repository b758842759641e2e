#include "lab/crash/checkers.h"

#include <sys/mount.h>

#include <deque>

#include "lab/crash/directory.h"
#include "lab/runner/worker.h"

namespace orderfs::lab::crash {
namespace {

// Sets the checker's failures apart from our own, among what a worker throws.
constexpr std::string_view kChecker = "the checker ";

struct Check {
  State state;
  std::uint64_t fingerprint = 0;
  std::unique_ptr<Worker> worker;  // while it runs
};

}  // namespace

void Checkers::check(const State& state) const {
  const std::filesystem::path& directory = subject_.mountpoint;
  if (subject_.isolated) enter_namespaces(subject_.read_only);
  if (subject_.isolated && ::mount("orderfs", directory.c_str(), "tmpfs", 0, "size=100%") != 0) {
    throw Error("cannot mount a tmpfs: {}; give --no-isolation", errno_text(errno));
  }
  empty_directory(directory);
  Image(history_, state).write(directory);
  Launch launch = subject_.checker;
  launch.input = history_.printed_before(state.cut);
  launch.log = log_;
  std::optional<Isolation> jail;
  if (subject_.reach) launch.enter = jail.emplace().for_server({directory}, *subject_.reach);
  Process checker(launch);
  if (!wall_clock().wait_until([&] { return !checker.running(); }, limit)) {
    throw Error("{}did not finish in {}", kChecker, human_duration(limit));
  }
  const int status = checker.wait(limit);
  if (status != 0) throw Error("{}exits with {}: {}", kChecker, status, checker.complaint());
}

std::optional<State> Checkers::first_failure(const std::function<std::optional<State>()>& next) {
  std::deque<Check> begun;
  std::size_t running = 0;
  const auto one_has_ended = [&] {
    waiting_(tried());
    return std::ranges::any_of(begun, [&](Check& one) {
      if (!one.worker || one.worker->running()) return false;
      const std::string failure = std::exchange(one.worker, nullptr)->failure();
      if (!failure.empty() && !failure.starts_with(kChecker)) throw Error("{}", failure);
      complaints_[one.fingerprint] = failure;
      return true;
    });
  };
  for (bool more = true; more || !begun.empty(); throw_if_interrupted()) {
    if (!begun.empty() && !begun.front().worker) {
      tried_.insert(begun.front().fingerprint);
      if (!complaints_.at(begun.front().fingerprint).empty()) return begun.front().state;
      begun.pop_front();
    } else if (!more || running == jobs || begun.size() > 64 * jobs) {
      running -= wall_clock().wait_until(one_has_ended, Duration::max());
    } else if (const std::optional<State> state = next(); (more = state.has_value())) {
      const std::uint64_t fingerprint = Image(history_, *state).fingerprint();
      if (std::ranges::count(begun, fingerprint, &Check::fingerprint) != 0) continue;
      begun.push_back({*state, fingerprint});
      if (complaints_.contains(fingerprint)) continue;
      begun.back().worker = std::make_unique<Worker>([&] { check(*state); });
      ++running;
    }
  }
  return std::nullopt;
}

bool Checkers::fails(std::optional<State> only) {
  return first_failure([&] { return std::exchange(only, std::nullopt); }).has_value();
}

std::string Checkers::complaint_about(const State& state) {
  const std::uint64_t fingerprint = Image(history_, state).fingerprint();
  complaints_.erase(fingerprint);
  std::filesystem::remove(log_ = subject_.folder / "output");
  fails(state);
  log_ = "/dev/null";
  return complaints_.at(fingerprint);
}

}  // namespace orderfs::lab::crash

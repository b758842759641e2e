#include <catch2/catch.hpp>

#include "tests/clock/stage.h"
#include "tests/support/temp_dir.h"

namespace orderfs::test {
namespace {

using Catch::Contains;

std::string failure_of(std::vector<std::string> words, const std::string& program = "clock-probe") {
  const Duration brief = std::chrono::milliseconds(200);
  const bool spins = words[0] == "endless-loop";
  ClockStage stage({.limits = {.unseen_waits = brief,
                               .joining = 10 * brief,
                               .turn = spins ? brief : std::chrono::minutes(1)}});
  try {
    stage.finish(stage.start(std::move(words), false, program));
    stage.clock.sleep(std::chrono::seconds(1));
  } catch (const Error& error) {
    return error.what();
  }
  return "no failure";
}

}  // namespace

TEST_CASE("clock: a wait that it does not know ends it, with the program and the call") {
  CHECK_THAT(failure_of({"raw-sleep"}), Contains("clock-probe") && Contains("in ppoll"));
  CHECK_THAT(failure_of({"short-raw-sleeps"}), Contains("in ppoll"));
  const TempDir dir;
  CHECK_THAT(failure_of({"fifo", dir / "fifo"}), Contains("opening of a FIFO"));
  CHECK_THAT(failure_of({"kernel-timer"}), Contains("clock-probe") && Contains("timer_create"));
}

TEST_CASE("clock: its audit finds a wake-up that it missed") {
  CHECK_THAT(failure_of({"unseen-waker"}), Contains("not on the clock") && Contains("in poll"));
}

TEST_CASE("clock: a program that never lets go ends it") {
  CHECK_THAT(failure_of({"endless-loop"}), Contains("stood still") && Contains("endless-loop"));
}

TEST_CASE("clock: a static program ends it, whether that waits or finishes at once") {
  CHECK_THAT(failure_of({"sleeps"}, "clock-probe-static"), Contains("linked statically"));
  CHECK_THAT(failure_of({"random"}, "clock-probe-static"), Contains("clock-probe-static"));
  const std::string command = "'" + (build_dir() / "clock-probe-static").string() + "' random";
  CHECK_THAT(failure_of({"shell", command}), Contains("linked statically"));
}

TEST_CASE("clock: it goes on when a sleeper is killed from outside") {
  ClockStage stage;
  const pid_t victim = stage.start({"sleeps"});
  const pid_t survivor = stage.start({"timers"});
  stage.clock.sleep(std::chrono::seconds(1));
  ::kill(victim, SIGKILL);
  CHECK_THAT(stage.finish(survivor), Catch::EndsWith("quiet 42000500\n"));
  CHECK(stage.clock.account().audits > 0);
}

TEST_CASE("clock: once it is released, sleepers take signals by the host's clock") {
  ClockStage stage;
  const pid_t sleeper = stage.start({"sleeps"});
  stage.clock.sleep(std::chrono::seconds(1));
  stage.clock.release();
  ::kill(sleeper, SIGTERM);
  CHECK(baton_process_ended(sleeper, 10 * CLOCK_SECOND));
}

}  // namespace orderfs::test

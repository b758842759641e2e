// The engine's callers, on a virtual clock. Not thread-safe: it is used within Lockstep's steps.
//
// A participant that waited inside a FUSE request would keep the baton, and kernel locks with it.
// So a call that is still in the model when its step ends is answered then, with the result that it
// is expected to have. The caller waits in the clock's library (clock/preload/files.c) until the
// engine's real reply, which goes to its slot. Callers that are not on the clock wait as usual.
//
// The step's own reply is held until end_step(), since it lets the caller run, and pass the baton.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "clock/baton.h"
#include "fs/engine/surroundings.h"

namespace orderfs::fs {

class EarlyAnswers final : public Callers {
 public:
  EarlyAnswers(clock_page& page, Callers& kernel) : page_(page), kernel_(kernel) {}

  Request before_wait(const Request& request, const Reply& expected, bool is_sync) override;
  void reply(const Request& request, const Reply& reply) override;
  // Nobody on the clock waits in the kernel, so a signal ends it without our help.
  bool was_killed(pid_t) override { return false; }

  // `handle` is the kernel's name for the open file that the step's request is about.
  void begin_step(std::uint64_t handle) { handle_ = handle; }
  void end_step();

  bool any_waiting() const { return !waits_.empty(); }
  bool waiting_on(std::uint64_t handle) const;

 private:
  struct Wait {
    Request request;
    Reply expected;
    bool is_sync = false;
    std::uint64_t handle = 0;
    std::optional<std::uint32_t> slot;  // of a caller that has had its early answer
    std::list<Wait>::iterator place;
  };

  void answer_early(Wait& wait);
  void let_go(const Wait& wait, const Reply& reply);

  clock_page& page_;
  Callers& kernel_;
  std::list<Wait> waits_;

  // Of this step.
  std::uint64_t handle_ = 0;
  Wait* newest_ = nullptr;
  std::optional<std::pair<Request, Reply>> held_;
  std::vector<char> held_data_;
};

}  // namespace orderfs::fs

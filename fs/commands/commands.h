// Serves the marks and commands that arrive by the side channel (control/protocol.h). Thread-safe.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "control/messages.h"
#include "fs/engine/engine.h"
#include "fs/mount_options.h"
#include "fs/shortcut/short_cut.h"

namespace orderfs::fs {

// The values of orderfs_control::status.
enum class CommandStatus : std::uint32_t { done, failed, wrong_usage };

// A process that has sent a command and waits for the reply.
struct Asker {
  const void* id = nullptr;  // of this command
  pid_t thread = 0;
  uid_t user = 0;
  std::function<void(CommandStatus, std::string_view text)> reply;
  std::function<bool()> was_interrupted;
};

class Commands {
 public:
  // `go_down` takes the mount away after a power cut.
  Commands(const MountOptions& options, Engine& engine, ShortCut& short_cut, trace::Writer& trace,
           std::function<void()> go_down)
      : options_(options),
        engine_(engine),
        short_cut_(short_cut),
        trace_(trace),
        go_down_(std::move(go_down)) {}

  void mark(pid_t thread, const control::MarkMessage& mark);
  // Replies once. A crash command that waits for a mark gets its reply later.
  void run(const Asker& asker, const control::CommandMessage& message);
  // Fails the crash command with this id if it still waits for its mark. Null stands for any id.
  void withdraw_crash(const void* id);

 private:
  struct ArmedCrash {
    Asker asker;
    control::CrashRequest request;
  };

  std::string answer(const control::CommandMessage& message, pid_t thread);
  std::string change_settings(const control::SetRequest& request);
  void cut_power_if_awaited(const control::MarkMessage& mark);
  void arm(const Asker& asker, const control::CrashRequest& request);
  bool crash_is_armed();
  void cut_power(const Asker& asker, const control::PowerCut& cut);

  const MountOptions& options_;
  Engine& engine_;
  ShortCut& short_cut_;
  trace::Writer& trace_;
  const std::function<void()> go_down_;

  Mutex mutex_;
  std::optional<ArmedCrash> armed_ GUARDED_BY(mutex_);
};

// The daemon's account of itself, as JSON (status.cc).
std::string describe_status(const MountOptions& options, const EngineStatus& status,
                            const trace::Writer::Totals& trace, bool crash_waiting);

// Totals, and as many of the files as fit a reply.
nlohmann::json describe_unlanded(const std::vector<Unlanded>& files);
std::vector<std::string> describe_faults(const std::vector<Fault>& faults);

// What someone should know before trusting figures taken under these settings.
std::vector<std::string> warnings_about(const scheduler::Settings& settings);

}  // namespace orderfs::fs

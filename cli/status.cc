#include <unistd.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/status_text.h"
#include "control/client.h"
#include "stats/analysis/summarize.h"
#include "stats/json/json.h"
#include "stats/text/text.h"

namespace orderfs::cli {
namespace {

struct StatusArguments {
  std::string mountpoint;
  bool json = false;
  bool watch = false;
  bool unsynced = false;
};

// A plain status reads a trace only if that takes a moment.
constexpr Bytes kQuickTrace = 4 * kMiB;

// The daemon knows nothing of PostgreSQL, so what checkpoints did comes from the trace.
class CheckpointNews {
 public:
  // Adds its findings to `status`, or a note that says why there are none.
  void add_to(StatusJson& status, const StatusArguments& arguments) {
    text_.clear();
    status["checkpoint"] = status["unsynced_at_checkpoint"] = nullptr;
    try {
      if (!follower_) follow(status, arguments);
      const stats::Summary summary = follower_->catch_up();
      status["unsynced_at_checkpoint"] = StatusJson::parse(stats::unsynced_json(summary));
      text_ = stats::unsynced_text(summary);
      if (const stats::CheckpointSummary* current = summary.checkpoint_under_way()) {
        status["checkpoint"] = {{"phase", postgres::phase_name(current->phase)},
                                {"age_s", status.at("uptime_s").get<double>() -
                                              to_seconds(current->begin.time_since_epoch())},
                                {"writes", current->order().count}};
      }
      if (const auto late = stats::lateness_warning(summary)) status["warnings"].push_back(*late);
      for (const std::string& doubt : summary.checkpoint_doubts)
        status["warnings"].push_back(doubt);
    } catch (const Error& error) {
      text_ = fmt::format("{:<11}files left unsynced are not listed: {}\n", "note",
                          printable(error.what()));
    }
  }

  const std::string& text() const { return text_; }

 private:
  void follow(const StatusJson& status, const StatusArguments& arguments) {
    const StatusJson& trace = status.at("trace");
    std::error_code ignored;
    if (status.at("lost_events") != 0 ||
        !std::filesystem::is_regular_file(trace.at("path").get<std::string>(), ignored)) {
      throw Error("the trace has gaps, or cannot be read");
    }
    if (trace.at("bytes") > kQuickTrace && !arguments.unsynced && !arguments.watch) {
      throw Error("the trace is long; --unsynced reads it");
    }
    follower_.emplace(control::flush_trace(arguments.mountpoint));
  }

  std::optional<stats::Follower> follower_;
  std::string text_;
};

// The mount is opened anew each time, so that watching does not keep it busy.
StatusJson status_of(const std::string& mountpoint) {
  return control::Client(mountpoint).command(ORDERFS_COMMAND_STATUS);
}

int run_status(const StatusArguments& arguments) {
  const bool redraw = arguments.watch && ::isatty(STDOUT_FILENO) != 0;
  CheckpointNews news;
  StatusJson before;
  for (StatusJson now = status_of(arguments.mountpoint);;) {
    news.add_to(now, arguments);
    if (arguments.json) {
      fmt::print("{}\n", now.dump(arguments.watch ? -1 : 2));
    } else {
      const char* start = redraw ? "\033[H\033[J" : before.is_null() ? "" : "\n";
      fmt::print("{}{}{}", start, status_text(now, before), news.text());
    }
    if (!arguments.watch) return 0;

    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    before = now;
    try {
      now = status_of(arguments.mountpoint);
      if (now.at("daemon_pid") != before.at("daemon_pid")) throw Error("another has replaced it");
    } catch (const Error& error) {
      fmt::print(stderr, "the mount has ended: {}\n", printable(error.what()));
      return 0;
    }
  }
}

const Registration kStatus([] {
  const auto given = std::make_shared<StatusArguments>();
  return Command{"status",
                 "Show what a mount holds and does",
                 "orderfs status pgdata --watch",
                 {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
                  {"--json", &given->json, "Print JSON, with every setting"},
                  {"--watch", &given->watch, "Show rates, anew every second"},
                  {"--unsynced", &given->unsynced,
                   "List what the last checkpoint left unsynced, however long the trace"}},
                 [given] { return run_status(*given); }};
});

}  // namespace
}  // namespace orderfs::cli

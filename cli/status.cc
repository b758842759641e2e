#include <unistd.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "control/client.h"
#include "stats/analysis/summarize.h"
#include "stats/json/json.h"
#include "stats/text/text.h"

namespace orderfs::cli {
namespace {

using StatusJson = nlohmann::ordered_json;

// A mount's status, for people. With an earlier status it shows rates since then; with null,
// totals.
class StatusView {
 public:
  StatusView(const StatusJson& now, const StatusJson& before) : now_(now), before_(before) {}

  std::string text() const {
    std::string out = line("mount", "{} on {}, up {}, daemon {}", word("/directory"),
                           word("/mountpoint"), time("/uptime_s"), now_.at("daemon_pid").dump());
    out += line("machine", "policy {}, device {}, profile {}, reads {}, durability {}",
                word("/policy"), word("/settings/device"), word("/settings/profile"),
                word("/reads"), word("/durability"));
    out += line("calls", "{} writes, {}, {} syncs, {} by the shim (measured)", count("writes"),
                volume("written_bytes"), count("syncs"), count("shim_calls"));
    if (now_.contains("short_cut_calls") && change("recorded_calls") > 0 &&
        (word("/policy") == "passthrough" || change("short_cut_calls") > 0)) {
      out += line("short cut", "{:.0f}% of calls took it (measured){}",
                  100 * change("short_cut_calls") / change("recorded_calls"),
                  word("/settings/short_cut") == "off" ? "; it is off" : "");
    }
    if (const double compared = change("compared_writes"); compared > 0) {
      out += line("order", "{:.0f}% of writes are ascending in their file (measured)",
                  100 * change("ascending_writes") / compared);
    }
    if (word("/policy") != "passthrough") out += model_lines();
    if (const StatusJson& checkpoint = now_.at("checkpoint"); !checkpoint.is_null()) {
      out += line("checkpoint", "{}, {} relation writes, begun {} ago", word("/checkpoint/phase"),
                  checkpoint.at("writes").dump(), time("/checkpoint/age_s"));
    }
    out += line("trace", "{}: {} events, {}, {} lost", word("/trace/path"),
                now_.at("trace").at("events").dump(), size("/trace/bytes"),
                now_.at("lost_events").dump());
    if (now_.at("crash_waiting")) out += line("crash", "a power cut is waiting for its mark");
    for (const auto& fault : now_.at("faults"))
      out += line("fault", "{}", fault.get<std::string>());
    for (const auto& warning : now_.at("warnings")) {
      out += line("warning", "{}", warning.get<std::string>());
    }
    return out;
  }

 private:
  std::string model_lines() const {
    std::string out = line("held", "{} dirty (limit {}), {} in writeback, {} in the controller",
                           size("/dirty_bytes"), word("/settings/cache.dirty_limit"),
                           size("/writeback_bytes"), size("/controller_bytes"));
    out += line("queue", "{} requests, {} calls waiting", now_.at("queued_requests").dump(),
                now_.at("parked_calls").dump());
    out += line("device", "{} requests, {}, {:.0f}% busy ({})", count("device_requests"),
                volume("device_bytes"), 100 * change("device_busy_s") / change("uptime_s"),
                word("/settings/device") == "real" ? "measured" : "modelled");
    if (now_.at("lateness").at("count") != 0) {
      out += line("lateness", "replies after the model's time: p50 {}, p99 {}, max {} (measured)",
                  time("/lateness/p50_s"), time("/lateness/p99_s"), time("/lateness/max_s"));
    }
    return out;
  }

  template <typename... Args>
  static std::string line(std::string_view label, fmt::format_string<Args...> format,
                          Args&&... args) {
    return fmt::format("{:<11}{}\n", label,
                       printable(fmt::format(format, std::forward<Args>(args)...)));
  }

  const StatusJson& at(const char* pointer) const {
    return now_.at(StatusJson::json_pointer(pointer));
  }
  std::string word(const char* pointer) const {
    const std::string text = at(pointer);
    return text.empty() ? "none" : text;
  }
  std::string size(const char* pointer) const { return human_size(at(pointer)); }
  std::string time(const char* pointer) const { return human_duration(from_seconds(at(pointer))); }

  double change(const char* key) const {
    return now_.at(key).get<double>() - (before_.is_null() ? 0 : before_.at(key).get<double>());
  }
  double shown(const char* key) const {
    return change(key) / (before_.is_null() ? 1 : change("uptime_s"));
  }
  const char* per() const { return before_.is_null() ? "" : "/s"; }
  std::string count(const char* key) const { return fmt::format("{:.0f}{}", shown(key), per()); }
  std::string volume(const char* key) const {
    return human_size(static_cast<Bytes>(shown(key))) + per();
  }

  const StatusJson& now_;
  const StatusJson& before_;
};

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
      fmt::print("{}{}{}", start, StatusView(now, before).text(), news.text());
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

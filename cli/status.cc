#include <unistd.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "fs/client.h"

namespace orderfs::cli {
namespace {

using StatusJson = nlohmann::ordered_json;

struct StatusArguments {
  std::string mountpoint;
  bool json = false;
  bool watch = false;
};

// The text of one status. With an earlier one it shows rates since then, and otherwise totals.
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
    if (const double compared = change("compared_writes"); compared > 0) {
      out += line("order", "{:.0f}% of writes lie above the file's previous one (measured)",
                  100 * change("ascending_writes") / compared);
    }
    if (word("/policy") != "passthrough") out += model_lines();
    if (const StatusJson& checkpoint = now_.at("checkpoint"); !checkpoint.is_null()) {
      out += line("checkpoint", "{} phase, begun {} ago", word("/checkpoint/phase"),
                  time("/checkpoint/age_s"));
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
  std::string word(const char* pointer) const { return at(pointer) == "" ? "none" : at(pointer); }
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

// The mount is opened anew each time, so that watching does not keep it busy.
StatusJson status_of(const std::string& mountpoint) {
  return fs::Client(mountpoint).command(ORDERFS_COMMAND_STATUS);
}

int watch_status(const StatusArguments& arguments) {
  const char* separator = ::isatty(STDOUT_FILENO) != 0 ? "\033[H\033[J" : "\n";
  StatusJson before;
  for (StatusJson now = status_of(arguments.mountpoint);;) {
    if (arguments.json) {
      fmt::print("{}\n", now.dump());
    } else {
      fmt::print("{}{}", separator, StatusView(now, before).text());
    }
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    before = now;
    try {
      now = status_of(arguments.mountpoint);
    } catch (const Error& error) {
      fmt::print(stderr, "the mount has ended: {}\n", printable(error.what()));
      return 0;
    }
    if (now.at("daemon_pid") != before.at("daemon_pid")) before = nullptr;
  }
}

int run_status(const StatusArguments& arguments) {
  if (arguments.watch) return watch_status(arguments);
  const StatusJson status = status_of(arguments.mountpoint);
  fmt::print("{}", arguments.json ? status.dump(2) + "\n" : StatusView(status, {}).text());
  return 0;
}

const Registration kStatus([] {
  const auto given = std::make_shared<StatusArguments>();
  return Command{"status",
                 "Show what a mount holds and does",
                 "orderfs status pgdata --watch",
                 {{"MOUNTPOINT", &given->mountpoint, "The mount", "", true},
                  {"--json", &given->json, "Print JSON, with every setting"},
                  {"--watch", &given->watch, "Show rates, anew every second"}},
                 [given] { return run_status(*given); }};
});

}  // namespace
}  // namespace orderfs::cli

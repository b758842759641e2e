#include "cli/status_text.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"

namespace orderfs::cli {
namespace {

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

}  // namespace

std::string status_text(const StatusJson& now, const StatusJson& before) {
  return StatusView(now, before).text();
}

}  // namespace orderfs::cli

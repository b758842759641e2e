#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/escape.h"
#include "stats/export/export.h"
#include "stats/export/named_reader.h"
#include "trace/names.h"

namespace orderfs::stats {
namespace {

// Tracks that are no process get numbers above Linux's largest pid, 2^22.
constexpr std::uint64_t kMachinePid = 5'000'000;
constexpr std::uint64_t kFirstDevicePid = kMachinePid + 1;
constexpr std::uint64_t kFirstSpareTid = 6'000'000;

std::string microseconds(Duration duration) {
  return fmt::format("{}.{:03}", duration.count() / 1000, duration.count() % 1000);
}
std::string microseconds(Time time) { return microseconds(time.time_since_epoch()); }

class PerfettoExport {
 public:
  PerfettoExport(const Source& source, Output& output) : reader_(source), output_(output) {}

  std::vector<std::string> run() {
    output_.write(R"({"displayTimeUnit":"ms","traceEvents":[)");
    name_process(kMachinePid, "orderfs");
    while (const trace::Event* event = reader_.next()) {
      if (event->op == trace::Op::sample) {
        add_sample(*event);
      } else if (trace::is_request(event->op)) {
        add_request(*event);
      } else if (event->op >= trace::Op::mark && event->op <= trace::Op::lost) {
        add_note(*event);
      } else {
        add_call(*event);
      }
    }
    output_.write("\n]}\n");
    return reader_.caveats();
  }

 private:
  struct Lane {
    std::uint64_t tid;
    Time free_at;
  };
  struct Track {
    std::string name;
    std::vector<Lane> lanes;
  };

  template <typename... Args>
  void emit(fmt::format_string<Args...> format, Args&&... args) {
    output_.write(std::exchange(separator_, ",\n"));
    output_.write(fmt::format(format, std::forward<Args>(args)...));
  }

  void name_process(std::uint64_t pid, std::string_view name) {
    emit(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", pid,
         json_string(name));
  }

  // The slices of one thread must nest, so overlapping ones each take a lane of their own.
  std::uint64_t lane_for(std::uint64_t pid, const std::string& name, const trace::Event& event) {
    Track& track = tracks_[pid];
    if (track.name != name) {
      track.name = name;
      name_process(pid, reader_.what_if().empty() ? name : name + ", what-if " + reader_.what_if());
    }
    auto lane = std::find_if(track.lanes.begin(), track.lanes.end(),
                             [&](const Lane& other) { return other.free_at <= event.time; });
    if (lane == track.lanes.end()) {
      lane = track.lanes.insert(lane, {track.lanes.empty() ? pid : next_spare_tid_++, {}});
    }
    lane->free_at = event.time + event.outcome.duration;
    return lane->tid;
  }

  void add_slice(const trace::Event& event, std::string_view category, std::uint64_t pid,
                 const std::string& track, std::string_view more_arguments) {
    const std::uint64_t tid = lane_for(pid, track, event);
    emit(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},)"
         R"("args":{{"path":{},"offset":{},"length":{}{}}}}})",
         category, op_name(event.op), pid, tid, microseconds(event.time),
         microseconds(event.outcome.duration), json_string(reader_.path()), event.offset,
         event.length, more_arguments);
  }

  void add_call(const trace::Event& event) {
    std::string arguments;
    const auto add = [&arguments](std::string_view key, std::string_view value) {
      if (!value.empty()) arguments += fmt::format(R"(,"{}":{})", key, json_string(value));
    };
    add("text", event.text);
    add("flags", flag_names(event.flags));
    add("detail", detail_names(event));
    add("error", error_name(event.outcome.error));
    if (event.outcome.stage != Stage::none) add("waited_for", trace::name(event.outcome.stage));
    const Catalog::Process& process = reader_.process();
    add("thread", process.thread);
    if (process.pid == 0) return add_slice(event, "app", kMachinePid, "orderfs", arguments);
    add_slice(event, "app", process.pid, process.title, arguments);
  }

  void add_request(const trace::Event& event) {
    const std::uint64_t pid = kFirstDevicePid + event.device;
    add_slice(event, "device", pid, fmt::format("device {}", event.device),
              fmt::format(R"(,"address":{},"parts":{},"cause":"{}","role":"{}")", event.address,
                          event.parts, detail_names(event), reader_.role()));
    if (event.queue_wait == Duration::zero()) return;
    ++waits_;
    for (const auto& [phase, time] :
         {std::pair('b', std::max(event.time - event.queue_wait, Time())),
          std::pair('e', event.time)}) {
      emit(R"({{"ph":"{}","cat":"queue","name":"queued {}","id2":{{"local":"{:#x}"}},)"
           R"("pid":{},"tid":{},"ts":{}}})",
           phase, op_name(event.op), waits_, pid, pid, microseconds(time));
    }
  }

  void add_note(const trace::Event& event) {
    std::string name = detail_names(event);
    if (name.empty()) name = event.op == trace::Op::mark ? event.text : op_name(event.op);
    emit(R"({{"ph":"i","s":"g","cat":"note","name":{},"pid":{},"tid":{},"ts":{},)"
         R"("args":{{"text":{}}}}})",
         json_string(name), kMachinePid, kMachinePid, microseconds(event.time),
         json_string(event.text));
  }

  void add_sample(const trace::Event& event) {
    const Gauges& gauges = *event.gauges;
    emit(R"({{"ph":"C","name":"model","pid":{},"ts":{},"args":{{"dirty bytes":{},)"
         R"("writeback bytes":{},"controller bytes":{},"queued requests":{}}}}})",
         kMachinePid, microseconds(event.time), gauges.dirty, gauges.writeback, gauges.controller,
         gauges.queued);
  }

  NamedReader reader_;
  Output& output_;
  std::string_view separator_ = "\n";
  std::unordered_map<std::uint64_t, Track> tracks_;
  std::uint64_t next_spare_tid_ = kFirstSpareTid;
  std::uint64_t waits_ = 0;
};

}  // namespace

std::vector<std::string> export_perfetto(const Source& source, Output& output) {
  return PerfettoExport(source, output).run();
}

}  // namespace orderfs::stats

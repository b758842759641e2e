// Makes trace files from events, and reads them back.
#pragma once

#include <fcntl.h>

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "trace/reader.h"
#include "trace/writer.h"

namespace orderfs::test {

inline Fd create_trace_file(const std::filesystem::path& path) {
  return Fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
}

// A whole trace in memory.
struct LoadedTrace {
  explicit LoadedTrace(const std::filesystem::path& path) {
    trace::Reader reader(path);
    header = reader.header();
    while (const trace::Event* event = reader.next()) {
      trace::Event& copy = events.emplace_back(*event);
      if (!event->text.empty()) copy.text = texts.emplace_back(event->text);
      if (event->gauges != nullptr) copy.gauges = &gauges.emplace_back(*event->gauges);
    }
    complete = reader.complete();
    lost = reader.lost_events();
  }
  LoadedTrace(const LoadedTrace&) = delete;

  std::size_t count(trace::Op op) const {
    return std::count_if(events.begin(), events.end(),
                         [op](const trace::Event& event) { return event.op == op; });
  }

  trace::Header header;
  std::vector<trace::Event> events;
  bool complete = false;
  std::uint64_t lost = 0;
  std::deque<std::string> texts;
  std::deque<Gauges> gauges;
};

}  // namespace orderfs::test

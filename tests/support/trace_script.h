// Writes a trace by hand, one call after the other.
#pragma once

#include <map>
#include <string>

#include "tests/support/trace_file.h"

namespace orderfs::test {

class TraceScript {
 public:
  explicit TraceScript(const std::filesystem::path& path,
                       std::string_view settings = "policy=passthrough\n",
                       std::int64_t started_unix_ns = 0)
      : writer_(create_trace_file(path),
                {.program_version = "test", .started_unix_ns = started_unix_ns},
                {.lossless = true}) {
    add({.op = trace::Op::set, .text = settings});
  }
  ~TraceScript() { writer_.close(); }

  // Defines the file or the process at its first use. Pids count from 101.
  FileId file(const std::string& path, Bytes size = 0) {
    const auto [entry, is_new] = files_.emplace(path, files_.size() + 1);
    if (is_new) add({.op = trace::Op::file, .file = entry->second, .length = size, .text = path});
    return entry->second;
  }
  ProcessId process(const std::string& title) {
    const auto [entry, is_new] = processes_.emplace(title, processes_.size() + 1);
    const ProcessId id = entry->second;
    if (is_new) add({.op = trace::Op::process, .process = id, .offset = 100 + id, .text = title});
    return id;
  }

  // Adds the event at the script's time, which stays.
  void add(trace::Event event) {
    event.time = now_;
    writer_.append(event);
  }
  void wait(Duration duration) { now_ += duration; }

  // A call that takes 10 us of the 100 us that pass.
  void call(const std::string& title, trace::Op op, const std::string& path, Range range = {},
            std::uint8_t detail = 0) {
    add({.op = op,
         .detail = detail,
         .process = process(title),
         .file = file(path),
         .offset = range.offset,
         .length = range.length,
         .outcome = {.duration = std::chrono::microseconds(10)}});
    wait(std::chrono::microseconds(100));
  }

 private:
  trace::Writer writer_;
  Time now_;
  std::map<std::string, FileId> files_;
  std::map<std::string, ProcessId> processes_;
};

}  // namespace orderfs::test

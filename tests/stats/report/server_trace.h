// A short trace of a server with several roles, and what the report's tests read back from it.
#pragma once

#include <map>

#include "tests/support/programs.h"
#include "tests/support/trace_script.h"

namespace orderfs::test {

// In the order of the report's axis, where the one block of the second lies between the others.
inline const std::map<std::string, std::string> kServerTables = {
    {"base/5/100", "pgbench_accounts"},
    {"base/5/101", "pgbench_history"},
    {"base/5/102", "pgbench_accounts_pkey"}};

// 20 s under passthrough. A backend commits ten times a second, and once that takes 400 ms. A
// checkpoint runs from 2 to 12 s. The background writer works after that, and a backend writes one
// block at 16.1 s. Another checkpoint begins at 19.5 s, and is cut off with 1,000 blocks unsynced.
inline void write_server_trace(const std::filesystem::path& path) {
  using namespace std::chrono_literals;
  using trace::Op;
  const std::string backend = "postgres: me db [local] UPDATE";
  const std::string checkpointer = "postgres: checkpointer";
  const std::string wal = "pg_wal/000000010000000000000001";
  std::string names;
  for (const auto& [file, name] : kServerTables) names += fmt::format("{} {}\n", file, name);
  write_file(path.string() + ".names", names);

  TraceScript script(path);
  const auto add = [&](const std::string& who, Op op, const std::string& file, Bytes block,
                       Duration duration = 10us) {
    script.add({.op = op,
                .process = script.process(who),
                .file = script.file(file, 32 * kMiB),
                .offset = block * 8192,
                .length = op == Op::write ? 8192U : 0U,
                .outcome = {.duration = duration}});
  };
  const auto mark = [&](std::uint8_t kind) {
    script.add({.op = Op::mark, .detail = kind, .process = script.process(checkpointer)});
  };
  for (Bytes tenth = 0; tenth < 200; ++tenth) {
    if (tenth <= 70 || tenth > 74) {
      add(backend, Op::write, wal, tenth);
      add(backend, Op::fdatasync, wal, 0, tenth == 70 ? 400ms : 2ms);
    }
    if (tenth == 20 || tenth == 195) mark(1);
    if (tenth >= 20 && tenth < 115) add(checkpointer, Op::write, "base/5/100", tenth * 1237 % 4000);
    if (tenth == 115) {
      mark(3);
      add(checkpointer, Op::fsync, "base/5/100", 0, 450ms);
    }
    if (tenth == 120) mark(4);
    if (tenth > 120 && tenth % 5 == 3) {
      add("postgres: background writer", Op::write, "base/5/102", 500 + tenth * 37 % 500);
    }
    if (tenth >= 140 && tenth < 143) {
      script.add({.op = Op::mark, .text = fmt::format("the load changes, step {}", tenth - 139)});
    }
    if (tenth == 161) add(backend, Op::write, "base/5/101", 0);
    for (Bytes i = 0; tenth == 199 && i < 1000; ++i)
      add(checkpointer, Op::write, "base/5/100", 4 * i);
    script.wait(100ms);
  }
  script.add({.op = Op::file, .file = script.file(wal), .text = wal});
}

// On a disk that is still at work after the recording's last call.
inline void replay_slowly(const std::filesystem::path& recording, const std::filesystem::path& to) {
  output_of(run_orderfs({"replay", recording, "--profile", "hdd-7200", "--set",
                         "controller.mode=none", "--set", "layout.spread=1000", "-o", to}));
}

// A call or a request, with the words that a report should use for it.
struct Traced {
  trace::Event event;
  double seconds = 0;
  std::string role;
  std::string table;  // empty for the WAL
};

inline std::vector<Traced> traced(const std::filesystem::path& path, trace::Op op) {
  std::map<FileId, std::string> files;
  std::map<ProcessId, std::string> titles;
  std::vector<Traced> found;
  trace::Reader reader(path);
  while (const trace::Event* event = reader.next()) {
    if (event->op == trace::Op::file) files[event->file] = event->text;
    if (event->op == trace::Op::process) titles[event->process] = event->text;
    if (event->op != op || event->file == 0) continue;
    const auto table = kServerTables.find(files[event->file]);
    const std::string title = titles[event->process];
    const bool wal = table == kServerTables.end();
    found.push_back({.event = *event,
                     .seconds = to_seconds(event->time.time_since_epoch()),
                     .role = wal                         ? "WAL"
                             : title.ends_with("UPDATE") ? "backends"
                                                         : title.substr(title.find(' ') + 1),
                     .table = wal ? "" : table->second});
  }
  return found;
}

}  // namespace orderfs::test

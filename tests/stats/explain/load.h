// A scripted load on a real disk: two clients that commit in turn, a hundred times a second.
#pragma once

#include "stats/explain/explain.h"
#include "tests/support/temp_dir.h"
#include "tests/support/trace_script.h"

namespace orderfs::test {

class ScriptedLoad {
 public:
  static constexpr const char* kWal = "pg_wal/000000010000000000000001";
  static constexpr const char* kBatch = "postgres: batch shop [local] INSERT";
  static constexpr const char* kCheckpointer = "postgres: checkpointer";
  static constexpr std::int64_t kStarted = 1'767'225'600;  // 2026-01-01 00:00:00 UTC

  explicit ScriptedLoad(std::string_view settings = "policy=passthrough\n") {
    script_.emplace(path(), settings, kStarted * 1'000'000'000);
  }

  std::filesystem::path path(const char* name = "trace") const { return dir_ / name; }
  TraceScript* operator->() { return &script_.value(); }

  // The script's time stays.
  void begin(const std::string& who, trace::Op op, const std::string& file, Range range,
             trace::Outcome outcome = {}) {
    (*this)->add({.op = op,
                  .process = (*this)->process(who),
                  .file = (*this)->file(file),
                  .offset = range.offset,
                  .length = range.length,
                  .outcome = outcome});
  }
  void commit(trace::Outcome outcome) {
    const std::string& client = clients[++commits_ % clients.size()];
    begin(client, trace::Op::write, wal, {0, 8192});
    begin(client, trace::Op::fdatasync, wal, {}, outcome);
    (*this)->wait(outcome.duration);
  }
  void run(int seconds) {
    for (int i = 0; i < 100 * seconds; ++i) {
      commit({std::chrono::milliseconds(2), {}, {}, Stage::device});
      (*this)->wait(std::chrono::milliseconds(8));
    }
  }

  // Ends the trace.
  stats::Explanation explain(const stats::ExplainLogs& logs = {},
                             const stats::Selection& part = {}) {
    script_.reset();
    return stats::explain_source(stats::open_source(path(), part), logs).explanation;
  }

  std::vector<std::string> clients{"postgres: ann shop [local]", "postgres: bob shop [local]"};
  std::string wal = kWal;

 private:
  TempDir dir_;
  std::optional<TraceScript> script_;
  std::size_t commits_ = 0;
};

inline std::string text_of(const stats::Episode& episode) {
  std::string text;
  for (const std::string& sentence : episode.sentences) text += sentence + " ";
  return text;
}

}  // namespace orderfs::test

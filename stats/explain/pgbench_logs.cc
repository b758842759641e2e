#include <array>

#include "stats/explain/logs.h"

namespace orderfs::stats::explain {
namespace {

constexpr std::int64_t kYear2001 = 1'000'000'000;
constexpr std::int64_t kYear2200 = 7'258'118'400;
constexpr std::int64_t kLongestLatencyUs = 1'000'000'000'000;
constexpr std::int64_t kMostScripts = 128;

// A transaction that failed or was skipped has a word for its latency.
enum LogField { kClient, kNumber, kLatency, kScript, kSeconds, kMicroseconds, kLogFields };

}  // namespace

PgbenchLogs::PgbenchLogs(const std::vector<std::filesystem::path>& paths, Duration started)
    : started_(started) {
  for (const std::filesystem::path& path : paths)
    read_next(logs_.emplace_back(Log{LogLines(path)}));
}

void PgbenchLogs::read_next(Log& log) const {
  using std::chrono::microseconds;
  log.next.reset();
  while (!log.next && log.lines.next()) {
    std::string_view rest = trim(log.lines.line());
    if (rest.empty()) continue;
    std::array<std::string_view, kLogFields> words;
    for (std::string_view& word : words) {
      word = rest.substr(0, rest.find_first_of(" \t"));
      rest = trim(rest.substr(word.size()));
    }
    const auto field = [&](LogField index, std::int64_t least, std::int64_t limit) {
      const std::int64_t value = number_in<std::int64_t>(words[index]).value_or(-1);
      return value >= least && value < limit ? std::optional(value) : std::nullopt;
    };
    if (field(kClient, kYear2001, kYear2200)) {
      throw log.lines.refusal("this sums up an interval; run pgbench without --aggregate-interval");
    }
    const auto latency = field(kLatency, 0, kLongestLatencyUs);
    const auto script = field(kScript, 0, kMostScripts);
    const auto seconds = field(kSeconds, kYear2001, kYear2200);
    const auto micros = field(kMicroseconds, 0, 1'000'000);
    const std::string_view word = words[kLatency];
    const bool undone =
        word == "skipped" || word == "failed" || word == "serialization" || word == "deadlock";
    if (!field(kClient, 0, kYear2001) || !(latency || undone) || !script || !seconds || !micros) {
      if (log.lines.cut_short() && !log.fastest.empty()) return;
      throw log.lines.refusal("this is not a line of pgbench --log");
    }
    if (!latency) continue;
    const Duration took = microseconds(*latency);
    Duration& fastest = log.fastest.try_emplace(*script, took).first->second;
    fastest = std::min(fastest, took);
    log.next = {Time(std::chrono::seconds(*seconds) + microseconds(*micros) - started_), took,
                fastest};
  }
}

std::optional<PgbenchLogs::Transaction> PgbenchLogs::next_before(Time limit) {
  Log* first = nullptr;
  for (Log& log : logs_) {
    if (!log.next || log.next->end >= limit) continue;
    first = &log;
    limit = log.next->end;
  }
  if (first == nullptr) return std::nullopt;
  const std::optional<Transaction> transaction = first->next;
  read_next(*first);
  return transaction;
}

}  // namespace orderfs::stats::explain

// What the user has beside a trace: the logs of pgbench and of the server. All of it throws Error,
// with the line, for what it cannot read.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace orderfs::stats::explain {

// A file as people save it: with or without a byte order mark and carriage returns.
class LogLines {
 public:
  explicit LogLines(const std::filesystem::path& path) : name_(path), file_(path) {
    if (!file_) throw Error("cannot read {}: {}", name_, errno_text(errno));
  }

  // Moves to the next line, if there is one. Throws Error unless it is text.
  bool next() {
    if (!std::getline(file_, line_)) {
      if (file_.bad()) throw Error("cannot read {}: {}", name_, errno_text(errno));
      return false;
    }
    if (++number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
    if (line_.ends_with('\r')) line_.pop_back();
    if (line_.find('\0') != std::string::npos) {
      throw refusal("this is not plain text; unpack the file, or save it as UTF-8");
    }
    if (number_ == 1 && line_.find('\r') != std::string::npos) {
      throw refusal("its lines end in a carriage return alone; save it with line feeds");
    }
    return true;
  }

  const std::string& line() const { return line_; }
  // The line has no end, as when the log is still being written.
  bool cut_short() const { return file_.eof(); }

  Error refusal(std::string_view why) const {
    return Error("{}:{}: {}: '{}'", name_, number_, why, printable(line_.substr(0, 80)));
  }

 private:
  std::string name_;
  std::ifstream file_;
  std::string line_;
  std::uint64_t number_ = 0;
};

// The transactions in the logs of `pgbench --log`, merged by the time at which they ended.
class PgbenchLogs {
 public:
  struct Transaction {
    Time end;
    Duration latency{};
    Duration own{};  // the least that its script has taken so far
  };

  // `started` is the Unix time at which the trace's clock began.
  PgbenchLogs(const std::vector<std::filesystem::path>& paths, Duration started);

  // The next one, if it ended before `limit`.
  std::optional<Transaction> next_before(Time limit);

 private:
  struct Log {
    LogLines lines;
    std::map<std::int64_t, Duration> fastest;  // by script
    std::optional<Transaction> next;
  };

  void read_next(Log& log) const;

  Duration started_;
  std::list<Log> logs_;
};

// Calls `take` with the Unix time and the text of each message. The log is plain, CSV or JSON.
void read_server_log(const std::filesystem::path& path,
                     const std::function<void(Duration, std::string_view)>& take);

}  // namespace orderfs::stats::explain

// A log, line by line, as people save it: with or without a byte order mark and carriage returns.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace orderfs::stats::explain {

class LogLines {
 public:
  // Throws Error.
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

}  // namespace orderfs::stats::explain

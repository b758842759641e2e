#include "lab/server/server_log.h"

#include "base/error.h"
#include "base/text.h"

namespace orderfs::lab {

void ServerLog::catch_up() {
  if (!file_.is_open()) file_.open(path_);
  file_.clear();
  for (std::string piece; std::getline(file_, piece);) {
    partial_line_ += piece;
    if (file_.eof()) break;
    read_line(partial_line_);
    partial_line_.clear();
  }
}

void ServerLog::read_line(const std::string& line) {
  constexpr std::string_view kLevel = "] LOG:  ";
  constexpr std::string_view kStarting = "checkpoint starting: ";
  const std::size_t at = line.find(']');
  if (at == std::string::npos || line.compare(at, kLevel.size(), kLevel) != 0) return;
  if (line.starts_with('\t')) return;  // a later line of some statement's text
  std::string message = line.substr(at + kLevel.size());
  constexpr std::string_view kSqlState = "00000: ";  // from log_error_verbosity = verbose
  if (message.starts_with(kSqlState)) message.erase(0, kSqlState.size());

  if (message.starts_with("database system is ready to accept connections")) {
    ready_ = true;
  } else if (message.starts_with("archive command failed")) {
    throw Error("the server cannot archive its WAL, which would then pile up: {}", message);
  } else if (message.starts_with(kStarting)) {
    Checkpoint& checkpoint = checkpoints_.emplace_back();
    checkpoint.begin_s = number_after<double>("", line);
    checkpoint.cause = message.substr(kStarting.size());
  } else if (message.starts_with("checkpoint complete: ") && !checkpoints_.empty()) {
    Checkpoint& checkpoint = checkpoints_.back();
    checkpoint.complete = true;
    checkpoint.buffers = number_after<std::uint64_t>("wrote ", message);
    checkpoint.files_synced = number_after<std::uint64_t>("sync files=", message);
    checkpoint.write_s = number_after<double>(" write=", message);
    checkpoint.sync_s = number_after<double>(" sync=", message);
  }
}

}  // namespace orderfs::lab

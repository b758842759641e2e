#include "lab/server/server_log.h"

#include <cstdlib>

#include "base/error.h"

namespace orderfs::lab {
namespace {

double number_after(const std::string& line, std::string_view label) {
  const std::size_t at = line.find(label);
  return at == std::string::npos ? 0 : std::strtod(line.c_str() + at + label.size(), nullptr);
}

}  // namespace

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
    checkpoint.begin_s = std::strtod(line.c_str(), nullptr);
    checkpoint.cause = message.substr(kStarting.size());
  } else if (message.starts_with("checkpoint complete: ") && !checkpoints_.empty()) {
    Checkpoint& checkpoint = checkpoints_.back();
    checkpoint.complete = true;
    checkpoint.buffers = static_cast<std::uint64_t>(number_after(message, "wrote "));
    checkpoint.files_synced = static_cast<std::uint64_t>(number_after(message, "sync files="));
    checkpoint.write_s = number_after(message, " write=");
    checkpoint.sync_s = number_after(message, " sync=");
  }
}

}  // namespace orderfs::lab

// The messages in a server's log, which may be plain, CSV or JSON.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/units.h"

namespace orderfs::stats::explain {

struct LogMessage {
  Duration unix_time{};
  std::string text;
};

// Calls `take` with each message. Throws Error, with the line, for what it cannot read.
void read_server_log(const std::filesystem::path& path,
                     const std::function<void(const LogMessage&)>& take);

}  // namespace orderfs::stats::explain

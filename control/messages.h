// Decodes the side channel (control/protocol.h). Any process on the mount can send any bytes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "control/protocol.h"
#include "control/short_cut.h"
#include "scheduler/settings/settings.h"

namespace orderfs::control {

struct Refusal {
  int error;
};
struct MarkMessage {
  orderfs_mark_kind kind;
  std::string text;
};
struct CommandMessage {
  orderfs_command command;
  std::string text;
};
using Message = std::variant<Refusal, orderfs_call, orderfs_short_cut, MarkMessage, CommandMessage>;

Message decode_message(unsigned ioctl_number, std::span<const char> bytes);

// Throws UsageError if the text is too long for a mark.
void check_mark(const std::string& text);

// The texts of commands. Decoding throws UsageError.

struct SetRequest {
  std::vector<scheduler::Assignment> assignments;
  std::optional<std::string> mark;  // a user's, which names the change
};
std::string encode_set(const SetRequest& request);
SetRequest decode_set(const std::string& text);

// What a power cut does to the writes that are in flight, and what it leaves behind.
struct PowerCut {
  double survival = 0;  // the chance that such a write lands
  bool tear = false;    // one that lands may stop at any sector
  std::uint64_t seed = 0;
};

// Bytes of one file that are not in its backing file.
struct Unlanded {
  std::string path;
  Bytes bytes = 0;
  int error = 0;  // if the backing file refused them
};

struct CrashRequest {
  PowerCut cut;
  std::optional<MarkMessage> at;  // wait for this mark; a checkpoint's text is not compared
};
std::string encode_crash(const CrashRequest& request);
CrashRequest decode_crash(const std::string& text);

// A fault that the user injects: which calls it hits, and what it does to them.
struct Fault {
  enum class On { read, write, sync };

  On on = On::write;
  std::string pattern = "*";  // a glob over the path in the mount; * also matches slashes
  int error = 0;
  Duration delay{};
  bool drop_dirty = false;             // a failed sync forgets the file's dirty pages
  std::optional<std::uint64_t> times;  // how often it may still fire

  bool matches(const std::string& path) const;
  std::string describe() const;
};

struct FaultRequest {
  bool clear = false;
  std::optional<Fault> add;
};
std::string encode_fault(const FaultRequest& request);
FaultRequest decode_fault(const std::string& text);

// For paths and marks, which JSON cannot carry unless they are UTF-8.
std::string to_hex(std::string_view bytes);
std::string from_hex(const std::string& text);

}  // namespace orderfs::control

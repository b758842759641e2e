// Decodes the side channel (control/protocol.h). Any process on the mount can send any bytes.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "control/fault.h"
#include "control/power_cut.h"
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

struct CrashRequest {
  PowerCut cut;
  std::optional<MarkMessage> at;  // wait for this mark; a checkpoint's text is not compared
};
std::string encode_crash(const CrashRequest& request);
CrashRequest decode_crash(const std::string& text);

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

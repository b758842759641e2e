#include "control/messages.h"

#include <fcntl.h>
#include <fnmatch.h>

#include <boost/algorithm/hex.hpp>
#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/io.h"

namespace orderfs::control {
namespace {

template <typename Wire, typename Decode>
Message decode_wire(std::span<const char> bytes, Decode decode) {
  if (bytes.size() != sizeof(Wire)) return Refusal{EINVAL};
  Wire wire;
  std::memcpy(&wire, bytes.data(), sizeof wire);
  if (wire.version == 0 || wire.version > ORDERFS_PROTOCOL_VERSION) return Refusal{EPROTO};
  return decode(wire);
}

Message decode_call(const orderfs_call& call) {
  const bool valid = call.kind <= ORDERFS_CALL_FADVISE && call.reserved == 0 &&
                     call.offset <= kEndOfFile && call.length <= kEndOfFile &&
                     (call.kind != ORDERFS_CALL_FADVISE || call.argument <= POSIX_FADV_NOREUSE) &&
                     (call.kind != ORDERFS_CALL_SYNC_FILE_RANGE ||
                      call.argument <= (SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                                        SYNC_FILE_RANGE_WAIT_AFTER));
  if (!valid) return Refusal{EINVAL};
  return call;
}

Message decode_short_cut(const orderfs_short_cut& message) {
  if (message.step > ORDERFS_STEP_END) return Refusal{EINVAL};
  return message;
}

Message decode_mark(const orderfs_mark& mark) {
  if (mark.kind > ORDERFS_MARK_CHECKPOINT_END || mark.length > sizeof mark.text) {
    return Refusal{EINVAL};
  }
  return MarkMessage{static_cast<orderfs_mark_kind>(mark.kind), {mark.text, mark.length}};
}

Message decode_command(const orderfs_control& control) {
  if (control.command < ORDERFS_COMMAND_STATUS || control.command > ORDERFS_COMMAND_IDENTIFY ||
      control.length > sizeof control.text) {
    return Refusal{EINVAL};
  }
  return CommandMessage{static_cast<orderfs_command>(control.command),
                        {control.text, control.length}};
}

template <typename Decode>
auto decode_json(const std::string& text, Decode decode) {
  try {
    return decode(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    throw UsageError("malformed command: {}", error.what());
  }
}

// A whole number from 0 to `largest`.
std::uint64_t count_in(const nlohmann::json& object, const char* key, std::uint64_t largest) {
  const nlohmann::json& value = object.at(key);
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > largest) {
    throw UsageError("malformed command: {} is out of range", key);
  }
  return value.get<std::uint64_t>();
}

}  // namespace

Message decode_message(unsigned ioctl_number, std::span<const char> bytes) {
  switch (ioctl_number) {
    case ORDERFS_IOC_CALL:
      return decode_wire<orderfs_call>(bytes, decode_call);
    case ORDERFS_IOC_SHORT_CUT:
      return decode_wire<orderfs_short_cut>(bytes, decode_short_cut);
    case ORDERFS_IOC_MARK:
      return decode_wire<orderfs_mark>(bytes, decode_mark);
    case ORDERFS_IOC_CONTROL:
      return decode_wire<orderfs_control>(bytes, decode_command);
    default:
      return Refusal{ENOTTY};
  }
}

void check_mark(const std::string& text) {
  if (text.size() <= ORDERFS_MARK_TEXT_MAX) return;
  throw UsageError("a mark may have {} bytes at most, and this has {}", ORDERFS_MARK_TEXT_MAX,
                   text.size());
}

std::string encode_set(const SetRequest& request) {
  nlohmann::json object{{"set", nlohmann::json::array()}};
  for (const auto& [key, value] : request.assignments)
    object["set"].push_back(nlohmann::json::array({key, value}));
  if (request.mark) {
    check_mark(*request.mark);
    object["mark_hex"] = to_hex(*request.mark);
  }
  try {
    return object.dump();
  } catch (const nlohmann::json::type_error&) {
    throw UsageError("a setting is not valid UTF-8");
  }
}

SetRequest decode_set(const std::string& text) {
  return decode_json(text, [](const nlohmann::json& object) {
    SetRequest request;
    for (const auto& pair : object.at("set")) {
      request.assignments.push_back({pair.at(0).get<std::string>(), pair.at(1).get<std::string>()});
    }
    if (object.contains("mark_hex")) {
      request.mark = from_hex(object.at("mark_hex").get<std::string>());
      check_mark(*request.mark);
    }
    return request;
  });
}

std::string encode_crash(const CrashRequest& request) {
  nlohmann::json object{
      {"survival", request.cut.survival}, {"tear", request.cut.tear}, {"seed", request.cut.seed}};
  if (request.at) {
    object["at_kind"] = static_cast<unsigned>(request.at->kind);
    object["at_text_hex"] = to_hex(request.at->text);
  }
  return object.dump();
}

CrashRequest decode_crash(const std::string& text) {
  return decode_json(text, [](const nlohmann::json& object) {
    CrashRequest request{{object.at("survival").get<double>(), object.at("tear").get<bool>(),
                          count_in(object, "seed", UINT64_MAX)}};
    if (object.contains("at_kind")) {
      request.at = {
          static_cast<orderfs_mark_kind>(count_in(object, "at_kind", ORDERFS_MARK_CHECKPOINT_END)),
          from_hex(object.at("at_text_hex").get<std::string>())};
    }
    return request;
  });
}

bool Fault::matches(const std::string& path) const {
  const char* glob = pattern.c_str() + (pattern.starts_with("./") ? 2 : 0);
  return ::fnmatch(glob, path.c_str(), 0) == 0;
}

std::string Fault::describe() const {
  constexpr const char* kNames[] = {"read", "write", "sync"};
  std::string text = fmt::format("{} of {}:", kNames[static_cast<int>(on)], pattern);
  if (error != 0) text += error == ENOSPC ? " ENOSPC" : " EIO";
  if (delay > Duration::zero()) text += " delay " + exact_duration(delay);
  if (drop_dirty) text += " drop-dirty";
  return text;
}

std::string encode_fault(const FaultRequest& request) {
  nlohmann::json object{{"clear", request.clear}};
  if (const auto& fault = request.add) {
    object["add"] = {{"on", static_cast<unsigned>(fault->on)},
                     {"pattern_hex", to_hex(fault->pattern)},
                     {"error", fault->error},
                     {"delay_ns", fault->delay.count()},
                     {"drop_dirty", fault->drop_dirty}};
    if (fault->times) object["add"]["times"] = *fault->times;
  }
  return object.dump();
}

FaultRequest decode_fault(const std::string& text) {
  return decode_json(text, [](const nlohmann::json& object) {
    FaultRequest request{.clear = object.at("clear").get<bool>()};
    if (!object.contains("add")) return request;
    const nlohmann::json& add = object.at("add");
    Fault fault{
        .on = static_cast<Fault::On>(count_in(add, "on", static_cast<unsigned>(Fault::On::sync))),
        .pattern = from_hex(add.at("pattern_hex").get<std::string>()),
        .error = static_cast<int>(count_in(add, "error", ENOSPC)),
        .delay = Duration(count_in(add, "delay_ns", INT64_MAX)),
        .drop_dirty = add.at("drop_dirty").get<bool>()};
    if (fault.error != 0 && fault.error != EIO && fault.error != ENOSPC) {
      throw UsageError("a fault's error is EIO or ENOSPC");
    }
    if (add.contains("times")) fault.times = count_in(add, "times", UINT64_MAX);
    request.add = fault;
    return request;
  });
}

std::string to_hex(std::string_view bytes) { return boost::algorithm::hex(std::string(bytes)); }

std::string from_hex(const std::string& text) {
  try {
    return boost::algorithm::unhex(text);
  } catch (const boost::algorithm::hex_decode_error&) {
    throw UsageError("malformed command: bad hexadecimal text");
  }
}

}  // namespace orderfs::control

// The names of a trace's enumerators. Each is empty for a value that this release doesn't know.
#pragma once

#include <string_view>

#include "trace/event.h"

namespace orderfs::trace {
namespace detail {

// `names` spells the enumerators in order, up to `kLast`.
template <auto kLast, std::size_t kCount>
constexpr std::string_view name_among(const std::string_view (&names)[kCount],
                                      decltype(kLast) value) {
  static_assert(kCount == static_cast<std::size_t>(kLast) + 1);
  return value <= kLast ? names[static_cast<std::size_t>(value)] : std::string_view();
}

}  // namespace detail

inline constexpr std::string_view kOpNames[] = {
    "file",   "process",     "read",         "write",        "fsync",  "fdatasync", "syncfs",
    "hint",   "truncate",    "fallocate",    "create",       "rename", "unlink",    "opendir",
    "remove", "land",        "mark",         "set",          "fault",  "crash",     "lost",
    "sample", "device_read", "device_write", "device_flush", "destage"};
constexpr std::string_view name(Op op) { return detail::name_among<Op::destage>(kOpNames, op); }

inline constexpr std::string_view kCauseNames[] = {"none",    "read",     "readahead", "background",
                                                   "expiry",  "throttle", "sync",      "hint",
                                                   "journal", "direct",   "drain"};
constexpr std::string_view name(Cause cause) {
  return detail::name_among<Cause::drain>(kCauseNames, cause);
}

inline constexpr std::string_view kStageNames[] = {"none",   "throttle", "queue",  "controller",
                                                   "device", "flush",    "journal"};
constexpr std::string_view name(Stage stage) {
  return detail::name_among<Stage::journal>(kStageNames, stage);
}

}  // namespace orderfs::trace

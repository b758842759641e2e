#include "stats/export/named_reader.h"

#include <fmt/core.h>

#include <cstring>
#include <span>

#include "stats/analysis/recorded_settings.h"
#include "trace/names.h"

namespace orderfs::stats {
namespace {

// In the order of trace::Flag, SYNC_FILE_RANGE_*, FALLOC_FL_*, POSIX_FADV_* and orderfs_mark_kind.
constexpr std::string_view kFlagNames[] = {"shim",    "direct",    "synchronous", "mapped",
                                           "fadvise", "directory", "unfinished",  "replaces"};
constexpr std::string_view kRangeNames[] = {"wait_before", "write", "wait_after"};
constexpr std::string_view kFallocateNames[] = {"keep_size",      "punch_hole", "no_hide_stale",
                                                "collapse_range", "zero_range", "insert_range",
                                                "unshare_range"};
constexpr std::string_view kAdviceNames[] = {"normal",   "random",   "sequential",
                                             "willneed", "dontneed", "noreuse"};
constexpr std::string_view kMarkNames[] = {"", "checkpoint_begin", "checkpoint_write",
                                           "checkpoint_sync", "checkpoint_end"};

std::string names_of_bits(unsigned bits, std::span<const std::string_view> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if ((bits >> i & 1) != 0) text.append(text.empty() ? "" : "+").append(names[i]);
  }
  return text;
}

std::string name_of_value(unsigned value, std::span<const std::string_view> names) {
  return value < names.size() ? std::string(names[value]) : std::to_string(value);
}

}  // namespace

NamedReader::NamedReader(const Source& source)
    : reader_(source.trace), walk_(source.window), live_(source.live), catalog_(source.roles) {
  timed_window(source);  // fails before anything has been exported
}

const trace::Event* NamedReader::next() {
  while ((event_ = reader_.next()) != nullptr) {
    const bool inside = walk_.step(*event_) == WindowWalk::Place::inside;
    if (event_->op == trace::Op::set && what_if_.empty()) {
      what_if_ = what_if_in(event_->text);
      if (!what_if_.empty()) break;
    }
    if (event_->op == trace::Op::file || event_->op == trace::Op::process) {
      catalog_.add(*event_);
      if (event_->op == trace::Op::file) sizes_[event_->file] = event_->length;
    } else if (inside) {
      break;
    }
  }
  return event_;
}

std::string_view NamedReader::role() const {
  return event_->process == 0 ? "" : catalog_.role_name(process(), catalog_.file(event_->file));
}

std::vector<std::string> NamedReader::caveats() const {
  std::vector<std::string> lines;
  if (!what_if_.empty()) lines.push_back(what_if_warning(what_if_));
  if (!reader_.complete() && !live_) {
    lines.emplace_back("the trace is still being written or was cut short; read up to the cut");
  }
  if (reader_.lost_events() > 0) {
    lines.push_back(fmt::format("{} events were lost in recording", reader_.lost_events()));
  }
  return lines;
}

std::string_view op_name(trace::Op op) {
  if (op == trace::Op::device_read) return "read";
  if (op == trace::Op::device_write) return "write";
  if (op == trace::Op::device_flush) return "flush";
  return trace::name(op);
}

std::string_view error_name(std::uint8_t error) {
  if (error == 0) return "";
  const char* name = ::strerrorname_np(error);
  return name == nullptr ? "unknown" : name;
}

std::string flag_names(std::uint8_t flags) { return names_of_bits(flags, kFlagNames); }

std::string detail_names(const trace::Event& event) {
  if (trace::is_request(event.op))
    return std::string(trace::name(static_cast<Cause>(event.detail)));
  if (event.op == trace::Op::mark) return name_of_value(event.detail, kMarkNames);
  if (event.op == trace::Op::fallocate) return names_of_bits(event.detail, kFallocateNames);
  if (event.op != trace::Op::hint) return {};
  return (event.flags & trace::kFadvise) != 0 ? name_of_value(event.detail, kAdviceNames)
                                              : names_of_bits(event.detail, kRangeNames);
}

}  // namespace orderfs::stats

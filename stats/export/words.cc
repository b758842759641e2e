#include "stats/export/words.h"

#include <cstring>
#include <span>

#include "trace/limits.h"
#include "trace/names.h"

namespace orderfs::stats {
namespace {

// In the order of trace::Flag, SYNC_FILE_RANGE_*, FALLOC_FL_*, POSIX_FADV_* and orderfs_mark_kind.
constexpr std::string_view kFlagWords[] = {"shim",    "direct",    "synchronous", "mapped",
                                           "fadvise", "directory", "unfinished"};
constexpr std::string_view kRangeWords[] = {"wait_before", "write", "wait_after"};
constexpr std::string_view kFallocateWords[] = {"keep_size",      "punch_hole", "no_hide_stale",
                                                "collapse_range", "zero_range", "insert_range",
                                                "unshare_range"};
constexpr std::string_view kAdviceWords[] = {"normal",   "random",   "sequential",
                                             "willneed", "dontneed", "noreuse"};
constexpr std::string_view kMarkWords[] = {"", "checkpoint_begin", "checkpoint_write",
                                           "checkpoint_sync", "checkpoint_end"};

std::string words_for_bits(unsigned bits, std::span<const std::string_view> words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if ((bits >> i & 1) != 0) text.append(text.empty() ? "" : "+").append(words[i]);
  }
  return text;
}

std::string word_for_value(unsigned value, std::span<const std::string_view> words) {
  return value < words.size() ? std::string(words[value]) : std::to_string(value);
}

}  // namespace

std::string_view op_word(trace::Op op) {
  if (op == trace::Op::device_read) return "read";
  if (op == trace::Op::device_write) return "write";
  if (op == trace::Op::device_flush) return "flush";
  return trace::name(op);
}

std::string_view error_word(std::uint8_t error) {
  if (error == 0) return "";
  const char* name = ::strerrorname_np(error);
  return name == nullptr ? "unknown" : name;
}

std::string flag_words(std::uint8_t flags) { return words_for_bits(flags, kFlagWords); }

std::string detail_words(const trace::Event& event) {
  if (trace::is_request(event.op))
    return std::string(trace::name(static_cast<Cause>(event.detail)));
  if (event.op == trace::Op::mark) return word_for_value(event.detail, kMarkWords);
  if (event.op == trace::Op::fallocate) return words_for_bits(event.detail, kFallocateWords);
  if (event.op != trace::Op::hint) return {};
  return (event.flags & trace::kFadvise) != 0 ? word_for_value(event.detail, kAdviceWords)
                                              : words_for_bits(event.detail, kRangeWords);
}

}  // namespace orderfs::stats

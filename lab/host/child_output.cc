#include "lab/host/child_output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "base/error.h"
#include "base/text.h"
#include "postgres/config_file.h"

namespace orderfs::lab {
namespace {

// The distinct lines that match, each with the server's DETAIL and HINT, and without its prefix.
std::vector<std::string> lines_matching(std::string_view output, const std::regex& pattern) {
  constexpr std::size_t kLongestLine = 400;
  static const std::regex prefix(R"(^[-\d.: ]+\w* \[\d+\] |(FATAL|DETAIL|HINT):  )");
  static const std::regex sequel("(DETAIL|HINT):  ");
  std::vector<std::string> found;
  bool follows = false;
  for (const std::string_view whole : split(output, '\n')) {
    const std::string line(trim(whole).substr(0, kLongestLine));
    const bool detail = follows && std::regex_search(line, sequel);
    follows = detail || std::regex_search(line, pattern);
    if (!follows) continue;
    const std::string plain = std::regex_replace(line, prefix, "");
    if (std::ranges::count(found, plain) == 0) found.push_back(plain);
  }
  return found;
}

}  // namespace

ChildOutput::ChildOutput(std::filesystem::path log, std::vector<std::string> secrets)
    : path_(std::move(log)),
      secrets_(std::move(secrets)),
      memory_(::memfd_create("output", MFD_CLOEXEC)) {
  if (!memory_ || ::fcntl(memory_.get(), F_SETFL, O_APPEND) != 0) {
    throw Error("cannot make room for a program's output: {}", errno_text(errno));
  }
  if (path_.empty()) return;
  log_.reset(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!log_) throw Error("cannot write {}: {}", path_.string(), errno_text(errno));
}

void ChildOutput::keep(bool ended) {
  if (!log_) return;
  const Bytes printed = size();
  if (printed < kept_) kept_ = 0;  // a shell's `> /dev/stderr` has emptied it
  while (kept_ < printed) {
    std::string lines = part(kept_, kMiB);
    const std::size_t whole = lines.rfind('\n') + 1;
    if (whole > 0 || (!ended && lines.size() < kMiB)) lines.resize(whole);
    if (lines.empty()) return;
    if (const int error = write_all(log_.get(), without_secrets(lines))) {
      throw Error("cannot write {}: {}", path_.string(), errno_text(error));
    }
    kept_ += lines.size();
    if (kept_ > kMiB) {
      ::fallocate(memory_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, kept_ - kMiB);
    }
  }
}

std::string ChildOutput::text() const {
  const Bytes printed = size();
  const Bytes length = log_ ? std::min(printed, kMiB) : printed;
  return part(printed - length, length);
}

std::string ChildOutput::without_secrets(std::string text) const {
  for (const std::string& secret : secrets_) boost::replace_all(text, secret, postgres::kNotKept);
  return text;
}

Bytes ChildOutput::size() const {
  struct stat status {};
  ::fstat(memory_.get(), &status);
  return status.st_size;
}

std::string ChildOutput::part(Bytes from, Bytes length) const {
  std::string text(std::min(length, std::max(size(), from) - from), '\0');
  text.resize(std::max<ssize_t>(0, ::pread(memory_.get(), text.data(), text.size(), from)));
  return text;
}

// Programs end with summaries, tracebacks and farewells. The first error is often the cause and
// the last its effect, but a long log may open with harmless ones, so both ends are kept.
std::string cause_in(std::string_view output) {
  constexpr std::size_t kEachEnd = 2;
  static const std::regex gravest("PANIC|FATAL|was terminated by");
  static const std::regex grave(
      R"((error|exception)\b(?!"? *: *0)|fatal|failed(?! transactions)|cannot|could not|denied|not found|no such)",
      std::regex::icase);
  static const std::regex any("[[:alpha:]]");
  output.remove_prefix(output.size() - std::min<std::size_t>(output.size(), 256 * kKiB));
  for (const std::regex* pattern : {&gravest, &grave, &any}) {
    std::vector<std::string> lines = lines_matching(output, *pattern);
    if (lines.size() > 2 * kEachEnd) lines.erase(lines.begin() + kEachEnd, lines.end() - kEachEnd);
    if (!lines.empty()) return fmt::to_string(fmt::join(lines, " / "));
  }
  return "it printed nothing";
}

}  // namespace orderfs::lab

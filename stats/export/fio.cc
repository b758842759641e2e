// fio overwrites the files that a log names, so the log never names the recorded ones: each
// becomes a scratch file, "orderfs-ID-PATH" with the path flattened.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <unordered_map>

#include "base/error.h"
#include "stats/export/export.h"
#include "stats/export/named_reader.h"

namespace orderfs::stats {
namespace {

constexpr std::size_t kFioLongestDirectory = 180;  // fio reads 256 characters of a path
constexpr std::size_t kFioNameTail = 48;
constexpr std::size_t kFioOpenFiles = 512;  // half the usual descriptor limit

class Iolog {
 public:
  Iolog(std::filesystem::path directory, NamedReader& reader, Output& output)
      : directory_(std::move(directory)), reader_(reader), output_(output) {
    output_.write("fio version 3 iolog\n");
  }

  void add(const trace::Event& call) {
    // fio would wait out the idle time before the first call.
    if (files_.empty()) start_ = call.time;
    now_ = std::chrono::duration_cast<std::chrono::microseconds>(call.time - start_).count();
    File& file = open(call.file, reader_.path());
    const Bytes end = call.offset + call.length;
    if (call.op == trace::Op::write) {
      file.size = std::max(file.size, end);
      line(file, fmt::format("write {} {}", call.offset, call.length));
      if ((call.flags & trace::kSynchronous) != 0) line(file, "datasync 0 0");
    } else if (call.op == trace::Op::read) {
      if (end > file.size) extend(file, std::max(end, reader_.size_when_named()));
      line(file, fmt::format("read {} {}", call.offset, call.length));
    } else {
      line(file, call.op == trace::Op::fsync ? "sync 0 0" : "datasync 0 0");
    }
  }

  void close_all() {
    while (!open_.empty()) close_oldest();
  }

  bool empty() const { return files_.empty(); }
  std::uint64_t extensions() const { return extensions_; }

 private:
  struct File {
    std::string name;
    Bytes size = 0;
    bool open = false;
  };

  File& open(FileId id, std::string_view path) {
    File& file = files_[id];
    if (file.name.empty()) {
      std::string tail(path.substr(path.size() - std::min(path.size(), kFioNameTail)));
      const auto unsafe = [](unsigned char letter) { return std::isalnum(letter) == 0; };
      std::ranges::replace_if(tail, unsafe, '_');
      // The format has no comments, so the scratch files' names tell of a what-if.
      const char* prefix = reader_.what_if().empty() ? "orderfs" : "orderfs-what-if";
      file.name = directory_ / fmt::format("{}-{}-{}", prefix, id, tail);
      line(file, "add");
    }
    if (!file.open) {
      if (open_.size() == kFioOpenFiles) close_oldest();
      line(file, "open");
      file.open = true;
      open_.push_back(&file);
    }
    return file;
  }

  void close_oldest() {
    line(*open_.front(), "close");
    open_.front()->open = false;
    open_.pop_front();
  }

  // fio stops at a read past the end of a file, and scratch files start empty.
  void extend(File& file, Bytes size) {
    const Bytes last_page = (size - 1) / kPageSize * kPageSize;
    line(file, fmt::format("write {} {}", last_page, kPageSize));
    file.size = last_page + kPageSize;
    ++extensions_;
  }

  void line(const File& file, std::string_view action) {
    output_.write(fmt::format("{} {} {}\n", now_, file.name, action));
  }

  std::filesystem::path directory_;
  NamedReader& reader_;
  Output& output_;
  std::unordered_map<FileId, File> files_;
  std::deque<File*> open_;
  Time start_;
  std::int64_t now_ = 0;
  std::uint64_t extensions_ = 0;
};

bool fio_replays(const trace::Event& event) {
  if (event.outcome.error != 0 || (event.flags & trace::kDirectory) != 0) return false;
  if (event.op == trace::Op::read || event.op == trace::Op::write) return event.length > 0;
  return event.op == trace::Op::fsync || event.op == trace::Op::fdatasync;
}

}  // namespace

std::vector<std::string> export_fio(const Source& source, const std::filesystem::path& directory,
                                    Output& output) {
  NamedReader reader(source);
  const std::string& name = directory.native();
  const bool absolute =
      name.size() <= kFioLongestDirectory &&
      std::ranges::none_of(name, [](unsigned char letter) { return letter <= ' '; });
  Iolog log(absolute ? directory : "", reader, output);
  while (const trace::Event* event = reader.next()) {
    if (fio_replays(*event)) log.add(*event);
  }
  if (log.empty()) throw Error("'{}' has no read, write or sync to replay", source.name);
  log.close_all();

  std::vector<std::string> notes = reader.caveats();
  notes.emplace_back(
      "the log needs fio 3.31 or later, and replays as one job: calls that overlapped run one "
      "after the other");
  if (!absolute) {
    notes.push_back(fmt::format(
        "fio cannot name '{}' (a space, or too long), so it will use its working directory", name));
  }
  if (log.extensions() > 0) {
    notes.push_back(fmt::format(
        "added {} one-page writes that extend scratch files before they are read; the rest of "
        "those files are holes, which cost the disk nothing to read",
        log.extensions()));
  }
  return notes;
}

}  // namespace orderfs::stats

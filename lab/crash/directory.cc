#include "lab/crash/directory.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "control/mount_table.h"
#include "lab/crash/history.h"
#include "lab/host/process.h"

namespace orderfs::lab::crash {
namespace {

using Path = std::filesystem::path;

// It and all that is in it. A directory comes before its content.
std::map<Path, struct stat> entries_of(const Path& top) {
  std::map<Path, struct stat> entries;
  ::lstat(top.c_str(), &entries[top]);
  for (const Path& path : std::filesystem::recursive_directory_iterator(top))
    ::lstat(path.c_str(), &entries[path]);
  return entries;
}

// Visits a file's runs of pages that are not all zeros. They do not depend on where its holes are.
void read_runs(const Path& path, const std::function<void(Bytes, std::string_view)>& visit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  static std::string buffer(kMiB, '\0');
  for (off_t at = 0; (at = ::lseek(file.get(), at, SEEK_DATA)) >= 0; at += kMiB) {
    at -= at % kMiB;
    const ssize_t got = ::pread(file.get(), buffer.data(), kMiB, at);
    if (got < 0) break;
    const std::string_view bytes(buffer.data(), got);
    for (Bytes from = 0, to = 0; from < bytes.size(); from = to + kPageSize) {
      to = from;
      while (to < bytes.size() && !is_zeros(bytes.substr(to, kPageSize))) to += kPageSize;
      if (to > from) visit(at + from, bytes.substr(from, to - from));
    }
  }
  if (errno != ENXIO) throw Error("cannot read {}: {}", path.string(), errno_text(errno));
}

}  // namespace

Bytes space_taken_by(const Path& directory) {
  Bytes size = 0;
  for (const auto& [path, status] : entries_of(directory)) size += status.st_blocks * 512;
  return size;
}

void refuse_beyond(Bytes limit, Bytes size) {
  if (size <= limit) return;
  throw Error("the recording, with --from, is larger than {}; see --max-size", exact_size(limit));
}

Paths copy_directory(const Path& source, const Path& copy, const Path& mountpoint) {
  capture({{"cp", "-aT", source, copy}}, std::chrono::hours(1));
  Paths reached{source};
  for (const auto& [link, status] : entries_of(copy)) {
    if (!S_ISLNK(status.st_mode)) continue;
    const Path beside = (source / link.lexically_relative(copy)).parent_path();
    const Path written = std::filesystem::read_symlink(link);
    std::error_code loop;
    Path target = std::filesystem::weakly_canonical(beside / written, loop);
    const bool stays = control::is_within(target, source);
    if (!stays && std::filesystem::exists(target, loop)) reached.insert(target);
    if (target.empty() || (stays ? written.is_relative() : written.is_absolute())) continue;
    if (stays) target = mountpoint / target.lexically_relative(source);
    std::filesystem::remove(link);
    std::filesystem::create_symlink(target, link);
  }
  return reached;
}

std::uint64_t log_directory(const Path& top, const Path& log) {
  std::ofstream file(log, std::ios::binary);
  std::uint64_t hash = 0;
  const auto put = [&](const trace::Change& it, std::string_view name, std::string_view data) {
    throw_if_interrupted();
    file << trace::record_of(it, name, data);
    hash = hash_of({hash, hash_of(name), hash_of(data), it.offset, it.attributes.mode});
  };
  std::set<ino_t> seen;
  const std::map<Path, struct stat> entries = entries_of(top);
  for (const auto& [path, status] : entries) {
    const ino_t inode = status.st_ino;
    const bool first = seen.insert(inode).second;
    put({.kind = first ? Kind::create : Kind::link,
         .inode = inode,
         .parent = path == top ? 0 : entries.at(path.parent_path()).st_ino,
         .attributes = trace::attributes_of(status),
         .modified = status.st_mtim},
        path == top ? "" : path.filename().native(),
        S_ISLNK(status.st_mode) ? std::filesystem::read_symlink(path).native() : "");
    if (!first || !S_ISREG(status.st_mode)) continue;
    read_runs(path, [&](Bytes at, auto run) { put({Kind::write, inode, at}, "", run); });
    put({Kind::truncate, inode, static_cast<Bytes>(status.st_size)}, "", "");
  }
  put({Kind::begin}, "", "");
  if (!file.flush()) throw Error("cannot write {}: {}", log.string(), errno_text(errno));
  return hash;
}

void empty_directory(const Path& directory) {
  ::chmod(directory.c_str(), S_IRWXU);
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (!entry.is_symlink() && entry.is_directory()) empty_directory(entry);
    std::filesystem::remove(entry);
  }
}

void enter_namespaces(const Paths& read_only) {
  if (!Isolation().for_client()() || ::unshare(CLONE_NEWNS | CLONE_NEWIPC) != 0 ||
      ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) {
    throw Error("cannot make namespaces: {}; give --no-isolation", errno_text(errno));
  }
  for (const Path& path : read_only) {
    mount_attr attributes{.attr_set = MOUNT_ATTR_RDONLY};
    if (::mount(path.c_str(), path.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0 ||
        ::mount_setattr(AT_FDCWD, path.c_str(), 0, &attributes, sizeof attributes) != 0) {
      throw Error("cannot make {} read-only: {}", path.string(), errno_text(errno));
    }
  }
}

}  // namespace orderfs::lab::crash

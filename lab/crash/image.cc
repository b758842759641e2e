#include "lab/crash/image.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <unordered_set>

#include "base/error.h"
#include "base/fd.h"
#include "control/mount_table.h"

namespace orderfs::lab::crash {
namespace {

std::map<Place, NodeId> names_after(const History& history, const std::vector<bool>& kept) {
  std::map<Place, NodeId> names;
  for (UnitId unit = 0; unit < kept.size(); ++unit) {
    if (!kept[unit] || history.units[unit].part != Unit::Part::metadata) continue;
    const Step& step = history.steps[history.units[unit].step];
    if (step.from) names.erase(step.from);
    if (step.to) names[step.to] = step.node;
    if (step.kind == Kind::exchange) names[step.from] = step.other;
  }
  return names;
}

bool write_file_at(int top, const Image::Entry& entry) {
  const Fd file(::openat(top, entry.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || ::ftruncate(file.get(), entry.size) != 0) return false;
  return std::all_of(entry.extents.rbegin(), entry.extents.rend(), [&](const auto& extent) {
    const auto [offset, length] = extent.first;
    constexpr int kPunch = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    if (extent.second == nullptr) return ::fallocate(file.get(), kPunch, offset, length) == 0;
    errno = ENOSPC;  // if the write is short
    return ::pwrite(file.get(), extent.second, length, offset) == static_cast<ssize_t>(length);
  });
}

bool set_attributes_at(int top, const Image::Entry& entry, timespec modified) {
  const char* path = entry.path.c_str();
  const auto [mode, user, group] = entry.attributes;
  const timespec times[2] = {modified, modified};
  return (::geteuid() != 0 || ::fchownat(top, path, user, group, AT_SYMLINK_NOFOLLOW) == 0) &&
         (S_ISLNK(mode) || ::fchmodat(top, path, mode & ALLPERMS, 0) == 0) &&
         (modified.tv_sec == 0 || ::utimensat(top, path, times, AT_SYMLINK_NOFOLLOW) == 0);
}

}  // namespace

Image::Image(const History& history, const State& state)
    : history_(history), fingerprint_(history.lines_before(state.cut)) {
  const auto later = std::ranges::lower_bound(history.units, state.cut, {}, &Unit::step);
  std::vector<bool> kept(later - history.units.begin(), true);
  for (const UnitId unit : state.lost) kept[unit] = false;
  const std::map<Place, NodeId> names = names_after(history, kept);
  add(".", kTop, kept);
  for (std::size_t next = 0; next < entries_.size(); ++next) {
    const NodeId directory = entries_[next].node;
    if (!S_ISDIR(entries_[next].attributes.mode)) continue;
    const std::string prefix = next == 0 ? "" : entries_[next].path + "/";
    for (auto name = names.lower_bound({directory, ""});
         name != names.end() && name->first.directory == directory; ++name) {
      add(prefix + std::string(name->first.name), name->second, kept);
    }
  }
}

void Image::add(std::string path, NodeId node, const std::vector<bool>& kept) {
  Entry entry{std::move(path), node, history_.nodes[node].attributes};
  std::vector<const Unit*> units;
  for (const UnitId id : history_.nodes[node].units) {
    if (id >= kept.size()) break;
    if (!kept[id]) continue;
    const Unit& unit = *units.emplace_back(&history_.units[id]);
    if (unit.part == Unit::Part::bytes) continue;
    const Step& step = history_.steps[unit.step];
    if (step.kind == Kind::attributes) {
      entry.attributes = step.attributes;
    } else if (step.kind != Kind::erase) {
      entry.size = std::max(step.kind == Kind::truncate ? 0 : entry.size, unit.range.end());
    }
  }

  // From the newest on, so that what is overwritten or cut off costs nothing.
  std::uint64_t hash = hash_of(entry.path, hash_of(history_.nodes[node].target));
  std::unordered_set<Bytes> overwritten;
  Bytes limit = entry.size;
  for (auto newest = units.rbegin(); newest != units.rend(); ++newest) {
    const Unit& unit = **newest;
    const Bytes offset = unit.range.offset;
    if (unit.part != Unit::Part::bytes) {
      const Kind kind = history_.steps[unit.step].kind;
      // Another unit zeroes the rest of the last block.
      if (kind == Kind::truncate) limit = std::min(limit, offset + -offset % history_.block);
      if (kind != Kind::erase) continue;
    } else if (unit.range.length <= history_.block) {
      if (overwritten.contains(offset / history_.block)) continue;
      if (unit.range.length == history_.block) overwritten.insert(offset / history_.block);
    }
    if (offset >= limit) continue;
    const Bytes length = std::min(unit.range.length, limit - offset);
    hash = hash_of({hash, offset, length, unit.hash});
    entry.extents.emplace_back(Range{offset, length}, unit.data);
  }
  const auto [mode, user, group] = entry.attributes;
  fingerprint_ = hash_of({fingerprint_, hash, entry.size, mode, user, group});
  entries_.push_back(std::move(entry));
}

std::optional<Bytes> Image::size_of(NodeId node) const {
  const auto entry = std::ranges::find(entries_, node, &Entry::node);
  return entry == entries_.end() ? std::nullopt : std::optional(entry->size);
}

void Image::write(const std::filesystem::path& directory,
                  const std::filesystem::path& moved_from) const {
  const Fd top(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const auto check = [&](bool done, const Entry& entry) {
    if (!done) throw Error("cannot write {} in a state: {}", entry.path, errno_text(errno));
  };
  std::vector<const char*> made(history_.nodes.size());
  for (const Entry& entry : std::span(entries_).subspan(1)) {
    const char* path = entry.path.c_str();
    const mode_t mode = entry.attributes.mode;
    if (const char* first = std::exchange(made[entry.node], path)) {
      check(::linkat(top.get(), first, top.get(), path, 0) == 0, entry);
    } else if (S_ISREG(mode)) {
      check(write_file_at(top.get(), entry), entry);
    } else if (S_ISDIR(mode)) {
      check(::mkdirat(top.get(), path, 0700) == 0, entry);
    } else if (S_ISLNK(mode)) {
      std::filesystem::path target = history_.nodes[entry.node].target;
      if (!moved_from.empty() && control::is_within(target, moved_from)) {
        target = target.lexically_relative((moved_from / path).parent_path());
      }
      check(::symlinkat(target.c_str(), top.get(), path) == 0, entry);
    } else {
      check(::mknodat(top.get(), path, mode, 0) == 0, entry);
    }
  }
  // Last, and from the leaves up, since a mode may shut us out.
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    check(set_attributes_at(top.get(), *entry, history_.nodes[entry->node].modified), *entry);
  }
}

}  // namespace orderfs::lab::crash

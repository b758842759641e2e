// Every state that a model allows, and the history of real calls on a real mount.
#pragma once

#include "lab/crash/directory.h"
#include "lab/crash/image.h"
#include "tests/fs/files.h"

namespace orderfs::test {

// `prepare` fills the directory before the mount, and `work` changes it on the mount.
inline lab::crash::History history_of(
    const std::function<void(const std::filesystem::path&)>& prepare,
    const std::function<void(const std::filesystem::path&)>& work, Bytes block = kPageSize) {
  const TempDir scratch;
  Mount mount;
  prepare(mount.backing());
  lab::crash::log_directory(mount.backing(), scratch / "log");
  must(::mkfifo(trace::output_pipe_for(scratch / "log").c_str(), 0600));
  mount.mount({"--changes", scratch / "log", "--set", "durability=backing-cache"});
  work(mount.path());
  mount.unmount();
  return lab::crash::load_history(scratch / "log", block);
}

// Stops, and returns true, when `visit` does.
inline bool any_state(const lab::crash::Model& model, lab::crash::Moment cut,
                      const std::function<bool(const lab::crash::State&)>& visit) {
  using namespace lab::crash;
  const Units unsynced = model.unsynced(cut);
  const std::function<bool(std::size_t, const Units&)> from = [&](std::size_t next, Units lost) {
    while (next < unsynced.size() && std::ranges::binary_search(lost, unsynced[next])) ++next;
    if (next == unsynced.size()) return visit({cut, lost});
    if (from(next + 1, lost)) return true;
    lost.push_back(unsynced[next]);
    return from(next + 1, model.losing(cut, lost).lost);
  };
  return from(0, {});
}

// Such as "d/ d/f=4096a2048. l>d": each file with its runs of equal bytes, and zeros as dots.
inline std::string listing_of(const std::filesystem::path& directory) {
  std::set<std::string> entries;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    std::string text = entry.path().lexically_relative(directory);
    if (entry.is_symlink()) {
      text += ">" + std::filesystem::read_symlink(entry).string();
    } else if (entry.is_directory()) {
      text += "/";
    } else {
      text += (entry.status().permissions() & std::filesystem::perms::owner_exec) !=
                      std::filesystem::perms::none
                  ? "*="
                  : "=";
      const std::string bytes = read_file(entry);
      for (std::size_t at = 0, end = 0; at < bytes.size(); at = end) {
        end = std::min(bytes.find_first_not_of(bytes[at], at), bytes.size());
        text += fmt::format("{}{}", end - at, bytes[at] == 0 ? '.' : bytes[at]);
      }
    }
    entries.insert(text);
  }
  std::string all;
  for (const std::string& entry : entries) all += (all.empty() ? "" : " ") + entry;
  return all;
}

// Calls `visit` with the listing of each distinct state at the end.
inline bool any_listing(const lab::crash::Model& model,
                        const std::function<bool(const std::string&)>& visit) {
  const TempDir scratch;
  std::set<std::uint64_t> seen;
  return any_state(model, model.history().end(), [&](const lab::crash::State& state) {
    const lab::crash::Image image(model.history(), state);
    if (!seen.insert(image.fingerprint()).second) return false;
    lab::crash::empty_directory(scratch.path());
    image.write(scratch.path());
    return visit(listing_of(scratch.path()));
  });
}

}  // namespace orderfs::test

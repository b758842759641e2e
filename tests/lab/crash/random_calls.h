// A few seeded calls on a few names. One seed makes the same calls on any filesystem.
#pragma once

#include "scheduler/random.h"
#include "tests/fs/files.h"

namespace orderfs::test {

inline void prepare_for_calls(const std::filesystem::path& top) {
  std::filesystem::create_directory(top / "d");
  write_file(top / "a", std::string(6000, 'A'));
  write_file(top / "d/a", std::string(100, 'B'));
}

// Calls that fail, as on a missing name, fail everywhere. Returns them all in words.
inline std::string make_random_calls(
    const std::filesystem::path& top, std::uint64_t seed,
    const std::function<void()>& between = [] {}) {
  scheduler::Random random(seed);
  const auto pick = [&](auto list) { return list[random.below(list.size())]; };
  const std::array names{"a", "a", "b", "b", "d/a", "d/b", "e/a"};
  std::string calls;
  for (char letter = 'a'; letter < 'k'; ++letter) {
    const char* name = pick(names);
    const char* other_name = pick(names);
    const std::filesystem::path path = top / name;
    const std::filesystem::path other = top / other_name;
    const Bytes offset = pick(std::array<Bytes, 5>{0, 0, 3000, 4096, 8192});
    const std::string bytes(pick(std::array<Bytes, 3>{100, 4096, 5000}), letter);
    const auto opened = [&](int flags) { return Fd(::open(path.c_str(), flags, 0644)); };
    const auto write = [&](int flags) {
      return ::pwrite(opened(O_WRONLY | O_CREAT | flags).get(), bytes.data(), bytes.size(), offset);
    };
    const auto sync = [&](const std::filesystem::path& what) {
      return ::fsync(Fd(::open(what.c_str(), O_RDONLY)).get());
    };
    const std::vector<std::pair<const char*, std::function<long()>>> kinds{
        {"write", [&] { return write(0); }},
        {"write", [&] { return write(0); }},
        {"append", [&] { return write(O_APPEND); }},
        {"replace", [&] { return write(O_TRUNC); }},
        {"dsync", [&] { return write(O_DSYNC); }},
        {"truncate", [&] { return ::truncate(path.c_str(), offset); }},
        {"fallocate", [&] { return ::fallocate(opened(O_WRONLY).get(), 0, offset, 4096); }},
        {"rename", [&] { return ::rename(path.c_str(), other.c_str()); }},
        {"rename", [&] { return ::rename(path.c_str(), other.c_str()); }},
        {"link", [&] { return ::link(path.c_str(), other.c_str()); }},
        {"unlink", [&] { return ::unlink(path.c_str()); }},
        {"chmod", [&] { return ::chmod(path.c_str(), 0755); }},
        {"mkdir e", [&] { return ::mkdir((top / "e").c_str(), 0755); }},
        {"rename d e", [&] { return ::rename((top / "d").c_str(), (top / "e").c_str()); }},
        {"fsync", [&] { return sync(path); }},
        {"fsync", [&] { return sync(path); }},
        {"fdatasync", [&] { return ::fdatasync(opened(O_RDONLY).get()); }},
        {"fdatasync", [&] { return ::fdatasync(opened(O_RDONLY).get()); }},
        {"fsync the parent of", [&] { return sync(path.parent_path()); }}};
    const auto [kind, call] = pick(kinds);
    if (call() >= 0)
      calls += fmt::format("{} {} ({}; {}{} at {})\n", kind, name, other_name, bytes.size(), letter,
                           offset);
    between();
  }
  return calls;
}

}  // namespace orderfs::test

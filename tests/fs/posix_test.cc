// Faults that users of other FUSE filesystems have met, each under every policy.
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "tests/fs/files.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

struct EveryPolicy {
  // Catch2 runs a case once for each value.
  static std::string next() { return GENERATE(from_range(kPolicies)); }

  std::string landed(const std::string& name) {
    if (mount.is_mounted()) mount.unmount();
    return read_file(mount.backing() / name);
  }

  Mount mount{under(next())};
};

}  // namespace

TEST_CASE_METHOD(EveryPolicy, "another descriptor sees the size that a held write made") {
  const Fd writer = open_file(mount / "f");
  const Fd reader = open_file(mount / "f", O_RDONLY);
  put(writer, 100'000, "end");
  CHECK(fresh_stat(reader.get()).stx_size == 100'003);
  CHECK(::lseek(reader.get(), 0, SEEK_END) == 100'003);
  CHECK((fresh_content(mount / "f") == std::string(100'000, '\0') + "end"));
}

TEST_CASE_METHOD(EveryPolicy, "a truncate into a held range keeps the first part") {
  write_file(mount / "f", pattern(20'000));
  must(::truncate((mount / "f").c_str(), 9'001));
  must(::truncate((mount / "f").c_str(), 15'000));
  const std::string expected = pattern(9'001) + std::string(5'999, '\0');
  CHECK((fresh_content(mount / "f") == expected));
  CHECK((landed("f") == expected));
}

TEST_CASE_METHOD(EveryPolicy, "bytes truncated by path stay gone when their writer closes") {
  Fd writer = open_file(mount / "f");
  put(writer, 0, pattern(20'000));
  must(::truncate((mount / "f").c_str(), 0));
  writer.reset();
  CHECK(fresh_content(mount / "f").empty());
  write_file(mount / "g", pattern(20'000));
  write_file(mount / "g", "by O_TRUNC");
  CHECK(landed("f").empty());
  CHECK(landed("g") == "by O_TRUNC");
}

TEST_CASE("SQLite works in WAL mode with reads traced") {
  const Mount mount(under(EveryPolicy::next(), {"--reads", "traced"}));
  CHECK(
      output_of(run({"sqlite3", mount / "db",
                     "pragma journal_mode=wal; create table t(x); insert into t select value from "
                     "generate_series(1, 1000); select sum(x) from t; pragma integrity_check"})) ==
      "wal\n500500\nok\n");
}

TEST_CASE_METHOD(EveryPolicy, "an unlinked file works through its descriptor") {
  const Fd fd = open_file(mount / "f", O_RDWR | O_CREAT | O_DIRECT);
  put(fd, 0, "before");
  must(::unlink((mount / "f").c_str()));
  put(fd, 6, " after");
  CHECK(get(fd, 0, 100) == "before after");
  CHECK(fresh_stat(fd.get()).stx_nlink == 0);
  CHECK(fresh_stat(fd.get()).stx_size == 12);
  CHECK(error_of(::fchmod(fd.get(), 0600)) == 0);
  CHECK(error_of(::fsync(fd.get())) == 0);
  CHECK(std::filesystem::is_empty(mount.backing()));
}

TEST_CASE_METHOD(EveryPolicy, "hard links share held bytes") {
  write_file(mount / "a", "");
  std::filesystem::create_hard_link(mount / "a", mount / "b");
  write_file(mount / "a", pattern(5'000));
  CHECK(fresh_stat(mount / "b").stx_size == 5'000);
  must(::unlink((mount / "a").c_str()));
  CHECK((fresh_content(mount / "b") == pattern(5'000)));
  CHECK((landed("b") == pattern(5'000)));
}

TEST_CASE_METHOD(EveryPolicy, "two processes append whole records") {
  output_of(
      run({"bash", "-c",
           R"(for c in a b; do for i in {1..200}; do echo "$c$c$c$c" >>"$1"; done & done; wait)",
           "bash", mount / "log"}));
  const std::string log = landed("log");
  REQUIRE(log.size() == 2'000);
  std::map<std::string, int> records;
  for (std::size_t at = 0; at < log.size(); at += 5) ++records[log.substr(at, 5)];
  CHECK(records == std::map<std::string, int>{{"aaaa\n", 200}, {"bbbb\n", 200}});
}

TEST_CASE_METHOD(EveryPolicy, "O_DIRECT reads and writes work") {
  alignas(kPageSize) std::array<char, 2 * kPageSize> buffer{};
  pattern(buffer.size()).copy(buffer.data(), buffer.size());
  put(open_file(mount / "f", O_WRONLY | O_CREAT | O_DIRECT), kPageSize,
      {buffer.data(), buffer.size()});
  const std::string expected = std::string(kPageSize, '\0') + pattern(buffer.size());
  CHECK((fresh_content(mount / "f") == expected));
  CHECK((landed("f") == expected));
}

TEST_CASE("more files than descriptors can be written and walked") {
  Mount mount;
  mount.mount(under(EveryPolicy::next()), {"prlimit", "--nofile=100:100"});
  for (int i = 0; i < 300; ++i) write_file(mount / std::to_string(i), std::to_string(i));
  int right = 0;
  for (const auto& entry : std::filesystem::directory_iterator(mount.path())) {
    if (fresh_content(entry.path()) == entry.path().filename()) ++right;
  }
  CHECK(right == 300);
}

TEST_CASE("a directory lists in one order, whatever the host's filesystem") {
  Mount mount;
  mount.mount(under("passthrough"));
  for (const char name : std::string("abcdefgh")) write_file(mount / std::string(1, name), "");
  std::string listed;
  for (const auto& entry : std::filesystem::directory_iterator(mount.path())) {
    listed += entry.path().filename();
  }
  CHECK(listed == "gcbfhdae");  // by CRC-32
}

TEST_CASE_METHOD(EveryPolicy, "a set mtime outlasts the landing of held bytes") {
  write_file(mount / "f", pattern(10'000));
  const timespec times[] = {{1'000, 0}, {2'000, 5}};
  must(::utimensat(AT_FDCWD, (mount / "f").c_str(), times, 0));
  CHECK(fresh_stat(mount / "f").stx_mtime.tv_sec == 2'000);
  must(::fsync(open_file(mount / "f").get()));
  CHECK(fresh_stat(mount / "f").stx_mtime.tv_sec == 2'000);
  CHECK(fresh_stat(mount.backing() / "f").stx_mtime.tv_nsec == 5);
  put(open_file(mount / "f"), 0, "x");
  CHECK(fresh_stat(mount / "f").stx_mtime.tv_sec > 2'000);
}

TEST_CASE_METHOD(EveryPolicy, "a Unix socket can be bound in the mount") {
  sockaddr_un address{.sun_family = AF_UNIX};
  (mount / "s").native().copy(address.sun_path, sizeof address.sun_path - 1);
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  const Fd server(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const Fd client(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  must(::bind(server.get(), generic, sizeof address));
  must(::listen(server.get(), 1));
  CHECK(error_of(::connect(client.get(), generic, sizeof address)) == 0);
}

TEST_CASE_METHOD(EveryPolicy, "held bytes follow their inode through renames") {
  std::filesystem::create_directory(mount / "d");
  write_file(mount / "d/old", pattern(30'000, 1));
  write_file(mount / "d/new", pattern(10'000, 2));
  write_file(mount / "other", pattern(500, 3));
  Fd replaced = open_file(mount / "d/old", O_RDONLY | O_DIRECT);
  std::filesystem::rename(mount / "d/new", mount / "d/old");
  CHECK((fresh_content(mount / "d/old") == pattern(10'000, 2)));
  CHECK((get(replaced, 0, 40'000) == pattern(30'000, 1)));
  replaced.reset();
  put(open_file(mount / "d/old"), 10'000, "more");
  std::filesystem::rename(mount / "d", mount / "e");
  must(::renameat2(AT_FDCWD, (mount / "other").c_str(), AT_FDCWD, (mount / "e/old").c_str(),
                   RENAME_EXCHANGE));
  CHECK((fresh_content(mount / "e/old") == pattern(500, 3)));
  CHECK((landed("other") == pattern(10'000, 2) + "more"));
}

TEST_CASE_METHOD(EveryPolicy, "holes, preallocation and copies take held bytes into account") {
  const TempDir plain;
  const auto exercise = [](const std::filesystem::path& directory) {
    const Fd fd = open_file(directory / "f");
    const Fd copy = open_file(directory / "copy");
    put(fd, 0, pattern(100'000));
    must(::fallocate(fd.get(), 0, 90'000, 30'000));
    put(fd, 200'000, "tail");
    must(::fallocate(fd.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 10'000, 30'000));
    put(fd, 20'480, "island");
    off64_t from = 5'000;
    while (from < 60'000)
      must(::copy_file_range(fd.get(), &from, copy.get(), nullptr, 60'000 - from, 0));
    return std::array{::lseek(fd.get(), 0, SEEK_HOLE), ::lseek(fd.get(), 13'000, SEEK_DATA),
                      ::lseek(fd.get(), 0, SEEK_END)};
  };
  CHECK(exercise(mount.path()) == exercise(plain.path()));
  CHECK((landed("f") == read_file(plain / "f")));
  CHECK((landed("copy") == read_file(plain / "copy")));
}

TEST_CASE_METHOD(EveryPolicy, "bytes written through a shared mapping are durable after msync") {
  const Fd fd = open_file(mount / "f");
  put(fd, 0, std::string(10'000, 'x'));
  void* mapping = ::mmap(nullptr, 10'000, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  REQUIRE(mapping != MAP_FAILED);
  std::memset(static_cast<char*>(mapping) + 9'000, 'y', 1'000);
  must(::msync(mapping, 10'000, MS_SYNC));
  ::munmap(mapping, 10'000);
  CHECK((read_file(mount.backing() / "f") == std::string(9'000, 'x') + std::string(1'000, 'y')));
}

TEST_CASE_METHOD(EveryPolicy, "bytes that a mapping has put into a hole are data") {
  const Fd fd = open_file(mount / "f");
  must(::ftruncate(fd.get(), kMiB));
  void* mapping = ::mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  REQUIRE(mapping != MAP_FAILED);
  std::memset(static_cast<char*>(mapping) + 64 * kKiB, 'm', kPageSize);
  CHECK(::lseek(fd.get(), 0, SEEK_DATA) == 64 * kKiB);
  static_cast<char*>(mapping)[512 * kKiB] = 'n';
  const TempDir plain;
  output_of(run({"cp", mount / "f", plain / "copy"}));
  CHECK((read_file(plain / "copy") == std::string(static_cast<char*>(mapping), kMiB)));
  ::munmap(mapping, kMiB);
}

TEST_CASE("an O_DSYNC write is in the backing file when it returns") {
  const Mount mount(under(EveryPolicy::next(), {"--reads", GENERATE("cached", "traced")}));
  put(open_file(mount / "f", O_WRONLY | O_CREAT | O_DSYNC), 0, "durable");
  CHECK(read_file(mount.backing() / "f") == "durable");
}

TEST_CASE("symlinks, modes, locks and free space behave as in the backing directory") {
  const Mount mount(under("elevator"));
  const Fd first = open_file(mount / "f");
  const Fd second = open_file(mount / "f");
  std::filesystem::create_symlink("f", mount / "link");
  must(::chmod((mount / "link").c_str(), 0640));
  CHECK(std::filesystem::read_symlink(mount / "link") == "f");
  CHECK(fresh_stat(mount.backing() / "f").stx_mode == (S_IFREG | 0640));

  must(::flock(first.get(), LOCK_EX));
  CHECK(error_of(::flock(second.get(), LOCK_EX | LOCK_NB)) == EWOULDBLOCK);
  struct flock whole {
    .l_type = F_WRLCK
  };
  must(::fcntl(first.get(), F_OFD_SETLK, &whole));
  CHECK(error_of(::fcntl(second.get(), F_OFD_SETLK, &whole)) == EAGAIN);
  CHECK(std::filesystem::space(mount.path()).capacity ==
        std::filesystem::space(mount.backing()).capacity);
}

TEST_CASE("a closed file that changed behind the mount is read anew") {
  const Mount mount(under("elevator"));
  write_file(mount.backing() / "f", "old");
  CHECK(read_file(mount / "f") == "old");
  write_file(mount.backing() / "f", "newer");
  CHECK(eventually(
      [&] { return fresh_stat(mount / "f").stx_size == 5 && read_file(mount / "f") == "newer"; }));
}

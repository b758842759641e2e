#include <sys/mman.h>

#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "control/protocol.h"
#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// Another process's fsync that is waiting for the disk.
struct SlowSync {
  explicit SlowSync(const std::vector<std::string>& command) {
    put(fd, 0, "x");
    std::vector<std::string> words = command;
    words.push_back(mount / "f");
    sync = std::async(std::launch::async, [words] { return run(words); });
    REQUIRE(eventually([&] { return is_parked(); }));
  }
  bool is_parked() const { return mount.status().at("parked_calls") == 1; }
  std::future<off_t> append() const {
    return std::async(std::launch::async, [this] {
      put(fd, 200 * kMiB, "y");
      return ::lseek(fd.get(), 0, SEEK_END);
    });
  }

  Mount mount{stalled_disk()};
  Fd fd = open_file(mount / "f");
  std::future<Finished> sync;
};

}  // namespace

TEST_CASE("with the shim a slow fsync stalls neither another writer nor SEEK_END") {
  SlowSync slow({orderfs_path(), "exec", "--", "sync"});
  CHECK(slow.append().get() == 200 * kMiB + 1);
  CHECK(slow.is_parked());
  slow.mount.set({"policy=passthrough"});
  CHECK(slow.sync.get().status == 0);
}

TEST_CASE("without the shim a slow fsync stalls the file's other writers") {
  SlowSync slow({"sync"});
  auto append = slow.append();
  CHECK(append.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout);
  CHECK_THAT(slow.mount.command("status").out, Catch::Contains("orderfs exec"));
  slow.mount.set({"policy=passthrough"});
  CHECK(append.get() == 200 * kMiB + 1);
}

TEST_CASE("the shim's calls are recorded in order with the writes") {
  Mount mount(under("elevator"));
  {
    const Fd fd = open_file(mount / "f");
    put(fd, 0, "a");
    must(SHIMMED(sync_file_range)(fd.get(), 0, 8192, SYNC_FILE_RANGE_WRITE));
    put(fd, 1, "b");
    must(SHIMMED(fdatasync)(fd.get()));
    CHECK(read_file(mount.backing() / "f") == "ab");
    CHECK(SHIMMED(posix_fadvise64)(fd.get(), 4096, 0, POSIX_FADV_DONTNEED) == 0);
    must(SHIMMED(fsync)(fd.get()));
    put(fd, 2, "c");
    must(SHIMMED(syncfs)(open_file(mount.path(), O_RDONLY).get()));
    CHECK(read_file(mount.backing() / "f") == "abc");
  }
  mount.unmount();

  using trace::Op;
  using Seen = std::tuple<Op, int, int, Bytes, Bytes>;
  std::vector<Seen> seen;
  for (const LoadedTrace loaded(mount.trace()); const trace::Event& event : loaded.events) {
    if (event.op < Op::write || event.op > Op::hint) continue;
    seen.emplace_back(event.op, event.flags, event.detail, event.offset, event.length);
  }
  // Where the kernel passes a syncfs on, the shim has nothing to add.
  REQUIRE(!seen.empty());
  std::get<1>(seen.back()) &= ~trace::kShim;
  CHECK(seen ==
        std::vector<Seen>{{Op::write, 0, 0, 0, 1},
                          {Op::hint, trace::kShim, SYNC_FILE_RANGE_WRITE, 0, 8192},
                          {Op::write, 0, 0, 1, 1},
                          {Op::fdatasync, trace::kShim, 0, 0, 0},
                          {Op::hint, trace::kShim | trace::kFadvise, POSIX_FADV_DONTNEED, 4096, 0},
                          {Op::fsync, trace::kShim, 0, 0, 0},
                          {Op::write, 0, 0, 2, 1},
                          {Op::syncfs, trace::kDirectory, 0, 0, 0}});
}

TEST_CASE("a sync through the shim covers pages dirtied through mmap") {
  const Mount mount(under(GENERATE("passthrough", "elevator")));
  const Fd fd = open_file(mount / "f");
  must(::ftruncate(fd.get(), kMiB));
  void* mapping = ::mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  REQUIRE(mapping != MAP_FAILED);
  std::memset(mapping, 'm', kMiB);
  must(SHIMMED(fsync)(fd.get()));
  CHECK((read_file(mount.backing() / "f") == std::string(kMiB, 'm')));
  ::munmap(mapping, kMiB);
}

TEST_CASE("off the mount the shim makes the real call") {
  const TempDir dir;
  write_file(dir / "f", "x");
  const Finished traced =
      run({"env", "LSAN_OPTIONS=detect_leaks=0", "strace", "-qq", "-e",
           "trace=fsync,sync_file_range", orderfs_path(), "exec", "--", "sync", dir / "f"});
  CHECK_THAT(traced.err, Catch::Matches(R"(fsync\(\d+\) += 0\n)"));
  CHECK(error_of(SHIMMED(fsync)(-1)) == EBADF);
  CHECK(SHIMMED(posix_fadvise)(open_file(dir / "f").get(), 0, 0, 99) == EINVAL);
}

TEST_CASE("exec hands its words to the program unchanged") {
  CHECK(run_orderfs({"exec", "--", "printf", "<%s>", "[a,b]", "", "--help", "--", "{}"}).out ==
        "<[a,b]><><--help><--><{}>");
  CHECK(run_orderfs({"exec", "sh", "-c", "exit 7"}).status == 7);
  CHECK(run_orderfs({"exec", "--"}).status == 2);
}

TEST_CASE("the shim passes on a failed sync") {
  const Mount mount(under("elevator"));
  output_of(mount.command("fault", {"--on", "sync", "--error", "ENOSPC", "--times", "1"}));
  CHECK(error_of(SHIMMED(fsync)(open_file(mount / "f").get())) == ENOSPC);
}

TEST_CASE("through the shim every kind of sync fails once the daemon is gone") {
  const Mount mount(under("elevator"));
  const Fd fd = open_file(mount / "f");
  if (GENERATE(false, true)) must(SHIMMED(fsync)(fd.get()));  // now the shim knows the mount
  put(fd, 0, "lost");
  if (GENERATE(false, true)) {
    output_of(mount.command("crash"));
  } else {
    must(::kill(mount.daemon(), SIGKILL));
    REQUIRE(eventually([&] { return mount.command("status").status != 0; }));
  }
  CHECK(error_of(SHIMMED(syncfs)(fd.get())) == ENOTCONN);
  CHECK(error_of(SHIMMED(fsync)(fd.get())) == ENOTCONN);
  CHECK(error_of(SHIMMED(fdatasync)(fd.get())) == ENOTCONN);
  CHECK(error_of(SHIMMED(sync_file_range)(fd.get(), 0, 0, SYNC_FILE_RANGE_WAIT_AFTER)) == ENOTCONN);
}

TEST_CASE("a syncfs fails if the daemon is killed while it waits") {
  SlowSync slow({orderfs_path(), "exec", "--", "sync", "--file-system"});
  must(::kill(slow.mount.daemon(), SIGKILL));
  CHECK(slow.sync.get().status == 1);
}

TEST_CASE("through the shim a syncfs of a pipe's filesystem reaches the mount") {
  const Mount mount(under("elevator"));
  write_file(mount / "f", "held");
  must(::mkfifo((mount / "pipe").c_str(), 0600));
  must(SHIMMED(syncfs)(open_file(mount / "pipe", O_RDWR).get()));
  CHECK(read_file(mount.backing() / "f") == "held");
}

TEST_CASE("through the shim sync(2) reaches the mount", "[root]") {
  const Mount mount(under("elevator"));
  write_file(mount / "f", "held");
  // The call must touch nothing else: strace keeps it from the kernel, and other tests' mounts are
  // taken out of the namespace.
  const char* script = R"(
    awk -v keep="$1" '$3 ~ /^fuse(blk)?[.]orderfs$/ && $2 != keep { print $2 }' /proc/self/mounts |
      xargs -r umount -lc
    exec strace -qq -o /dev/null -e inject=sync:retval=0 "$2" exec -- sync)";
  output_of(run({"env", "LSAN_OPTIONS=detect_leaks=0", "unshare", "--mount", "sh", "-c", script,
                 "sh", mount.path(), orderfs_path()}));
  CHECK(read_file(mount.backing() / "f") == "held");
}

TEST_CASE("through the shim a seek to the end does not wait for a slow write") {
  const Mount mount(stalled_disk());
  const Fd fd = open_file(mount / "f");
  put(fd, 0, pattern(8192));
  auto write = std::async(std::launch::async, [&] {
    put(open_file(mount / "f", O_WRONLY | O_DIRECT), 0, pattern(4096));
  });
  REQUIRE(eventually([&] { return mount.status().at("parked_calls") == 1; }));
  auto seek =
      std::async(std::launch::async, [&] { return SHIMMED(lseek)(fd.get(), -2, SEEK_END); });
  CHECK(seek.wait_for(std::chrono::seconds(10)) == std::future_status::ready);
  mount.set({"policy=passthrough"});
  CHECK(seek.get() == 8190);
  CHECK(::lseek(fd.get(), 0, SEEK_CUR) == 8190);
  CHECK(error_of(SHIMMED(lseek)(fd.get(), -8193, SEEK_END)) == EINVAL);
}

TEST_CASE("a prefetch is recorded as a hint and not as a read") {
  Mount mount;
  write_file(mount.backing() / "f", pattern(kMiB));
  mount.mount(under("passthrough", {"--reads", "traced"}));
  {
    const Fd fd = open_file(mount / "f");
    for (Bytes at = 0; at < 10 * 64 * kKiB; at += 64 * kKiB) {
      CHECK(SHIMMED(posix_fadvise)(fd.get(), at, 8192, POSIX_FADV_WILLNEED) == 0);
      must(SHIMMED(readahead)(fd.get(), at + 8192, 8192));
      get(fd, at, 8192);
    }
    CHECK(SHIMMED(posix_fadvise)(fd.get(), 0, -1, POSIX_FADV_WILLNEED) == EINVAL);
  }
  mount.unmount();
  const LoadedTrace loaded(mount.trace());
  CHECK(loaded.count(trace::Op::hint) == 20);
  CHECK(loaded.count(trace::Op::read) == 10);
}

TEST_CASE("exec starts a program that was built with AddressSanitizer") {
  const TempDir dir;
  write_file(dir / "main.c", "int main(void) { return 7; }\n");
  output_of(run({"gcc", "-fsanitize=address", "-o", dir / "main", dir / "main.c"}));
  CHECK(run({"setarch", "-R", orderfs_path(), "exec", "--", dir / "main"}).status == 7);
}

TEST_CASE("version 1 of the side channel keeps its numbers and refuses nonsense") {
  STATIC_REQUIRE(ORDERFS_IOC_CALL == 0x4020d701);
  STATIC_REQUIRE(ORDERFS_IOC_MARK == 0x4400d702);
  STATIC_REQUIRE(ORDERFS_IOC_CONTROL == 0xfe90d703);
  const Mount mount(under("elevator"));
  const Fd fd = open_file(mount / "f");
  const auto send = [&](unsigned long number, auto message) {
    return ::ioctl(fd.get(), number, &message);
  };
  CHECK(send(ORDERFS_IOC_CALL, orderfs_call{1, ORDERFS_CALL_FSYNC}) == 0x4F460000);
  CHECK(error_of(send(ORDERFS_IOC_CALL, orderfs_call{99, ORDERFS_CALL_FSYNC})) == EPROTO);
  CHECK(error_of(send(ORDERFS_IOC_CALL, orderfs_call{1, 77})) == EINVAL);
  CHECK(error_of(send(ORDERFS_IOC_MARK, orderfs_mark{1, 0, 5000})) == EINVAL);
  CHECK(error_of(send(_IOW('x', 1, int), 0)) == ENOTTY);
  orderfs_control garbled{1, ORDERFS_COMMAND_SET, 0, 2, "{["};
  must(::ioctl(fd.get(), ORDERFS_IOC_CONTROL, &garbled));
  CHECK(garbled.status == 2);
}

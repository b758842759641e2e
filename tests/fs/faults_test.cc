// Injected faults, and real ones in the backing directory.
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// A limit on the daemon's file size makes its backing writes fail with EFBIG, for real.
void limit_file_size(const Mount& mount, rlim_t size) {
  const rlimit limit{size, RLIM_INFINITY};
  must(::prlimit(mount.daemon(), RLIMIT_FSIZE, &limit, nullptr));
}

struct RefusedWrite {
  RefusedWrite() {
    write_file(mount.backing() / "f", std::string(8 * kMiB, 'o'));
    mount.mount(under("elevator", {"--set", "cache.dirty_limit=2MB"}));
    fd = open_file(mount / "f");
    put(fd, 4 * kMiB, "new");
    limit_file_size(mount, 4 * kMiB);
    REQUIRE(error_of(::fsync(fd.get())) == EFBIG);
  }
  std::string landed() const { return read_file(mount.backing() / "f").substr(4 * kMiB, 5); }

  Mount mount;
  Fd fd;
};

}  // namespace

TEST_CASE("a fault hits the calls and paths that it names and is recorded") {
  Mount mount(under(GENERATE("passthrough", "elevator")));
  {
    const Fd hit = open_file(mount / "hit");
    const Fd spared = open_file(mount / "spared");
    output_of(mount.command(
        "fault", {"--on", "write", "--path", "h*", "--error", "ENOSPC", "--times", "2"}));
    output_of(mount.command("fault", {"--on", "sync", "--path", "h*", "--error", "EIO"}));
    put(spared, 0, "x");
    must(::fsync(spared.get()));
    CHECK(error_of(::write(hit.get(), "1", 1)) == ENOSPC);
    CHECK(error_of(::write(hit.get(), "2", 1)) == ENOSPC);
    CHECK(error_of(::write(hit.get(), "3", 1)) == 0);
    CHECK(error_of(::fsync(hit.get())) == EIO);
    output_of(mount.command("fault", {"--clear"}));
    CHECK(error_of(::fsync(hit.get())) == 0);
  }
  mount.unmount();
  CHECK(read_file(mount.backing() / "hit") == "3");
  CHECK(LoadedTrace(mount.trace()).count(trace::Op::fault) == 3);
}

TEST_CASE("a fault on a path hits a file under any of its names") {
  const Mount mount(under("elevator"));
  for (const char* name : {"old", "new"}) std::filesystem::create_directory(mount / name);
  const Fd by_old_name = open_file(mount / "old/t");
  std::filesystem::create_hard_link(mount / "old/t", mount / "new/t");
  output_of(mount.command(
      "fault", {"--on", "write", "--path", GENERATE("new/*", "./new/*"), "--error", "EIO"}));
  CHECK(error_of(::write(open_file(mount / "new/t").get(), "x", 1)) == EIO);
  CHECK(error_of(::write(by_old_name.get(), "x", 1)) == EIO);
  std::filesystem::remove(mount / "new/t");
  CHECK(error_of(::write(by_old_name.get(), "x", 1)) == 0);
}

TEST_CASE("a fault hits every call of its kind") {
  const Mount mount(under(GENERATE("passthrough", "elevator"), {"--reads", "traced"}));
  const Fd fd = open_file(mount / "f", O_RDWR | O_CREAT | O_DSYNC);
  output_of(mount.command("fault", {"--on", "write", "--error", "ENOSPC"}));
  CHECK(error_of(::fallocate(fd.get(), 0, 0, kMiB)) == ENOSPC);
  CHECK(fresh_stat(fd.get()).stx_size == 0);
  output_of(mount.command("fault", {"--clear", "--on", "sync", "--path", "f", "--error", "EIO"}));
  CHECK(error_of(::write(fd.get(), "x", 1)) == EIO);
  CHECK(error_of(SHIMMED(syncfs)(open_file(mount.path(), O_RDONLY).get())) == EIO);
}

TEST_CASE("a caller that is killed does not live out its wait") {
  const std::string wait = GENERATE("throttled", "delayed", "direct", "sync");
  CAPTURE(wait);
  const Mount mount(stalled_disk());
  mount.set({"cache.dirty_limit=1MB"});
  if (wait == "delayed") output_of(mount.command("fault", {"--on", "write", "--delay", "10min"}));
  const Fd fd = open_file(mount / "f", O_WRONLY | O_CREAT | (wait == "direct" ? O_DIRECT : 0));
  const std::string bytes = pattern(wait == "throttled" ? 4 * kMiB : 8192);
  const pid_t caller = ::fork();
  if (caller == 0) {
    std::signal(SIGUSR1, [](int) {});
    ::_exit(::write(fd.get(), bytes.data(), bytes.size()) > 0 && ::fsync(fd.get()) == 0 ? 0 : 1);
  }
  CHECK(eventually([&] { return mount.status().at("parked_calls") == 1; }));
  must(::kill(caller, SIGUSR1));  // the only signal of which the kernel will tell the daemon
  CHECK(mount.status().at("parked_calls") == 1);
  must(::kill(caller, SIGKILL));
  CHECK(eventually([&] { return ::waitpid(caller, nullptr, WNOHANG) == caller; }));
  ::kill(mount.daemon(), SIGTERM);
  CHECK(eventually([&] { return !mount.is_mounted(); }));
}

TEST_CASE("a delay fault holds the reply for at least that long") {
  const Mount mount(under(GENERATE("passthrough", "elevator")));
  const Fd fd = open_file(mount / "f");
  output_of(mount.command("fault", {"--on", "write", "--delay", "50ms"}));
  const auto began = std::chrono::steady_clock::now();
  put(fd, 0, "x");
  CHECK(std::chrono::steady_clock::now() - began >= std::chrono::milliseconds(50));
}

TEST_CASE("with drop-dirty the sync after a failed one succeeds and the bytes are gone") {
  Mount mount;
  write_file(mount.backing() / "f", "old");
  mount.mount(under("elevator"));
  Fd fd = open_file(mount / "f");
  put(fd, 0, "newer");
  output_of(
      mount.command("fault", {"--on", "sync", "--error", "EIO", "--drop-dirty", "--times", "1"}));
  CHECK(error_of(::fsync(fd.get())) == EIO);
  CHECK(error_of(::fsync(fd.get())) == 0);
  fd.reset();
  mount.unmount();
  CHECK(read_file(mount.backing() / "f") == std::string("old\0\0", 5));
}

TEST_CASE("a full backing disk fails the write that does not fit", "[root]") {
  Mount mount;
  const SmallDisk disk(mount.backing());
  mount.mount(under(GENERATE(from_range(kPolicies))));
  Fd fd = open_file(mount / "f");
  const std::string content = pattern(2 * kMiB);
  Bytes accepted = 0;
  ssize_t written = 0;
  while (accepted < content.size() && (written = ::write(fd.get(), &content[accepted], 8192)) > 0)
    accepted += written;
  CHECK(error_of(written) == ENOSPC);
  CHECK(error_of(::fsync(fd.get())) == 0);
  fd.reset();
  mount.unmount();
  CHECK((read_file(mount.backing() / "f") == content.substr(0, accepted)));
}

TEST_CASE("a full trace disk fails no write and is counted", "[root]") {
  const TempDir traces;
  const SmallDisk disk(traces.path());
  const Mount mount;
  output_of(run_orderfs({"mount", mount.backing(), mount.path(), "--trace", traces / "t"}));
  CHECK_THROWS(write_file(traces / "filler", pattern(2 * kMiB)));
  {
    const Fd fd = open_file(mount / "f");
    for (Bytes i = 0; i < 5000; ++i) put(fd, i * 7919 % 100'000, "x");
  }
  output_of(mount.command("unmount"));
  CHECK(LoadedTrace(traces / "t").lost > 0);
}

TEST_CASE_METHOD(RefusedWrite, "refused bytes stay held and land in order once they can") {
  put(fd, 4 * kMiB + 2, "X");
  CHECK(error_of(::fsync(fd.get())) == EFBIG);
  CHECK(fresh_content(mount / "f").substr(4 * kMiB, 5) == "neXoo");
  CHECK_THAT(mount.command("status").out, Catch::Contains("refuses the writes"));
  limit_file_size(mount, RLIM_INFINITY);
  CHECK(error_of(::fsync(fd.get())) == 0);
  CHECK(landed() == "neXoo");
}

TEST_CASE_METHOD(RefusedWrite, "refused bytes at the dirty limit make writes fail and not hang") {
  int error = 0;
  for (Bytes at = 5 * kMiB; error == 0 && at < 8 * kMiB; at += 8192) {
    error = error_of(::pwrite(fd.get(), pattern(8192).data(), 8192, at));
  }
  CHECK(error == EFBIG);
  limit_file_size(mount, RLIM_INFINITY);
}

TEST_CASE_METHOD(RefusedWrite, "unmount names refused files and keeps their bytes") {
  fd.reset();
  const Finished refused = mount.command("unmount");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Catch::Contains("3 bytes  f"));
  SECTION("until they can be written") {
    limit_file_size(mount, RLIM_INFINITY);
    mount.unmount();
    CHECK(landed() == "newoo");
  }
  SECTION("or are given up") {
    const Finished forced = mount.command("unmount", {"--force"});
    CHECK(forced.status == 1);
    CHECK_THAT(forced.err, Catch::Contains("lost: f (3 B"));
    CHECK_FALSE(mount.is_mounted());
  }
}

#include <sys/mman.h>
#include <sys/mount.h>

#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "control/client.h"
#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

void end_daemon(const Mount& mount, int signal) {
  const control::ExitWatch daemon(mount.daemon());
  must(::kill(mount.daemon(), signal));
  daemon.wait();
}

}  // namespace

TEST_CASE("a directory can be mounted over itself with its trace in the state directory") {
  const Mount mount;
  const TempDir state;
  write_file(mount / "f", "before");
  output_of(run({"env", "XDG_STATE_HOME=" + state.path().native(), orderfs_path(), "mount",
                 mount.path(), "--set", "policy=elevator"}));
  put(open_file(mount / "f"), 6, " and after");
  const std::filesystem::path trace = mount.status().at("trace").at("path").get<std::string>();
  output_of(mount.command("unmount"));
  CHECK(read_file(mount / "f") == "before and after");
  CHECK(trace.parent_path() == state / "orderfs");
  CHECK(LoadedTrace(trace).count(trace::Op::write) == 1);
}

TEST_CASE("SIGTERM answers waiting calls and lands everything") {
  const Mount mount(stalled_disk());
  const Fd fd = open_file(mount / "synced");
  put(fd, 0, pattern(kMiB));
  write_file(mount / "unsynced", pattern(50'000));
  const Fd mapped = open_file(mount / "mapped");
  must(::ftruncate(mapped.get(), 4));
  void* mapping = ::mmap(nullptr, 4, PROT_WRITE, MAP_SHARED, mapped.get(), 0);
  REQUIRE(mapping != MAP_FAILED);
  std::memset(mapping, 'm', 4);
  auto sync = std::async(std::launch::async, [&] { return error_of(::fsync(fd.get())); });
  REQUIRE(eventually([&] { return mount.status().at("parked_calls") == 1; }));

  end_daemon(mount, SIGTERM);
  ::munmap(mapping, 4);
  CHECK(sync.get() == 0);
  CHECK_FALSE(mount.is_mounted());
  CHECK((read_file(mount.backing() / "synced") == pattern(kMiB)));
  CHECK((read_file(mount.backing() / "unsynced") == pattern(50'000)));
  CHECK(read_file(mount.backing() / "mapped") == "mmmm");
  CHECK(LoadedTrace(mount.trace()).complete);
}

TEST_CASE("after SIGKILL unmount clears the mount and the trace reads to its last chunk") {
  Mount mount(under("elevator"));
  put(open_file(mount / "f", O_WRONLY | O_CREAT | O_SYNC), 0, "synced");
  control::flush_trace(mount.path());
  end_daemon(mount, SIGKILL);
  CHECK_THAT(mount.command("status").err, Catch::Contains("orderfs unmount"));
  mount.unmount();
  CHECK_FALSE(mount.is_mounted());
  CHECK(read_file(mount.backing() / "f") == "synced");
  const LoadedTrace loaded(mount.trace());
  CHECK_FALSE(loaded.complete);
  CHECK(loaded.count(trace::Op::write) == 1);
}

TEST_CASE("unmount ends a mount that lingers elsewhere and spares what was under it", "[root]") {
  Mount mount;
  const TempDir elsewhere;
  must(::mount("under", mount.path().c_str(), "tmpfs", 0, nullptr));
  write_file(mount / "underneath", "");
  mount.mount(under("elevator"), {"env", "LSAN_OPTIONS=detect_leaks=0"});
  must(::mount(mount.path().c_str(), elsewhere.path().c_str(), nullptr, MS_BIND, nullptr));
  write_file(elsewhere / "f", "held");
  CHECK(mount.command("unmount").status == 0);
  CHECK(read_file(mount.backing() / "f") == "held");
  CHECK(std::filesystem::exists(mount / "underneath"));
  ::umount2(elsewhere.path().c_str(), MNT_DETACH);
  ::umount2(mount.path().c_str(), MNT_DETACH);
}

TEST_CASE("a busy mount stays and goes on working") {
  const Mount mount(under("elevator"));
  const Fd fd = open_file(mount / "f");
  const Finished refused = mount.command("unmount");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Catch::Contains("busy"));
  put(fd, 0, "still here");
  CHECK(fresh_content(mount / "f") == "still here");
}

TEST_CASE("a writer of ten times the dirty limit is held to that limit") {
  Mount mount(under(GENERATE(from_range(kHoldingPolicies)), {"--set", "cache.dirty_limit=1MB"}));
  {
    const Fd fd = open_file(mount / "f");
    const std::string block = pattern(64 * kKiB);
    for (Bytes written = 0; written < 10 * kMiB; written += block.size()) {
      put(fd, written, block);
      const Bytes landed = std::filesystem::file_size(mount.backing() / "f");
      if (written + block.size() > landed + kMiB + block.size())
        FAIL("over the limit at " << written);
    }
  }
  mount.unmount();
  CHECK(std::filesystem::file_size(mount.backing() / "f") == 10 * kMiB);
}

TEST_CASE("expired bytes land with no sync") {
  const Mount mount(
      under("noop", {"--set", "cache.expire=50ms", "--set", "cache.flush_period=20ms"}));
  write_file(mount / "f", "old enough");
  CHECK(eventually([&] { return read_file(mount.backing() / "f") == "old enough"; }));
}

TEST_CASE("128 waiting callers cost the daemon no thread") {
  const Mount mount(stalled_disk());
  std::vector<std::future<void>> callers;
  callers.reserve(128);
  for (int i = 0; i < 128; ++i) {
    callers.push_back(std::async(std::launch::async, [&mount, i] {
      put(open_file(mount / std::to_string(i), O_WRONLY | O_CREAT | O_DSYNC), 0, "x");
    }));
  }
  CHECK(eventually([&] { return mount.status().at("parked_calls") == 128; }));
  const std::filesystem::directory_iterator threads(fmt::format("/proc/{}/task", mount.daemon()));
#if defined(__SANITIZE_THREAD__)
  constexpr int kSanitizerThreads = 2;
#else
  constexpr int kSanitizerThreads = 0;
#endif
  CHECK(std::distance(threads, {}) <= 9 + kSanitizerThreads);
  mount.set({"policy=passthrough"});
  for (auto& caller : callers) caller.get();
}

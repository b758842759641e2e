// Syncs of the whole mount by programs that have no shim.
#include <linux/fuse.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "fs/fuse/protocol_extensions.h"
#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;
using Catch::Contains;

namespace {

// A command that runs its arguments with no loop device to be had, as in most containers.
const std::vector<std::string> kWithoutLoopDevices{"env",    "LSAN_OPTIONS=detect_leaks=0",
                                                   "strace", "-D",
                                                   "-f",     "-qq",
                                                   "-o",     "/dev/null",
                                                   "-P",     "/dev/loop-control",
                                                   "-e",     "inject=openat:error=ENOENT"};

Finished mount_with(const Mount& mount, std::vector<std::string> wrapper) {
  wrapper.insert(wrapper.end(), {orderfs_path(), "mount", mount.backing(), mount.path(), "--trace",
                                 mount.trace(), "--set", "policy=elevator"});
  return run(wrapper);
}

}  // namespace

TEST_CASE("syncfs saves what was written, or else the mount has said that it cannot", "[root]") {
  const bool loop_devices = GENERATE(true, false);
  CAPTURE(loop_devices);
  const Mount mount;
  const Finished mounted =
      mount_with(mount, loop_devices ? std::vector<std::string>() : kWithoutLoopDevices);
  REQUIRE(mounted.status == 0);
  write_file(mount / "f", "held");
  output_of(run({"sync", "--file-system", mount.path()}));
  output_of(mount.command("crash"));
  const bool saved = read_file(mount.backing() / "f") == "held";
  if (loop_devices && linux_is_at_least(6, 18)) CHECK(saved);
  CHECK(std::ranges::count(mounted.err, '\n') == (saved ? 0 : 1));
  if (!saved) CHECK_THAT(mounted.err, Contains("orderfs sync " + mount.path().native()));
}

TEST_CASE("a sync of the whole mount saves writes and mapped stores, and is recorded once") {
  const std::string how = GENERATE("command", "shim", "kernel");
  CAPTURE(how);
  if (how == "kernel" && (::geteuid() != 0 || !linux_is_at_least(6, 18))) {
    WARN("not checked: the kernel passes syncfs on only to root's mounts, from Linux 6.18");
    return;
  }
  Mount mount(under("elevator"));
  constexpr Bytes kMapped = 4 * kMiB;
  write_file(mount / "written", "held");
  {
    const Fd fd = open_file(mount / "mapped");
    must(::ftruncate(fd.get(), kMapped));
    void* mapping = ::mmap(nullptr, kMapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
    REQUIRE(mapping != MAP_FAILED);
    std::fill_n(static_cast<char*>(mapping), kMapped, 'm');
    if (how == "command") {
      output_of(mount.command("sync"));
    } else {
      must((how == "shim" ? SHIMMED(syncfs) : ::syncfs)(fd.get()));
    }
    CHECK(read_file(mount.backing() / "written") == "held");
    CHECK((read_file(mount.backing() / "mapped") == std::string(kMapped, 'm')));
    ::munmap(mapping, kMapped);
  }
  mount.unmount();
  CHECK(LoadedTrace(mount.trace()).count(trace::Op::syncfs) == 1);
}

TEST_CASE("a killed daemon ends although it is the last in its mount namespace", "[root]") {
  const Mount mount;
  const std::string said = output_of(mount_with(
      mount, {"unshare", "--mount", "sh", "-ec", R"("$@" >&2; "$1" status "$4" --json)", "sh"}));
  const pid_t daemon = nlohmann::json::parse(said).at("daemon_pid");
  const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, daemon, 0)));
  must(::kill(daemon, SIGKILL));
  pollfd end{process.get(), POLLIN, 0};
  CHECK(::poll(&end, 1, 30'000) == 1);
}

TEST_CASE("orderfs sync fails with the sync, and where there is no mount") {
  const Mount mount(under("elevator"));
  output_of(mount.command("fault", {"--on", "sync", "--error", "ENOSPC"}));
  const Finished failed = mount.command("sync");
  CHECK(failed.status == 1);
  CHECK_THAT(failed.err, Contains("No space left"));
  CHECK_THAT(run_orderfs({"sync", mount.backing()}).err, Contains("is not an orderfs mount"));
}

TEST_CASE("a kernel that offers syncfs at the start is taken up on it") {
  constexpr std::uint32_t kHasSyncfs = 1 << 12;
  const std::uint32_t offer = GENERATE_COPY(as<std::uint32_t>(), kHasSyncfs, kHasSyncfs >> 1);
  struct {
    fuse_in_header header{.opcode = FUSE_INIT, .unique = 2};
    fuse_init_in body;
  } request{.body = {.flags = FUSE_INIT_EXT, .flags2 = offer}};
  fs::extend_request({reinterpret_cast<char*>(&request), sizeof request});
  fuse_out_header header{.unique = 2};
  fuse_init_out reply{};
  iovec parts[] = {{&header, sizeof header}, {&reply, sizeof reply}};
  must(fs::send_extended_reply(open_file("/dev/null", O_WRONLY).get(), parts, 2, nullptr));
  CHECK(reply.flags2 == (offer & kHasSyncfs));
  CHECK(fs::kernel_offers_syncfs() == (offer == kHasSyncfs));
}

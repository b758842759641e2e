// Injected faults, and real ones in the backing directory.
#include <sys/mount.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

class SmallDisk {
 public:
  explicit SmallDisk(std::filesystem::path path) : path_(std::move(path)) {
    must(::mount("small", path_.c_str(), "tmpfs", 0, "size=1m"));
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() { ::umount2(path_.c_str(), MNT_DETACH); }

 private:
  std::filesystem::path path_;
};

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

// Where the host's disk is the one under test, hints and open flags do to the backing file what
// they would have done without the mount.
#include <sys/mman.h>

#include <nlohmann/json.hpp>

#include "tests/fs/files.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

struct RealDisk {
  static constexpr Bytes kSize = kMiB;

  RealDisk() {
    const Fd behind = open_file(mount.backing() / "f");
    put(behind, 0, pattern(kSize));
    must(::fsync(behind.get()));
    ::posix_fadvise(behind.get(), 0, 0, POSIX_FADV_DONTNEED);
    REQUIRE(cached_pages() == 0);  // so the temporary directory must be on a disk
    const std::string policy = GENERATE("passthrough", "elevator");
    mount.mount({"--set", "policy=" + policy, "--reads", GENERATE("cached", "traced")});
  }

  // Of the backing file, in the host's page cache.
  Bytes cached_pages() const {
    const Fd behind = open_file(mount.backing() / "f", O_RDONLY);
    void* mapping = ::mmap(nullptr, kSize, PROT_READ, MAP_SHARED, behind.get(), 0);
    std::array<unsigned char, kSize / kPageSize> pages{};
    must(::mincore(mapping, kSize, pages.data()));
    ::munmap(mapping, kSize);
    return std::count(pages.begin(), pages.end(), 1);
  }

  Mount mount;
};

}  // namespace

TEST_CASE_METHOD(RealDisk, "WILLNEED fills the host's cache and DONTNEED empties it") {
  const Fd fd = open_file(mount / "f");
  CHECK(SHIMMED(posix_fadvise)(fd.get(), 8192, 16 * kPageSize, POSIX_FADV_WILLNEED) == 0);
  CHECK(eventually([&] { return cached_pages() == 16; }));
  CHECK(SHIMMED(posix_fadvise)(fd.get(), 0, 0, POSIX_FADV_DONTNEED) == 0);
  CHECK(cached_pages() == 0);
}

TEST_CASE_METHOD(RealDisk, "direct transfers go past the host's cache") {
  alignas(kPageSize) std::array<char, 2 * kPageSize> block{};
  const Fd fd = open_file(mount / "f", O_RDWR | O_DIRECT);
  must(::pread(fd.get(), block.data(), block.size(), 0));
  put(fd, 8 * kPageSize, {block.data(), block.size()});
  CHECK(cached_pages() == 0);
  CHECK((get(open_file(mount.backing() / "f"), 8 * kPageSize, 8192) == pattern(8192)));
}

TEST_CASE_METHOD(RealDisk, "after the advice RANDOM the host does not read ahead") {
  const Fd fd = open_file(mount / "f");
  CHECK(SHIMMED(posix_fadvise)(fd.get(), 0, 0, POSIX_FADV_RANDOM) == 0);
  get(fd, 0, kPageSize);
  CHECK(cached_pages() == 1);
}

TEST_CASE_METHOD(RealDisk, "a read with O_NOATIME leaves the backing file's atime") {
  const timespec times[] = {{1'000, 0}, {.tv_nsec = UTIME_OMIT}};
  must(::utimensat(AT_FDCWD, (mount.backing() / "f").c_str(), times, 0));
  get(open_file(mount / "f", O_RDONLY | O_NOATIME), 0, 10);
  CHECK(fresh_stat(mount.backing() / "f").stx_atime.tv_sec == 1'000);
}

TEST_CASE("sync_file_range reaches the backing file with its range and flags") {
  Mount mount;
  const DaemonCalls calls(mount, under(GENERATE("passthrough", "elevator")), "sync_file_range");
  const Fd fd = open_file(mount / "f");
  put(fd, 0, pattern(16'384));
  must(SHIMMED(sync_file_range)(fd.get(), 8192, 8192, SYNC_FILE_RANGE_WRITE));
  REQUIRE(calls.lines().size() == 1);
  CHECK_THAT(calls.lines().front(), Catch::Contains("/f>, 8192, 8192, SYNC_FILE_RANGE_WRITE)"));
}

TEST_CASE("blocking direct writes to one file wait for the disk together") {
  Mount mount;
  write_file(mount.backing() / "f", pattern(kMiB));
  mount.mount(stalled_disk());
  std::array<std::future<void>, 4> writers;
  for (Bytes i = 0; i < writers.size(); ++i) {
    writers[i] = std::async(std::launch::async, [&mount, i] {
      put(open_file(mount / "f", O_WRONLY | O_DIRECT), i * 64 * kKiB, pattern(8192));
    });
  }
  const int together = linux_is_at_least(6, 6) ? 4 : 1;
  CHECK(eventually([&] { return mount.status().at("parked_calls") == together; }));
  mount.set({"policy=passthrough"});
}

TEST_CASE("the host's disk sees as many direct writes at once as the application makes") {
  Mount mount;
  write_file(mount.backing() / "f", pattern(kMiB));
  const DaemonCalls calls(mount, under("passthrough"), "pwrite64", "pwrite64:delay_enter=2s");
  output_of(run({"fio", "--name=f", "--filename=" + (mount / "f").native(), "--rw=write", "--bs=8k",
                 "--io_size=96k", "--direct=1", "--ioengine=libaio", "--iodepth=12"}));
  // strace begins each line with a thread's id.
  std::set<std::string> threads;
  for (const std::string& line : calls.lines()) threads.insert(line.substr(0, line.find(' ')));
  CHECK(threads.size() == 12);
}

// However a program asks for durability, what was acknowledged survives a power cut.
//
// The backing directory is what survives. So it is checked after each style of writing, before a
// later style's flush can make up for a missing one, and again after the cut.
#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cstring>
#include <random>

#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// The files exist beforehand, because the kernel makes a write that extends one block its caller.
constexpr Bytes kStyleFile = 64 * kKiB;

void submit_and_wait(iocb request) {
  aio_context_t context = 0;
  iocb* requests[] = {&request};
  io_event event{};
  must(::syscall(SYS_io_setup, 1, &context));
  must(::syscall(SYS_io_submit, context, 1, requests));
  must(::syscall(SYS_io_getevents, context, 1, 1, &event, nullptr));
  ::syscall(SYS_io_destroy, context);
  REQUIRE(event.res == static_cast<std::int64_t>(request.aio_nbytes));
}

enum class Via { pwritev2, io_submit, mapping };
enum class Then { nothing, fsync, fdatasync, aio_fdatasync, syncfs };

struct Style {
  Via via;
  int open_flags = 0;
  int write_flags = 0;
  Then then = Then::nothing;
  int later_flags = 0;  // set by fcntl
};

std::vector<Style> all_styles() {
  std::vector<Style> styles{{Via::mapping}};
  for (const Via via : {Via::pwritev2, Via::io_submit}) {
    for (const auto& [early, late] : {std::pair{0, 0}, {O_DIRECT, 0}, {0, O_DIRECT}}) {
      for (const int flag : {O_DSYNC, O_SYNC}) styles.push_back({via, early | flag, 0, {}, late});
      for (const int flag : {RWF_DSYNC, RWF_SYNC}) styles.push_back({via, early, flag, {}, late});
      for (const Then then : {Then::fsync, Then::fdatasync, Then::aio_fdatasync, Then::syncfs}) {
        styles.push_back({via, early, 0, then, late});
      }
    }
  }
  return styles;
}

void write_in_style(const Style& style, const Fd& fd, Bytes offset, const iovec& bytes, bool shim) {
  const auto descriptor = static_cast<std::uint32_t>(fd.get());
  if (style.via == Via::pwritev2) {
    must(::pwritev2(fd.get(), &bytes, 1, offset, style.write_flags));
  } else if (style.via == Via::io_submit) {
    submit_and_wait({.aio_rw_flags = style.write_flags,
                     .aio_lio_opcode = IOCB_CMD_PWRITE,
                     .aio_fildes = descriptor,
                     .aio_buf = reinterpret_cast<std::uint64_t>(bytes.iov_base),
                     .aio_nbytes = bytes.iov_len,
                     .aio_offset = static_cast<std::int64_t>(offset)});
  } else {
    void* mapping = ::mmap(nullptr, bytes.iov_len, PROT_WRITE, MAP_SHARED, fd.get(), offset);
    REQUIRE(mapping != MAP_FAILED);
    std::memcpy(mapping, bytes.iov_base, bytes.iov_len);
    must(::msync(mapping, bytes.iov_len, MS_SYNC));
    ::munmap(mapping, bytes.iov_len);
  }
  if (style.then == Then::fsync) must((shim ? SHIMMED(fsync) : ::fsync)(fd.get()));
  if (style.then == Then::fdatasync) must((shim ? SHIMMED(fdatasync) : ::fdatasync)(fd.get()));
  if (style.then == Then::syncfs) must(SHIMMED(syncfs)(fd.get()));  // FUSE may drop any other
  if (style.then == Then::aio_fdatasync) {
    submit_and_wait({.aio_lio_opcode = IOCB_CMD_FDSYNC, .aio_fildes = descriptor});
  }
}

// It has a volatile cache, and durability is the default.
std::vector<std::string> volatile_disk(const std::string& reads) {
  return {"--profile", "consumer-ssd", "--set", "cache.size=0", "--reads", reads};
}

std::vector<std::string> fio_command(const Mount& mount, bool shim) {
  std::vector<std::string> command{"fio",
                                   "--thread",
                                   "--minimal",
                                   "--bs=8k",
                                   "--rw=randwrite",
                                   "--randseed=12",
                                   "--buffer_pattern=0x78",
                                   "--fallocate=none",
                                   "--directory=" + mount.path().native()};
  if (shim) command.insert(command.begin(), {orderfs_path(), "exec", "--"});
  return command;
}

}  // namespace

TEST_CASE("no style of synchronous write loses an acknowledged byte in a power cut") {
  const std::string reads = GENERATE("cached", "traced");
  const bool shim = GENERATE(false, true);
  std::mt19937 random(reads.size() + (shim ? 1 : 0));
  std::vector<Style> styles = all_styles();
  if (reads == "traced" && !linux_is_at_least(6, 6)) styles.erase(styles.begin());  // no mappings
  std::shuffle(styles.begin(), styles.end(), random);

  Mount mount;
  std::string expected(kStyleFile, 'o');
  write_file(mount.backing() / "f", expected);
  mount.mount(volatile_disk(reads));
  for (const Style& style : styles) {
    CAPTURE(reads, shim, style.via, style.open_flags, style.write_flags, style.then,
            style.later_flags);
    alignas(kPageSize) std::array<char, 2 * kPageSize> block{};
    pattern(block.size(), random()).copy(block.data(), block.size());
    const Bytes offset = random() % (kStyleFile / block.size()) * block.size();
    const Fd fd = open_file(mount / "f", O_RDWR | style.open_flags);
    if (style.later_flags != 0) must(::fcntl(fd.get(), F_SETFL, style.later_flags));
    write_in_style(style, fd, offset, {block.data(), block.size()}, shim);
    expected.replace(offset, block.size(), block.data(), block.size());
    REQUIRE((read_file(mount.backing() / "f") == expected));
  }
  put(open_file(mount / "f"), 0, "never synced");
  output_of(mount.command("crash"));
  CHECK((read_file(mount.backing() / "f") == expected));
}

TEST_CASE("no engine of fio loses an acknowledged byte in a power cut") {
  const std::string reads = GENERATE("cached", "traced");
  const bool shim = GENERATE(false, true);
  CAPTURE(reads, shim);
  Mount mount;
  const TempDir copies;
  std::vector<std::string> command = fio_command(mount, shim);
  command.insert(command.begin(), {"env", "-C", copies.path()});
  std::vector<std::string> jobs;
  std::mt19937 random(reads.size() + (shim ? 1 : 0));
  for (const std::string engine : {"sync", "psync", "vsync", "pvsync", "pvsync2", "posixaio",
                                   "libaio", "io_uring", "splice", "mmap"}) {
    if (engine == "mmap" && reads == "traced" && !linux_is_at_least(6, 6)) continue;
    for (const std::string how : {"sync=dsync", "sync=sync", "end_fsync=1"}) {
      const bool has_own_sync = engine == "mmap" && how != "end_fsync=1";
      if (has_own_sync) continue;
      const bool asynchronous = engine == "libaio" || engine == "io_uring";
      const bool direct = asynchronous || (engine != "mmap" && random() % 2 == 0);
      const std::string name = jobs.emplace_back(fmt::format("{}-{}", engine, how));
      write_file(mount.backing() / name, std::string(kStyleFile, 'o'));
      command.insert(command.end(),
                     {"--name=" + name, "--filename=" + name, "--stonewall", "--ioengine=" + engine,
                      "--" + how, fmt::format("--direct={:d}", direct),
                      fmt::format("--iodepth={}", asynchronous ? 4 : 1),
                      fmt::format("--exec_postrun=cp {} .", (mount.backing() / name).native())});
    }
  }
  mount.mount(volatile_disk(reads));
  output_of(run(command, 120));
  output_of(mount.command("crash"));
  for (const std::string& name : jobs) {
    CAPTURE(name);
    CHECK((read_file(copies / name) == std::string(kStyleFile, 'x')));
    CHECK((read_file(mount.backing() / name) == std::string(kStyleFile, 'x')));
  }
}

TEST_CASE("a direct synchronous write costs one flush and one host sync, however it is made") {
  const std::string engine = GENERATE("psync", "libaio");
  const bool modelled = GENERATE(false, true);
  CAPTURE(engine, modelled);
  Mount mount;
  write_file(mount.backing() / "f", std::string(kStyleFile, 'o'));
  const DaemonCalls calls(mount, modelled ? volatile_disk("cached") : std::vector<std::string>{},
                          "fdatasync");
  std::vector<std::string> command = fio_command(mount, false);
  command.insert(command.end(), {"--name=f", "--filename=f", "--ioengine=" + engine, "--direct=1",
                                 "--sync=dsync"});
  output_of(run(command));
  const std::size_t syncs_a_write = engine == "psync" && !linux_is_at_least(6, 6) ? 2 : 1;
  CHECK(calls.lines().size() == 8 * syncs_a_write);
  mount.unmount();
  CHECK(LoadedTrace(mount.trace()).count(trace::Op::device_flush) == (modelled ? 8 : 0));
}

TEST_CASE("syncfs also syncs a filesystem that is mounted inside the backing directory", "[root]") {
  Mount mount;
  std::filesystem::create_directory(mount.backing() / "inner");
  const SmallDisk inner(mount.backing() / "inner");
  const DaemonCalls calls(mount, {"--set", "policy=elevator"}, "syncfs", "syncfs:retval=0");
  write_file(mount / "inner/f", "held");
  must(SHIMMED(syncfs)(open_file(mount.path(), O_RDONLY).get()));
  CHECK(read_file(mount.backing() / "inner/f") == "held");
  CHECK_THAT(fmt::format("{}", fmt::join(calls.lines(), "\n")),
             Catch::Contains("/backing>") && Catch::Contains("/backing/inner>"));
}

// Whatever a process does with its descriptors, threads and children, its bytes go where it says.
#include "tests/fs/shortcut/puppet.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// In one line with a write on descriptor 3, so that the shim has just checked that lease.
long after_a_write(Puppet& puppet, const std::string& calls) {
  return puppet("pwrite 3 0 1 46; pwrite 3 0 1 46; {}", calls);
}

}  // namespace

TEST_CASE("a descriptor's number that comes to mean another file writes that file") {
  // A file that is opened under another policy has a lease that does not hear of closes.
  const DottedMount mount(under(GENERATE("passthrough", "elevator")));
  const TempDir elsewhere;
  const std::string other = elsewhere / "other";
  Puppet puppet(mount.path(), Puppet::preloaded);
  for (const char* change : {"close 3; open {0} 2", "raw-close 3; open {0} 2",
                             "fclose 3; open {0} 2", "dup2 4 3", "raw-dup2 4 3"}) {
    CAPTURE(change);
    write_file(other, "....");
    const std::string policy = mount.status().at("policy");
    REQUIRE(puppet.ask(fmt::format("open f 2; open {} 2", other)) == Puppet::Results{3, 4});
    mount.set({"policy=passthrough"});
    puppet("dup2 3 9; count 3 0 100");  // the description outlives its number
    REQUIRE(puppet.backing_descriptors().size() == 1);
    after_a_write(puppet, fmt::format(fmt::runtime(change), other) +
                              "; pwrite 3 1 2 65; close 3; close 4; close 9");
    CHECK(read_file(other) == ".AA.");
    CHECK(read_file(mount / "f").substr(1, 2) != "AA");
    CHECK(puppet.backing_descriptors().empty());
    mount.set({"policy=" + policy});
  }
}

TEST_CASE("a deleted file's space is freed however its descriptor was closed") {
  const DottedMount mount;
  const bool deleted_first = GENERATE(false, true);
  for (const std::string close :
       {"close 3", "fclose 3", "freopen 3", "close-range 3 9", "close-from 3", "dup2 0 3",
        "raw-close 3", "raw-close-range 3 9", "raw-dup2 0 3"}) {
    CAPTURE(close, deleted_first);
    write_file(mount / "doomed", DottedMount::dots());
    Puppet puppet(mount.path(), Puppet::preloaded);
    REQUIRE(puppet.open_and_warm("doomed") == 3);
    REQUIRE(puppet.backing_descriptors().size() == 1);
    if (deleted_first) {
      std::filesystem::remove(mount / "doomed");
      CHECK(puppet("size 3") == 16 * kPageSize);
    }
    REQUIRE(puppet("{}", close) >= 0);
    if (!deleted_first) std::filesystem::remove(mount / "doomed");
    const std::vector<int> kept = puppet.backing_descriptors();
    if (!close.starts_with("raw")) CHECK(kept.empty());
    for (const int fd : kept) {
      const std::string path = fmt::format("/proc/{}/fd/{}", puppet.pid(), fd);
      CHECK(eventually([&] { return std::filesystem::file_size(path) == 0; }));
    }
  }
}

TEST_CASE("a file that took the short cut keeps its bytes while it has another name") {
  DottedMount mount;
  std::filesystem::create_hard_link(mount.backing() / "f", mount.backing() / "unseen");
  Puppet(mount.path(), Puppet::preloaded).open_and_warm("f");
  std::filesystem::remove(mount / "f");
  mount.status();
  mount.unmount();
  CHECK(std::filesystem::file_size(mount.backing() / "unseen") == 16 * kPageSize);
}

TEST_CASE("a number that is reopened for reading cannot write") {
  const DottedMount mount;
  Puppet puppet(mount.path(), Puppet::preloaded);
  puppet.open_and_warm("f");
  CHECK(after_a_write(puppet, "raw-close 3; open f 0; pwrite 3 0 1 65") == -EBADF);
}

TEST_CASE("a descriptor that gets O_APPEND appends from then on") {
  const DottedMount mount;
  Puppet puppet(mount.path(), Puppet::preloaded);
  puppet.open_and_warm("f");
  const std::string change = GENERATE(fmt::format("set-flags 3 {}", O_APPEND), "stream-append 3");
  after_a_write(puppet, change + "; pwrite 3 0 2 65");
  CHECK(read_file(mount / "f").substr(16 * kPageSize - 1) == ".AA");
}

TEST_CASE("a program may close or replace the shim's own descriptor") {
  const DottedMount mount;
  const TempDir elsewhere;
  write_file(elsewhere / "other", "....");
  Puppet puppet(mount.path(), Puppet::preloaded);
  puppet.open_and_warm("f");
  REQUIRE(puppet("open {} 2", (elsewhere / "other").native()) == 4);
  const int own = puppet.backing_descriptors().at(0);
  after_a_write(puppet, fmt::format("dup2 4 {}; pwrite 3 1 2 65", own));
  CHECK(read_file(elsewhere / "other") == "....");
  CHECK(read_file(mount.backing() / "f").substr(0, 3) == ".AA");
  CHECK(puppet("flags {}", own) >= 0);
  CHECK(after_a_write(puppet, fmt::format("raw-close {}; pwrite 3 1 2 66",
                                          puppet.backing_descriptors().at(0))) == 2);
  CHECK(read_file(mount / "f").substr(0, 3) == ".BB");
}

TEST_CASE("a program that writes many files can open as many as without the shim") {
  const Mount mount(under("passthrough"));
  Puppet puppet(mount.path(), Puppet::preloaded, {"prlimit", "--nofile=64"});
  std::size_t most_leases = 0;
  for (int fd = 3; fd < 64; ++fd) {
    REQUIRE(puppet("open {} {}", fd, O_RDWR | O_CREAT) == fd);
    REQUIRE(puppet("count {} 0 20", fd) == 20);
    most_leases = std::max(most_leases, puppet.backing_descriptors().size());
  }
  CHECK(most_leases == 64 / 16);
}

TEST_CASE("every write of threads, children and signal handlers lands and is recorded once") {
  const auto [calls, in_block_1] = GENERATE(table<std::string, long>({{"threads 3 4 3000", 3000},
                                                                      {"fork 3 3000 0", 3000},
                                                                      {"fork 3 3000 1", 3000},
                                                                      {"alarms 3 50", 50}}));
  CAPTURE(calls);
  DottedMount mount;
  long writes = Puppet::kWarmingWrites;
  {
    Puppet puppet(mount.path(), Puppet::preloaded);
    puppet.open_and_warm("f");
    writes += puppet("{}", calls);
    // Until all of them have finished, those on the slow way may keep the others on it.
    const long before = mount.short_cuts();
    CHECK(eventually([&] {
      writes += puppet("count 3 0 100");
      return mount.short_cuts() >= before + 100;
    }));
  }
  CHECK(number_in(mount / "f", 1) >= in_block_1);
  CHECK(number_in(mount / "f", 1) <= in_block_1 + 1);
  mount.unmount();
  CHECK(successful_writes(mount) == writes);
}

TEST_CASE("a lease allows what its description allows, and no more", "[root]") {
  const DottedMount mount(under("passthrough", {"--reads", "traced"}));
  must(::chmod((mount / "f").c_str(), 0604));
  must(::chmod((mount / "g").c_str(), 0602));
  Puppet puppet(mount.path(), Puppet::preloaded, as_nobody({}));
  puppet("open f {}; pread 3 0 9; pread 3 0 9; pread 3 0 9; pread 3 0 9", O_RDONLY);
  const int reading = puppet.backing_descriptors().at(0);
  CHECK(puppet("pwrite 3 0 1 65") == -EBADF);
  CHECK(puppet("pwrite {} 0 1 65", reading) == -EBADF);
  CHECK(puppet("open /proc/self/fd/{} {}", reading, O_RDWR) == -EACCES);
  puppet("close 3");

  puppet.open_and_warm("g", O_WRONLY);
  const int writing = puppet.backing_descriptors().at(0);
  CHECK(puppet("pread 3 0 1") == -EBADF);
  CHECK(puppet("pread {} 0 1", writing) == -EBADF);
  CHECK(puppet("open /proc/self/fd/{} {}", writing, O_RDONLY) == -EACCES);

  // A set-id bit that comes after the lease is cleared by the next write.
  must(::chmod((mount / "g").c_str(), 04777));
  puppet("pwrite 3 0 1 65");
  CHECK((fresh_stat(mount / "g").stx_mode & 07777) == 0777);
}

TEST_CASE("a set-id file has no short cut", "[root]") {
  const DottedMount mount;
  must(::chmod((mount / "f").c_str(), 04755));
  Puppet puppet(mount.path(), Puppet::preloaded);
  puppet.open_and_warm("f");
  CHECK(puppet.backing_descriptors().empty());
}

TEST_CASE("a process in a network of its own takes the short cut", "[root]") {
  const DottedMount mount;
  Puppet puppet(mount.path(), Puppet::preloaded, {"unshare", "--net"});
  puppet.open_and_warm("f");
  CHECK(puppet.backing_descriptors().size() == 1);
}

TEST_CASE("a process with another clock than the daemon's takes the slow way", "[root]") {
  const DottedMount mount;
  const std::vector<std::string> apart{"unshare", "--time", "--monotonic=1000", "--fork",
                                       "--kill-child"};
  Puppet puppet(mount.path(), Puppet::preloaded, apart);
  puppet.open_and_warm("f");
  puppet("close 3");
  CHECK(mount.status().at("writes") == Puppet::kWarmingWrites);
  CHECK(mount.short_cuts() == 0);
}

TEST_CASE("a sync by the short cut syncs the backing file, and reports its failure") {
  DottedMount mount({"--set", "policy=passthrough"});
  const TempDir logs;
  {
    Puppet puppet(mount.path(), Puppet::preloaded,
                  {"strace", "-D", "-qq", "-y", "-s0", "-o", logs / "log", "-e",
                   "trace=fsync,fdatasync,pwritev2", "-e", "inject=fdatasync:error=EIO:when=2"});
    puppet.open_and_warm("f");
    CHECK(puppet.ask("fsync 3; fdatasync 3; fdatasync 3") == Puppet::Results{0, 0, -EIO});
    puppet.open_and_warm("g", O_RDWR | O_SYNC);
  }
  const std::string log = read_file(logs / "log");
  CHECK_THAT(
      log,
      Catch::Matches(
          R"([^]*fsync\(\d+<.*/backing/f>\) += 0\nfdatasync\(\d+<.*/backing/f>\) += 0\n[^]*)"));
  CHECK_THAT(log,
             Catch::Matches(
                 R"([^]*pwritev2\(\d+<.*/backing/g>.*\nfsync\(\d+<.*/backing/g>\) += 0\n[^]*)"));
  mount.unmount();
  const LoadedTrace loaded(mount.trace());
  CHECK(std::ranges::count(loaded.events, EIO,
                           [](const trace::Event& event) { return event.outcome.error; }) == 1);
}

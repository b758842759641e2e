// Processes with and without the short cut see each other as they would on the bare filesystem.
#include <sys/mman.h>

#include <random>

#include "tests/fs/shortcut/puppet.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// The same processes, half of them preloaded, in the mount and in a plain directory.
class TwoWorlds {
 public:
  static constexpr unsigned kProcesses = 4;

  TwoWorlds(const Mount& mount, const TempDir& plain) {
    for (unsigned i = 0; i < kProcesses; ++i) {
      tested_.emplace_back(mount.path(), i % 2 == 0 ? Puppet::preloaded : Puppet::plain);
      reference_.emplace_back(plain.path(), Puppet::plain);
    }
  }

  long both(unsigned process, const std::string& line) {
    reference_[process].tell(line);
    const Puppet::Results seen = tested_[process].ask(line);
    const Puppet::Results expected = reference_[process].hear();
    if (seen != expected) {
      FAIL(fmt::format("process {}, {}: {} and not {}", process, line, fmt::join(seen, " "),
                       fmt::join(expected, " ")));
    }
    return seen.back();
  }

 private:
  std::deque<Puppet> tested_;
  std::deque<Puppet> reference_;
};

// Each process has two files open, as descriptors 3 and 4.
void take_random_step(TwoWorlds& worlds, std::mt19937& random) {
  const unsigned process = random() % TwoWorlds::kProcesses;
  const unsigned fd = 3 + random() % 2;
  const Bytes size =
      worlds.both(process, fmt::format("{} {} 0 2", random() % 8 == 0 ? "seek" : "size", fd));
  const auto transfer = [&](const char* word) {
    Bytes offset = random() % (random() % 8 == 0 ? 200'000 : size + 1);
    Bytes length = 1 + random() % (random() % 2 == 0 ? 100 : 12'000);
    if (random() % 3 == 0) {
      offset -= offset % kPageSize;
      length = kPageSize;
    }
    if (word[0] == 'm') {
      offset = std::min(offset, size);
      length = std::min(length, size - offset);
    }
    return fmt::format("{} {} {} {} {};", word, fd, offset, length, 1 + random() % 255);
  };
  std::string line;
  switch (random() % 24) {
    case 0:
      line = fmt::format("truncate {} {}", fd, random() % 200'000);
      break;
    case 1:
      line = fmt::format("fallocate {} {} 9000 {}", fd, random() % 200'000,
                         random() % 2 * (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE));
      break;
    case 2:
      line = fmt::format("close {}; open {} {}", fd, random() % 2,
                         O_RDWR | (random() % 4 == 0 ? O_DSYNC : 0));
      break;
    case 3:
      line = fmt::format("set-flags {0} {1}; {2} set-flags {0} 0", fd, O_APPEND, transfer("write"));
      break;
    case 4:
    case 5:
      line = transfer("map-write");
      break;
    case 6:
    case 7:
      line = transfer("map-read");
      break;
    case 8:
      line = fmt::format("fdatasync {}", fd);
      break;
    default:
      line = fmt::format("seek {} {} 0;", fd, random() % (size + 1));
      for (unsigned calls = 1 + random() % 24; calls > 0; --calls) {
        constexpr std::array kWords{"pwrite", "pwrite", "pwritev", "write",
                                    "pread",  "preadv", "read"};
        line += transfer(kWords[random() % kWords.size()]);
      }
      line += fmt::format("seek {} 0 1", fd);
  }
  worlds.both(process, line);
}

}  // namespace

// Under --reads traced. A test that needs this says so where it has nothing to check.
static bool can_map_traced_files() {
  if (linux_is_at_least(6, 6)) return true;
  WARN("not checked: Linux before 6.6 cannot map a file whose reads are traced");
  return false;
}

TEST_CASE("random calls of processes with and without the shim match a plain directory") {
  const char* asked = std::getenv("ORDERFS_RANDOM_STEPS");
  const std::string reads = GENERATE("cached", "traced");
  if (reads == "traced" && !can_map_traced_files()) return;
  CAPTURE(reads);
  Mount mount(under("passthrough", {"--reads", reads}));
  const TempDir plain;
  {
    TwoWorlds worlds(mount, plain);
    for (unsigned process = 0; process < TwoWorlds::kProcesses; ++process) {
      worlds.both(process, fmt::format("open 0 {0}; open 1 {0}", O_RDWR | O_CREAT));
    }
    std::atomic<unsigned> switches = 0;
    const std::jthread switcher([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++switches) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        const std::size_t holding = switches / 2 % kHoldingPolicies.size();
        mount.set({"policy=" + (switches % 2 == 0 ? kHoldingPolicies[holding] : "passthrough")});
      }
    });
    std::mt19937 random(17);
    for (int steps = asked != nullptr ? std::atoi(asked) : 500; steps > 0 || switches < 4;
         --steps) {
      take_random_step(worlds, random);
    }
  }
  const nlohmann::json status = mount.status();
  if (asked != nullptr)
    WARN(status["short_cut_calls"] << " of " << status["recorded_calls"] << " calls");
  CHECK(status.at("short_cut_calls") > 0);
  CHECK(status.at("lost_events") == 0);
  mount.unmount();
  CHECK(run({"diff", "-rq", mount.backing(), plain.path()}).status == 0);
}

TEST_CASE("a reader without the shim never sees less than the short cut has written") {
  const DottedMount mount;
  const Counter counter(mount);
  const Fd fd = open_file(mount / "f", O_RDONLY);
  void* mapping = ::mmap(nullptr, kPageSize, PROT_READ, MAP_SHARED, fd.get(), 0);
  REQUIRE(mapping != MAP_FAILED);
  const bool mapped = GENERATE(false, true);
  const long before = mount.short_cuts();
  int stale = 0;
  for (int round = 0; round < 400; ++round) {
    const long done = counter.done();
    stale += numbers_in(mapped ? mapping : get(fd, 0, kPageSize).data()).first < done;
    std::this_thread::sleep_for(std::chrono::microseconds(round % 20 * 50));
  }
  CHECK(stale == 0);
  CHECK(eventually([&] { return mount.short_cuts() > before + 1000; }));
  ::munmap(mapping, kPageSize);
}

TEST_CASE("a truncate waits for the short cut's writes, so the kernel's size stays true") {
  const DottedMount mount;
  Counter counter(mount);
  const Fd fd = open_file(mount / "f", O_WRONLY);
  int wrong = 0;
  for (int round = 0; round < 100; ++round) {
    must(::ftruncate(fd.get(), 0));
    counter.puppet.stop();
    struct statx cached {};
    must(::statx(fd.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_SIZE, &cached));
    wrong += cached.stx_size != std::filesystem::file_size(mount.backing() / "f");
    counter.puppet.resume();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  CHECK(wrong == 0);
}

TEST_CASE("a write by the short cut shows at once in the mtime") {
  const DottedMount mount;
  Puppet writer(mount.path(), Puppet::preloaded);
  const long fd = writer.open_and_warm("f");
  const std::array<timespec, 2> long_ago{timespec{1000}, timespec{1000}};
  must(::utimensat(AT_FDCWD, (mount / "f").c_str(), long_ago.data(), 0));
  struct stat status {};
  must(::stat((mount / "f").c_str(), &status));
  REQUIRE(status.st_mtime == 1000);
  const long before = mount.short_cuts();
  writer("pwrite {} 0 1 65", fd);
  must(::stat((mount / "f").c_str(), &status));
  CHECK(status.st_mtime > 1000);
  CHECK(mount.short_cuts() == before + 1);
}

TEST_CASE("a sync by a process with a lease covers another's mapped pages") {
  const DottedMount mount;
  Puppet syncer(mount.path(), Puppet::preloaded);
  Puppet mapper(mount.path(), Puppet::plain);
  const long fd = syncer.open_and_warm("f");
  mapper("open f {}; map-write 3 {} 3 65", O_RDWR, 15 * kPageSize);
  CHECK(syncer("fdatasync {}", fd) == 0);
  CHECK(read_file(mount.backing() / "f").substr(15 * kPageSize, 4) == "AAA.");
}

TEST_CASE("a process may map a file whose pages another has dirtied") {
  if (!can_map_traced_files()) return;
  // Its mmap() writes those pages back, while it holds the lock that guards its title.
  const DottedMount mount(under("passthrough", {"--reads", "traced"}));
  Puppet first(mount.path(), Puppet::plain);
  Puppet second(mount.path(), Puppet::plain);
  const long seen = first("open f 2; map-write 3 0 60000 65; map-read 3 0 60000");
  CHECK(second("open f 2; map-read 3 0 60000") == seen);
}

TEST_CASE("a write from a mapping of the mount takes the slow way") {
  const DottedMount mount;
  Puppet writer(mount.path(), Puppet::preloaded);
  const long fd = writer.open_and_warm("f");
  const long before = mount.short_cuts();
  CHECK(writer("open g {}; pwrite-mapped {} 0 100 {}", O_RDWR, fd, fd + 1) == 100);
  CHECK(mount.short_cuts() == before);
  CHECK(read_file(mount / "f").substr(0, 100) == DottedMount::dots(100));
}

// What the short cut leaves in the trace.
#include <random>

#include "control/short_cut.h"
#include "tests/fs/shortcut/puppet.h"
#include "trace/names.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// Two processes take turns, so the order of their calls is known.
std::vector<std::string> record_turns(const std::string& short_cut, const std::string& reads,
                                      int flags) {
  DottedMount mount(under("passthrough", {"--set", "short_cut=" + short_cut, "--reads", reads}));
  std::map<Bytes, int> names;
  {
    std::deque<Puppet> puppets;
    for (int i = 0; i < 2; ++i) {
      names[puppets.emplace_back(mount.path(), Puppet::preloaded).pid()] = i;
      puppets.back()("open f {0}; open g {0}", O_RDWR | flags);
    }
    for (Bytes turn = 0; turn < 60; ++turn) {
      Puppet& puppet = puppets[turn % 3 % 2];
      const Bytes fd = 3 + turn / 4 % 2;
      const Bytes offset = turn * 7 % 15 * kPageSize;
      puppet("pwrite {0} {1} 8192 65; pread {0} {1} 4096; seek {0} {1} 0; write {0} 0 4096 66", fd,
             offset);
      if (turn % 5 == 0) puppet("{} {}", turn % 2 == 0 ? "fsync" : "fdatasync", fd);
      if (turn % 20 == 19) puppet("truncate {0} {1}; pwrite {0} {1} 4096 67", fd, 15 * kPageSize);
    }
  }
  CHECK((mount.short_cuts() > 20) == (short_cut == "on"));
  mount.unmount();
  std::vector<std::string> calls;
  std::map<ProcessId, int> processes;
  for (const LoadedTrace loaded(mount.trace()); const trace::Event& event : loaded.events) {
    if (event.op == trace::Op::process) processes[event.process] = names[event.offset];
    if (event.op < trace::Op::read || event.op > trace::Op::truncate) continue;
    // Which reads miss the kernel's cache is up to the kernel.
    if (event.op == trace::Op::read && reads == "cached" && (flags & O_DIRECT) == 0) continue;
    calls.push_back(fmt::format("{} by {} of {}: {}+{}, flags {}, error {}", trace::name(event.op),
                                processes.at(event.process), event.file, event.offset, event.length,
                                event.flags, event.outcome.error));
  }
  return calls;
}

}  // namespace

TEST_CASE("the trace is the same with the short cut as without") {
  const auto [reads, flags] = GENERATE(table<std::string, int>({{"cached", 0},
                                                                {"traced", 0},
                                                                {"cached", O_DSYNC},
                                                                {"traced", O_SYNC},
                                                                {"traced", O_DIRECT | O_DSYNC}}));
  CAPTURE(reads, flags);
  CHECK(record_turns("on", reads, flags) == record_turns("off", reads, flags));
}

TEST_CASE("a program that may write reads the backing file itself, and sees later writes") {
  const DottedMount mount;
  const int flags = GENERATE(O_RDWR, O_RDONLY);
  Puppet reader(mount.path(), Puppet::preloaded);
  Puppet other(mount.path(), Puppet::plain);
  reader("open f {}", flags);
  for (int i = 0; i < 20; ++i) reader("pread 3 0 100");
  CHECK(reader.backing_descriptors().size() == (flags == O_RDWR ? 1 : 0));
  const long written = other("open f 2; pwrite 3 0 50 65; pread 3 0 100");
  CHECK(reader("pread 3 0 100") == written);
}

TEST_CASE("a process whose ring is full waits for the daemon") {
  DottedMount mount;
  Counter counter(mount);
  must(::kill(mount.daemon(), SIGSTOP));
  long last = 0;
  const bool waits =
      eventually([&] { return std::exchange(last, counter.done()) == counter.done(); });
  must(::kill(mount.daemon(), SIGCONT));
  CHECK(waits);
  counter.await(2 * ORDERFS_RING_EVENTS);
  const long writes = counter.puppet.end_count();
  counter.puppet.kill();
  mount.unmount();
  CHECK(successful_writes(mount) == writes);
}

TEST_CASE("a process that scribbles on its ring loses only its own events, and they are counted") {
  const auto [from, length, byte] = GENERATE(table<Bytes, Bytes, int>({
      {0, sizeof(orderfs_ring), -1},
      {0, sizeof(orderfs_ring), 0},
      {offsetof(orderfs_ring, state), 8, 255},
      {offsetof(orderfs_ring, state) + 5, 1, 8},  // some 2,000 events that were never made
      {offsetof(orderfs_ring, events), 100 * sizeof(orderfs_event), -1},
  }));
  CAPTURE(from, length, byte);
  DottedMount mount;
  Puppet scribbler(mount.path(), Puppet::preloaded);
  Puppet bystander(mount.path(), Puppet::preloaded);
  const pid_t bystander_pid = bystander.pid();
  const pid_t scribbler_pid = scribbler.pid();
  scribbler.open_and_warm("f");
  bystander.open_and_warm("g");
  bystander.tell("count 3 0 5000");
  REQUIRE(scribbler("count 3 0 50; scribble {} {} {}", from, length, byte) == 1);
  mount.set({"policy=passthrough"});
  CHECK(scribbler("count 3 0 5000") == 5000);
  CHECK(bystander.hear().back() == 5000);
  const long before = mount.short_cuts();
  scribbler("count 3 0 100");
  CHECK(mount.short_cuts() == before + 100);
  const long lost = mount.status().at("lost_events");
  scribbler.kill();
  bystander.kill();
  mount.unmount();
  CHECK(number_in(mount.backing() / "f") == 100);
  CHECK(successful_writes(mount, bystander_pid) == Puppet::kWarmingWrites + 5000);
  const long made = Puppet::kWarmingWrites + 5150;
  CHECK(successful_writes(mount, scribbler_pid) <= made);
  CHECK(successful_writes(mount, scribbler_pid) + lost >= made);
}

TEST_CASE("the daemon hands a descriptor only to the process that asked") {
  const DottedMount mount;
  const Fd fd = open_file(mount / "f");
  orderfs_short_cut message{
      .version = 1, .step = ORDERFS_STEP_BOARD, .door = std::random_device()()};
  const Fd door(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const orderfs_door address = orderfs_door_of(message.door);
  must(::bind(door.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address));
  must(::listen(door.get(), 4));
  const auto answer = [&] {
    return ::ioctl(fd.get(), ORDERFS_IOC_SHORT_CUT, &message) - ORDERFS_CALL_ANSWERED;
  };
  const pid_t child = ::fork();
  if (child == 0) ::_exit(answer());
  int status = 0;
  must(::waitpid(child, &status, 0));
  CHECK(WEXITSTATUS(status) == EOPNOTSUPP);
  CHECK(answer() == 0);
  message.step = ORDERFS_STEP_CLEAR;
  CHECK(answer() == EAGAIN);
  message.step = 99;
  CHECK(error_of(::ioctl(fd.get(), ORDERFS_IOC_SHORT_CUT, &message)) == EINVAL);
}

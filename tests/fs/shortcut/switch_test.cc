// Commands take the short cut away before they return, whatever state its user is in.
#include "tests/fs/shortcut/puppet.h"

using namespace orderfs;
using namespace orderfs::test;

TEST_CASE("once a holding policy is set no write reaches the backing file, until it is set back") {
  DottedMount mount(stalled_disk());
  mount.set({"policy=passthrough"});
  const bool stopped = GENERATE(false, true);
  Counter counter(mount);
  for (int round = 0; round < 5; ++round) {
    const long before = mount.short_cuts();
    REQUIRE(eventually([&] { return mount.short_cuts() > before + 1000; }));
    if (stopped) counter.puppet.stop();
    mount.set({"policy=elevator"});
    const long landed = number_in(mount.backing() / "f");
    counter.puppet.resume();
    counter.await(100);
    CHECK(number_in(mount.backing() / "f") == landed);
    const long done = counter.done();
    CHECK(number_in(mount / "f") >= done);
    mount.set({"policy=passthrough"});
  }
  const long writes = counter.puppet.end_count();
  counter.puppet.kill();
  mount.unmount();
  CHECK(number_in(mount.backing() / "f") == writes);
  CHECK(successful_writes(mount) == writes);
}

TEST_CASE("a write that is stopped on its way into the kernel does not land after a switch") {
  DottedMount mount(stalled_disk());
  mount.set({"policy=passthrough"});
  // Of the warming writes, all but two take the short cut. The one after them is held up.
  const std::string delay =
      fmt::format("inject=pwritev2:delay_enter=1s:when={}", Puppet::kWarmingWrites - 1);
  Puppet puppet(mount.path(), Puppet::preloaded,
                {"strace", "-D", "-qq", "-o", "/dev/null", "-e", "trace=pwritev2", "-e", delay});
  puppet.open_and_warm("f");
  puppet.tell("pwrite 3 8192 1 65");
  REQUIRE(eventually([&] { return mount.status().at("writes") > Puppet::kWarmingWrites; }));
  mount.set({"policy=elevator"});
  const std::string at_the_switch = read_file(mount.backing() / "f");
  CHECK(puppet.hear().back() == 1);
  CHECK((read_file(mount.backing() / "f") == at_the_switch));
  CHECK(read_file(mount / "f")[8192] == 'A');
  puppet.kill();
  mount.unmount();
  CHECK(successful_writes(mount) == Puppet::kWarmingWrites + 1);
}

TEST_CASE("a fault hits the very next call of a process that has the short cut") {
  const DottedMount mount;
  Puppet puppet(mount.path(), Puppet::preloaded);
  puppet.open_and_warm("f");
  const auto [on, call] = GENERATE(
      table<std::string, std::string>({{"write", "pwrite 3 0 1 65"}, {"sync", "fsync 3"}}));
  output_of(mount.command("fault", {"--on", on, "--error", "ENOSPC"}));
  for (int i = 0; i < 5; ++i) CHECK(puppet("pwrite 3 0 1 65; {}", call) == -ENOSPC);
  output_of(mount.command("fault", {"--clear"}));
  const long before = mount.short_cuts();
  CHECK(eventually([&] { return puppet("pwrite 3 0 1 65") == 1 && mount.short_cuts() > before; }));
}

TEST_CASE("a killed process holds up no switch, and all its writes are in the trace") {
  DottedMount mount;
  Counter counter(mount);
  counter.puppet.kill();
  mount.set({"policy=elevator"});
  mount.unmount();
  const long landed = number_in(mount.backing() / "f");
  const long recorded = successful_writes(mount);
  CHECK(recorded >= counter.done());
  CHECK(recorded <= landed);
  CHECK(static_cast<long>(LoadedTrace(mount.trace()).count(trace::Op::write)) >= landed);
}

TEST_CASE("when the daemon has gone, so has the short cut") {
  const DottedMount mount;
  Counter counter(mount);
  const int signal = GENERATE(SIGTERM, SIGKILL);
  const bool stopped = GENERATE(false, true);
  if (stopped) counter.puppet.stop();
  must(::kill(mount.daemon(), signal));
  REQUIRE(eventually([&] { return mount.command("status").status != 0; }));
  counter.puppet.resume();
  CHECK(counter.puppet.hear().back() < 0);
  CHECK(counter.puppet("fsync 3") == -ENOTCONN);
  CHECK(number_in(mount.backing() / "f") >= counter.done());
  if (signal == SIGTERM)
    CHECK(static_cast<long>(LoadedTrace(mount.trace()).count(trace::Op::write)) >= counter.done());
}

TEST_CASE("a process takes the short cut on one mount after another") {
  DottedMount mount;
  Puppet puppet("/", Puppet::preloaded);
  for (int round = 0; round < 3; ++round) {
    puppet("close {}", puppet.open_and_warm(mount / "f"));
    CHECK(mount.short_cuts() > 0);
    mount.unmount();
    CHECK(successful_writes(mount) == Puppet::kWarmingWrites);
    mount.mount(under("passthrough"));
  }
}

TEST_CASE("status shows the share of the short cut, and a setting turns it off") {
  const DottedMount mount;
  Puppet puppet(mount.path(), Puppet::preloaded);
  puppet("open f 2; count 3 0 1000");
  CHECK_THAT(mount.command("status").out, Catch::Contains("100% of calls took it"));
  mount.set({"short_cut=off"});
  puppet("count 3 0 1000");
  CHECK(mount.status().at("short_cut_share").get<double>() == Approx(0.5).margin(0.005));
  CHECK_THAT(mount.command("status").out,
             Catch::Contains("50% of calls took it (measured); it is off"));
}

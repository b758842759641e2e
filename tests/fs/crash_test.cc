#include <csignal>
#include <nlohmann/json.hpp>

#include "control/protocol.h"
#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

void start_writeback(const Fd& fd) {
  const orderfs_call call{1, ORDERFS_CALL_SYNC_FILE_RANGE, 0, 0, SYNC_FILE_RANGE_WRITE};
  must(::ioctl(fd.get(), ORDERFS_IOC_CALL, &call));
}

// Twenty 8 kB writes, far apart, are in flight when the power goes. Returns how much of each
// landed.
std::vector<Bytes> cut_in_flight(const std::vector<std::string>& options) {
  Mount mount;
  write_file(mount.backing() / "f", std::string(20 * 64 * kKiB, '\0'));
  mount.mount(stalled_disk("volatile"));
  const Fd fd = open_file(mount / "f");
  for (Bytes i = 0; i < 20; ++i) put(fd, i * 64 * kKiB, std::string(8192, 'x'));
  start_writeback(fd);
  REQUIRE(eventually([&] { return mount.status().at("controller_bytes") == 20 * 8192; }));
  std::vector<std::string> arguments = options;
  arguments.emplace_back("--json");
  const auto lost = nlohmann::json::parse(output_of(mount.command("crash", arguments)));

  const std::string content = read_file(mount.backing() / "f");
  std::vector<Bytes> landed;
  for (Bytes i = 0; i < 20; ++i)
    landed.push_back(content.find('\0', i * 64 * kKiB) - i * 64 * kKiB);
  CHECK(lost.at("bytes") == 20 * 8192 - std::count(content.begin(), content.end(), 'x'));
  return landed;
}

}  // namespace

TEST_CASE("a power cut keeps what was synced and loses the rest") {
  const std::string policy = GENERATE(from_range(kHoldingPolicies));
  Mount mount({"--set", "policy=" + policy, "--set",
               GENERATE("durability=host", "durability=backing-cache")});
  const Fd fd = open_file(mount / "f");
  put(fd, 0, pattern(8192, 1));
  must(::fsync(fd.get()));
  put(fd, 4096, pattern(8192, 2));
  get(fd, 0, 12'288);  // now the kernel has them cached

  CHECK_THAT(output_of(mount.command("crash")), Catch::Contains("8192 bytes  f"));
  CHECK_FALSE(mount.is_mounted());
  CHECK((read_file(mount.backing() / "f") == pattern(8192, 1)));
  CHECK_THROWS(get(fd, 4096, 10));
  CHECK_THROWS(put(fd, 0, "x"));
  CHECK(error_of(::fsync(fd.get())) != 0);
  CHECK(LoadedTrace(mount.trace()).count(trace::Op::crash) == 1);
}

TEST_CASE("bytes that are lost leave no blocks behind") {
  Mount mount(under("elevator"));
  {
    const Fd sparse = open_file(mount / "sparse");
    must(::ftruncate(sparse.get(), 4 * kMiB));
    put(sparse, 0, pattern(4 * kMiB));
    write_file(mount / "new", pattern(4 * kMiB));
  }
  CHECK(fresh_stat(mount / "new").stx_blocks * 512 == 4 * kMiB);
  if (GENERATE(false, true)) {
    output_of(mount.command("crash"));
  } else {
    must(::kill(mount.daemon(), SIGKILL));
  }
  CHECK(fresh_stat(mount.backing() / "sparse").stx_blocks == 0);
  CHECK(fresh_stat(mount.backing() / "new").stx_blocks == 0);
}

TEST_CASE("a battery keeps the controller's cache through a power cut") {
  const std::string controller = GENERATE("battery", "volatile");
  const Mount mount(stalled_disk(controller));
  const Fd fd = open_file(mount / "f");
  put(fd, 0, pattern(8192));
  start_writeback(fd);
  REQUIRE(eventually([&] { return mount.status().at("controller_bytes") == 8192; }));
  output_of(mount.command("crash"));
  CHECK((read_file(mount.backing() / "f") == (controller == "battery" ? pattern(8192) : "")));
}

TEST_CASE("a rename over a file starts its writeback, and does not wait for it") {
  const std::string controller = GENERATE("battery", "volatile");
  Mount mount;
  write_file(mount.backing() / "state", "old");
  mount.mount(stalled_disk(controller));
  write_file(mount / "t", pattern(8192));
  write_file(mount / "u", pattern(4096));
  std::filesystem::rename(mount / "u", mount / "new");
  std::filesystem::rename(mount / "t", mount / "state");
  REQUIRE(eventually([&] { return mount.status().at("controller_bytes") == 8192; }));
  output_of(mount.command("crash"));
  CHECK((read_file(mount.backing() / "state") == (controller == "battery" ? pattern(8192) : "")));
  CHECK(read_file(mount.backing() / "new").empty());
}

TEST_CASE("a seed chooses which writes in flight survive") {
  const auto landed = cut_in_flight({"--survive", "0.5", "--seed", "3"});
  const auto whole = std::count(landed.begin(), landed.end(), 8192);
  CHECK(whole + std::count(landed.begin(), landed.end(), 0) == 20);
  CHECK((whole > 0 && whole < 20));
  CHECK(cut_in_flight({"--survive", "0.5", "--seed", "3"}) == landed);
  CHECK(cut_in_flight({"--survive", "0.5", "--seed", "4"}) != landed);
}

TEST_CASE("writes tear at sector boundaries") {
  const auto landed = cut_in_flight({"--survive", "1", "--tear"});
  CHECK(std::all_of(landed.begin(), landed.end(), [](Bytes n) { return n % 512 == 0; }));
  CHECK(std::any_of(landed.begin(), landed.end(), [](Bytes n) { return n % 4096 != 0; }));
}

TEST_CASE("a torn write does not extend its file") {
  const Mount mount(stalled_disk("volatile"));
  const Fd fd = open_file(mount / "f");
  put(fd, 0, pattern(kMiB));
  start_writeback(fd);
  REQUIRE(eventually([&] { return mount.status().at("controller_bytes") == kMiB; }));
  output_of(mount.command("crash", {"--survive", "1", "--tear"}));
  CHECK(std::filesystem::file_size(mount.backing() / "f") == 0);
}

TEST_CASE("a sync that is waiting when the power goes fails") {
  const Mount mount(stalled_disk("none"));
  const Fd fd = open_file(mount / "f");
  put(fd, 0, pattern(kMiB));
  auto sync = std::async(std::launch::async, [&] { return error_of(::fsync(fd.get())); });
  REQUIRE(eventually([&] { return mount.status().at("parked_calls") == 1; }));
  output_of(mount.command("crash"));
  CHECK(sync.get() == EIO);
}

TEST_CASE("the cut can wait for a mark or a checkpoint phase") {
  const bool by_phase = GENERATE(false, true);
  const Mount mount(under("elevator"));
  const Fd fd = open_file(mount / "f");
  auto crash = std::async(std::launch::async, [&] {
    return mount.command("crash", {by_phase ? "--at-checkpoint" : "--at-mark", "sync"});
  });
  REQUIRE(eventually([&] { return mount.status().at("crash_waiting") == true; }));
  const auto mark = [&](orderfs_mark message) { ::ioctl(fd.get(), ORDERFS_IOC_MARK, &message); };
  mark({1, ORDERFS_MARK_USER, 5, "other"});
  mark({1, ORDERFS_MARK_CHECKPOINT_BEGIN});
  put(fd, 0, "kept");
  must(::fsync(fd.get()));
  put(fd, 4, "lost");
  mark(by_phase ? orderfs_mark{1, ORDERFS_MARK_CHECKPOINT_SYNC}
                : orderfs_mark{1, ORDERFS_MARK_USER, 4, "sync"});
  CHECK(error_of(::fsync(fd.get())) != 0);
  CHECK(crash.get().status == 0);
  CHECK(read_file(mount.backing() / "f") == "kept");
}

TEST_CASE("a crash command that is interrupted while it waits cuts nothing") {
  const Mount mount(under("elevator"));
  CHECK(run_orderfs({"crash", mount.path(), "--at-mark", "x"}, 1).status == 124);
  output_of(mount.command("mark", {"x"}));
  CHECK(mount.status().at("crash_waiting") == false);
}

TEST_CASE("crash refuses under passthrough") {
  const Mount mount(under("passthrough"));
  const Finished refused = mount.command("crash");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Catch::Contains("passthrough"));
  CHECK(mount.is_mounted());
}

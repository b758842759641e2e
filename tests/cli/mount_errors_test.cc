// Bad input gets one clear line, and changes nothing.
#include <nlohmann/json.hpp>

#include "tests/fs/files.h"
#include "tests/support/postgres.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

void check_refusal(const Finished& finished, int status, const std::string& cause) {
  CHECK(finished.status == status);
  CHECK_THAT(finished.err, Catch::Contains(cause));
  CHECK(std::count(finished.err.begin(), finished.err.end(), '\n') == 1);
  CHECK(finished.out.empty());
}

struct RefusedMount {
  void check(std::vector<std::string> arguments, int status, const std::string& cause) const {
    arguments.insert(arguments.begin(), "mount");
    check_refusal(run_orderfs(arguments), status, cause);
    CHECK_FALSE(mount.is_mounted());
    CHECK_FALSE(std::filesystem::exists(trace));
  }

  Mount mount;
  std::string trace = mount.trace();
};

}  // namespace

TEST_CASE_METHOD(RefusedMount, "mount refuses paths that cannot work") {
  check({mount / "missing", "--trace", trace}, 1, "does not exist");
  check({mount.backing(), mount / "missing", "--trace", trace}, 1, "does not exist");
  check({mount.backing(), mount.path(), "--trace", mount / "t"}, 2, "inside the mount");
  check({mount.path(), "--trace", mount / "new/t"}, 2, "inside the mount");
  check({mount.path().parent_path(), mount.path(), "--trace", "/dev/null"}, 2,
        "inside the directory");
  CHECK(std::filesystem::is_empty(mount.path()));
}

TEST_CASE_METHOD(RefusedMount, "mount refuses bad settings") {
  check({mount.path(), "--trace", trace, "--set", "polcy=fifo"}, 2, "did you mean 'policy'");
  check({mount.path(), "--trace", trace, "--set", "cache.expire=30MB"}, 2, "cache.expire");
  check({mount.path(), "--trace", trace, "--profile", "floppy"}, 2, "floppy");
  check({mount.path(), "--trace", trace, "--reads", "cached", "--set", "cache.size=1GB"}, 2,
        "--reads traced");
}

TEST_CASE_METHOD(RefusedMount, "mount leaves an existing trace alone") {
  write_file(mount.backing() / "old.trace", "precious");
  check({mount.path(), "--trace", mount.backing() / "old.trace"}, 1, "exists");
  CHECK(read_file(mount.backing() / "old.trace") == "precious");
}

TEST_CASE_METHOD(RefusedMount, "mount refuses a running server's directory") {
  Postgres server(stock_postgres_bin());
  server.initdb(mount.path());
  server.start(mount.path(), {});
  check({mount.path(), "--trace", trace}, 1, "is running");
  CHECK(server.sql("select 1") == "1");
}

TEST_CASE_METHOD(RefusedMount, "mount explains a /dev/fuse that it may not open", "[root]") {
  // In a mount namespace of its own, where the device is there but forbidden.
  check_refusal(
      run({"unshare", "--mount", "sh", "-c",
           R"(mount --bind /dev/null /dev/fuse && mount -o remount,bind,nodev /dev/fuse && exec "$@")",
           "sh", orderfs_path(), "mount", mount.path(), "--trace", trace}),
      1, "no access to /dev/fuse");
  CHECK_FALSE(std::filesystem::exists(trace));
}

TEST_CASE("a directory cannot be behind two mounts") {
  const Mount first(under("elevator"));
  const RefusedMount second;
  second.check({first.backing(), second.mount.path(), "--trace", second.trace}, 1, "already");
  second.check({first.path(), "--trace", second.trace}, 1, "already");
}

TEST_CASE("set changes all or nothing and prints what changed") {
  const Mount mount(under("noop"));
  check_refusal(mount.command("set", {"policy=fifo", "cache.expire=soon"}), 2, "soon");
  check_refusal(mount.command("set", {"policy=fifo", "cache.size=1GB"}), 2, "--reads traced");
  CHECK(mount.status().at("policy") == "noop");
  CHECK(mount.command("set", {"policy=fifo", "coalesce=on"}).out == "policy: noop -> fifo\n");
}

TEST_CASE("commands for a mount refuse a plain directory") {
  const Mount plain;
  check_refusal(plain.command("status"), 1, "not an orderfs mount");
  check_refusal(plain.command("mark", {"x"}), 1, "not an orderfs mount");
  check_refusal(plain.command("unmount"), 1, "not an orderfs mount");
  check_refusal(run_orderfs({"unmonut"}), 2, "did you mean 'unmount'");
}

TEST_CASE("mount warns of WAL that a symlink takes outside it") {
  const Mount mount;
  std::filesystem::create_directory_symlink(mount.backing(), mount / "pg_wal");
  CHECK_THAT(run_orderfs({"mount", mount.path(), "--trace", mount.trace()}).err,
             Catch::Contains("pg_wal is a symlink"));
}

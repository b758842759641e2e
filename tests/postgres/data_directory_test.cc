#include "postgres/data_directory.h"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <future>

#include "base/fd.h"
#include "tests/support/mount.h"
#include "tests/support/postgres.h"

namespace orderfs::postgres {
namespace {

TEST_CASE("a lock file counts only while a server works in its directory") {
  const test::TempDir dir;
  test::Postgres server(test::stock_postgres_bin());
  server.initdb(dir / "live");
  server.start(dir / "live", {});
  const std::string lock = read_file(dir / "live/postmaster.pid");
  CHECK(running_server(dir / "live").value_or(RunningServer{}).pid == std::stoi(lock));

  std::filesystem::create_directory(dir / "stale");
  for (const std::string& text :
       {std::string("1\n"), std::string("-1"), std::string(), std::string("garbage"),
        std::string("-2147483648"), std::string("99999999999"), std::to_string(::getpid()), lock}) {
    CAPTURE(text);
    write_file(dir / "stale/postmaster.pid", text);
    CHECK_FALSE(running_server(dir / "stale"));
  }

  // A server in a container writes the pid that it has there.
  write_file(dir / "live/postmaster.pid", "1\n");
  CHECK(running_server(dir / "live"));
  write_file(dir / "live/postmaster.pid", lock);
}

TEST_CASE("the search for a server is not held up by a stuck mount under another one") {
  test::Mount mount;
  test::Postgres server(test::stock_postgres_bin());
  server.initdb(mount.backing());
  mount.mount({});
  server.start(mount.path(), {});
  const test::TempDir dir;
  write_file(dir / "postmaster.pid", "1\n");
  write_file(mount / "new", "");  // so the kernel forgets the directory's attributes

  ::kill(mount.daemon(), SIGSTOP);
  auto search = std::async(std::launch::async, [&] { return running_server(dir.path()); });
  CHECK(search.wait_for(std::chrono::seconds(30)) == std::future_status::ready);
  ::kill(mount.daemon(), SIGCONT);
  CHECK_FALSE(search.get());
}

}  // namespace
}  // namespace orderfs::postgres

// The manual's commands, exactly as it prints them.
#include <nlohmann/json.hpp>

#include "tests/fs/files.h"
#include "tests/support/postgres.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

std::string first_shell_block(const std::string& page) {
  const std::string text = read_file(source_dir() / page);
  const std::size_t begin = text.find("```sh\n") + 6;
  return text.substr(begin, text.find("```", begin) - begin);
}

// In namespaces of its own, where /dev/fuse is open to all as on most machines, and whose end takes
// any process or mount along.
constexpr const char* kAsOrdinaryUser = R"(
  mount -t tmpfs devices "$HOME/dev" && mknod -m 666 "$HOME/dev/fuse" c 10 229 &&
  mount --bind "$HOME/dev/fuse" /dev/fuse && cd "$HOME" &&
  setpriv --reuid=65534 --regid=65534 --clear-groups bash -ec "$1")";

void furnish_home(const TempDir& home) {
  for (const char* folder : {"bin", "dev"}) std::filesystem::create_directory(home / folder);
  for (const char* file : {"orderfs", "liborderfs-shim.so", "liborderfs-clock.so"}) {
    std::filesystem::copy_file(build_dir() / file, home / "bin" / file);
  }
  must(::chown(home.path().c_str(), 65534, 65534));
}

std::string output_as_ordinary_user(const TempDir& home, const std::string& commands) {
  return output_of(
      run({"env", "-i", "HOME=" + home.path().native(), "PGDATA=" + (home / "data").native(),
           fmt::format("PATH={}:{}:/usr/bin:/bin", (home / "bin").native(),
                       stock_postgres_bin().native()),
           "unshare", "--net", "--mount-proc", "--pid", "--kill-child", "bash", "-c",
           kAsOrdinaryUser, "bash", commands},
          200));
}

TEST_CASE("an ordinary user can run a stock server on the virtual clock", "[root]") {
  const TempDir home;
  furnish_home(home);
  write_file(home / "test.toml", R"toml(
      repeats = 1
      clock = "virtual"
      cpu.statement = "50us"
      machine.profile = "hdd-7200"
      data = { kind = "none", reserve_wal = false }
      workload = { sql = "SELECT pg_sleep(0.5)", clients = 2, threads = 2 }
      measure = { prewarm = "none", warmup = "100ms", duration = "20s" }
      [arms.only])toml");
  const std::string csv = output_as_ordinary_user(
      home, "orderfs run test.toml --pg-bin stock --work-dir . -o out >&2; cat out/runs.csv");
  CHECK(csv.find("\nonly,1,4,") != std::string::npos);
}

}  // namespace

TEST_CASE("an ordinary user can follow the five-command walk-through", "[root]") {
  const TempDir home;
  furnish_home(home);
  Postgres server(stock_postgres_bin());
  server.initdb(home / "data");
  put(open_file(home / "data/postgresql.auto.conf", O_WRONLY | O_APPEND), 0,
      fmt::format("listen_addresses = ''\nunix_socket_directories = '{}'\n", home.path().native()));

  const std::string commands = first_shell_block("docs/guide/cluster.md");
  REQUIRE(std::count(commands.begin(), commands.end(), '\n') == 5);
  const std::string out = output_as_ordinary_user(home, commands);
  CHECK_THAT(out,
             Catch::Contains("policy: passthrough -> elevator") && Catch::Contains("unmounted"));

  const LoadedTrace loaded(home / "cluster.trace");
  CHECK(loaded.complete);
  CHECK(std::any_of(loaded.events.begin(), loaded.events.end(),
                    [](const trace::Event& event) { return (event.flags & trace::kShim) != 0; }));
  CHECK(server.tool("pg_checksums", {"--check", "-D", home / "data"}).status == 0);
}

TEST_CASE("an ordinary user can run an experiment from a directory closed to them", "[root]") {
  const TempDir home;
  furnish_home(home);
  write_file(home / "mine.toml", R"(
      repeats = 1
      pg_bin = "stock"
      machine.profile = "sata-ssd"
      server.shared_buffers = "16MB"
      data = { wal_segment_size = "1MB", reserve_wal = false }
      workload.clients = 2
      measure.duration = "1s"
      [arms.a]
      [arms.b])");
  const std::string summary = output_as_ordinary_user(home, R"(
      mkdir closed work; cd closed; chmod 0 .
      orderfs run ~/mine.toml -o ~/results --work-dir ~/work)");
  CHECK_THAT(summary, Catch::Contains("b against a"));
  CHECK(std::filesystem::is_empty(home / "work"));
}

TEST_CASE("an ordinary user's run is isolated, and its server takes the short cut", "[root]") {
  const TempDir home;
  furnish_home(home);
  write_file(home / "mine.toml", fmt::format(R"toml(
      repeats = 1
      pg_bin = "stock"
      data.kind = "none"
      data.reserve_wal = false
      data.setup = """CREATE TABLE t (n int); COPY t TO PROGRAM 'touch {}/written; true'"""
      workload.command = ["sh", "-ec", """
          yes 'INSERT INTO t VALUES (1);' | head -200 | psql -qh localhost
          orderfs status --json "$(psql -Atc 'SHOW data_directory')" >status.json"""]
      [arms.a])toml",
                                             home.path().native()));
  output_as_ordinary_user(home, "orderfs run mine.toml -o out --work-dir .");
  CHECK_FALSE(std::filesystem::exists(home / "written"));
  CHECK(nlohmann::json::parse(read_file(home / "status.json")).at("short_cut_calls") > 100);
}

TEST_CASE("the helper for mount(8) turns options into arguments", "[root]") {
  const Mount mount;
  const TempDir prefix;
  for (const char* folder : {"bin", "sbin"}) std::filesystem::create_directory(prefix / folder);
  std::filesystem::create_symlink(orderfs_path(), prefix / "bin/orderfs");
  const std::string helper = prefix / "sbin/mount.fuse.orderfs";
  std::filesystem::copy_file(source_dir() / "scripts/installed/mount.fuse.orderfs", helper);

  CHECK_THAT(run({helper, mount.backing(), mount.path(), "-o", "ro"}).err, Catch::Contains("'ro'"));
  output_of(run({helper, mount.backing(), mount.path(), "-n", "-o",
                 "rw,noauto,profile=hdd-7200,policy=cfq,trace=" + mount.trace().native()}));
  const nlohmann::json status = mount.status();
  CHECK(status.at("policy") == "cfq");
  CHECK(status.at("settings").at("device") == "disk");
}

#include "tests/support/postgres.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace orderfs::test {
namespace {

const passwd& server_account() {
  const passwd* account = ::geteuid() == 0 ? ::getpwnam("nobody") : ::getpwuid(::geteuid());
  if (account == nullptr) throw Error("there is no account for the server to run as");
  return *account;
}

void give_to_server(const std::filesystem::path& path) {
  const passwd& account = server_account();
  if (::chown(path.c_str(), account.pw_uid, account.pw_gid) != 0) {
    throw Error("cannot give {} to the server's user: {}", path.string(), errno_text(errno));
  }
}

}  // namespace

std::filesystem::path stock_postgres_bin() { return "/usr/lib/postgresql/15/bin"; }

std::filesystem::path patched_postgres_bin() {
  if (const char* chosen = std::getenv("ORDERFS_PATCHED_BIN")) return chosen;
  return trim(output_of(run({source_dir() / "scripts/build-postgres"}, 900)));
}

Postgres::Postgres(std::filesystem::path bin) : bin_(std::move(bin)) {
  give_to_server(home_.path());
}

Postgres::~Postgres() {
  try {
    if (!data_.empty()) stop("immediate");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot stop the server: %s\n", error.what());
  }
}

std::vector<std::string> Postgres::prefix() const {
  std::vector<std::string> words;
  if (::geteuid() == 0) {
    words = {"setpriv", "--reuid=nobody", fmt::format("--regid={}", server_account().pw_gid),
             "--clear-groups"};
  }
  words.insert(words.end(), {"env", "-i", "-C", home_.path(), "PGHOST=" + home_.path().string(),
                             "PGUSER=postgres", "PGDATABASE=postgres"});
  return words;
}

Finished Postgres::tool(const std::string& name, const std::vector<std::string>& arguments,
                        int seconds) const {
  std::vector<std::string> words = prefix();
  words.push_back(bin_ / name);
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run(words, seconds);
}

void Postgres::initdb(const std::filesystem::path& data) const {
  std::filesystem::create_directories(data);
  give_to_server(data);
  output_of(tool("initdb", {"--no-sync", "--data-checksums", "--wal-segsize=1", "--auth=trust",
                            "--no-locale", "--username=postgres", data}));
}

void Postgres::start(const std::filesystem::path& data, const Start& options) {
  std::string flags = fmt::format("-c listen_addresses= -k '{}'", home_.path().string());
  for (const std::string& setting : options.settings) flags += fmt::format(" -c '{}'", setting);
  std::vector<std::string> words = prefix();
  if (options.shim) {
    const std::filesystem::path shim = home_ / "liborderfs-shim.so";
    std::filesystem::copy_file(build_dir() / shim.filename(), shim,
                               std::filesystem::copy_options::skip_existing);
    std::filesystem::permissions(shim, std::filesystem::perms(0755));
    words.push_back("LD_PRELOAD=" + shim.string());
  }
  words.insert(words.end(),
               {bin_ / "pg_ctl", "start", "-D", data, "-l", home_ / "log", "-o", flags});
  data_ = data;
  const Finished started = run(words, 90);
  if (started.status != 0) throw Error("the server did not start: {}{}", started.err, log());
}

void Postgres::stop(const std::string& mode) {
  output_of(tool("pg_ctl", {"stop", "-D", data_, "-m", mode}));
  data_.clear();
}

std::string Postgres::sql(const std::string& statement) const {
  return std::string(trim(output_of(tool("psql", {"-XqAt", "-c", statement}))));
}

std::string Postgres::pgbench(const std::vector<std::string>& arguments, int seconds) const {
  return output_of(tool("pgbench", arguments, seconds));
}

std::string Postgres::log() const {
  return std::filesystem::exists(home_ / "log") ? read_file(home_ / "log") : "";
}

}  // namespace orderfs::test

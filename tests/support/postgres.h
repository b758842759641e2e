// A real PostgreSQL server on a private Unix socket. Under root it runs as `nobody`.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::test {

std::filesystem::path stock_postgres_bin();
// From scripts/build-postgres, which builds it if the cache is empty; or $ORDERFS_PATCHED_BIN.
std::filesystem::path patched_postgres_bin();

// Methods that return no status throw Error on failure. Declare it after the mount that it runs
// on, so that it stops first.
class Postgres {
 public:
  struct Start {
    std::vector<std::string> settings;  // NAME=VALUE
    bool shim = false;
  };

  explicit Postgres(std::filesystem::path bin);
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres();

  // Makes a cluster with checksums and 1 MB WAL segments in `data`, which is empty or missing.
  void initdb(const std::filesystem::path& data) const;
  // `data` may be another path to the same cluster: a mountpoint, or the backing directory.
  void start(const std::filesystem::path& data, const Start& options);
  // `mode` is "fast" or "immediate".
  void stop(const std::string& mode = "fast");

  // Unaligned rows, without the last newline.
  std::string sql(const std::string& statement) const;
  std::string pgbench(const std::vector<std::string>& arguments, int seconds = 120) const;
  // Any program in the bin directory, as the server's user, with the connection in its environment.
  Finished tool(const std::string& name, const std::vector<std::string>& arguments,
                int seconds = 120) const;

  // The log of every start so far.
  std::string log() const;

 private:
  std::vector<std::string> prefix() const;

  std::filesystem::path bin_;
  TempDir home_;                // the socket, the log and a readable copy of the shim
  std::filesystem::path data_;  // empty while stopped
};

}  // namespace orderfs::test

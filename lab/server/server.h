// This room finds, loads and runs PostgreSQL. In it these hold:
//
// 1. A user's cluster is only read, and a run changes only its own copy of a loaded one.
// 2. A server listens on a Unix socket, and if it is isolated on its own loopback.
// 3. A value that may be a secret reaches the server's file, and no command line, log or message.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "lab/host/isolation.h"
#include "lab/host/process.h"
#include "lab/server/installation.h"
#include "lab/server/server_log.h"

namespace orderfs::lab {

// What the servers of one cluster may read beside it. Nothing if they are not isolated.
using Reach = std::optional<Paths>;

// Methods throw Error and Interrupted. The destructor is an immediate stop.
class Server {
 public:
  struct Options {
    std::filesystem::path data;
    std::filesystem::path socket_directory;
    std::filesystem::path log;  // a new file
    ServerSettings settings;
    std::filesystem::path shim;  // to preload, if not empty
    Duration limit{};            // of its start, its shutdown, and each script
    Reach reach;
    Clock* clock = &wall_clock();  // of the server and of all its clients
  };

  // Returns when it accepts connections. Clients connect to the database of `data`.
  Server(const Installation& installation, const DataSpec& data, const Options& options);
  ~Server();

  const Installation& installation() const { return installation_; }
  Clock& clock() const { return clock_; }

  // One of the installation's client programs, set up to connect.
  Launch client(const char* name, std::vector<std::string> arguments) const;
  // The same for a program of the user's, whose words are yet to be filled in.
  Launch command() const;

  // These run a psql script, and return its unaligned rows. Variables are NAME=VALUE.
  // The runner's own SQL, which no setting of the cluster may disturb.
  std::string sql(const std::string& script, const std::vector<std::string>& variables = {}) const;
  // The user's, outside the load. Only the cluster's timeouts and its ban on writing are lifted.
  std::string users_sql(const std::string& script,
                        const std::vector<std::string>& variables = {}) const;
  // All of them, as a client of the load has them.
  ServerSettings settings_of_clients() const;

  // Catches up with its log. Throws Error if the server has gone.
  void check();
  const std::vector<ServerLog::Checkpoint>& checkpoints() const { return log_.checkpoints(); }

  void shut_down();         // with a checkpoint
  void stop_immediately();  // without; but it syncs its lock file, which waits for the device

 private:
  Launch server_launch(const Options& options) const;
  void note_shared_memory();
  std::string psql(const std::string& script, const std::vector<std::string>& variables,
                   const char* more_options) const;

  const Installation& installation_;
  const DataSpec& data_;
  Clock& clock_;
  std::filesystem::path socket_directory_;
  Duration limit_;
  std::optional<Isolation> isolation_;
  Process process_;
  ServerLog log_;
  // Its shared memory, which stays until the next boot if the postmaster is killed.
  std::set<int> system_v_ids_;
  std::set<std::string> shared_files_;
};

// A client program that looks for a server in `socket_directory`.
Launch client_launch(const Installation& installation,
                     const std::filesystem::path& socket_directory, const char* name,
                     std::vector<std::string> arguments, const std::string& database = "postgres");

// The hidden values that a message or a log could give away. A plain short word gives nothing.
std::vector<std::string> secrets_of(const DataSpec& data);

}  // namespace orderfs::lab

#include "lab/server/server.h"

#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/processes.h"
#include "base/text.h"
#include "lab/spec/server_settings.h"

namespace orderfs::lab {
namespace {

std::vector<std::string> connection_variables(const std::filesystem::path& socket_directory,
                                              const std::string& database) {
  return {"PGHOST=" + socket_directory.string(), "PGPORT=" + runner_settings().at("port"),
          "PGUSER=postgres", "PGDATABASE=" + database};
}

}  // namespace

Launch client_launch(const Installation& installation,
                     const std::filesystem::path& socket_directory, const char* name,
                     std::vector<std::string> arguments, const std::string& database) {
  arguments.insert(arguments.begin(), installation.program(name));
  return {.argv = std::move(arguments),
          .environment = connection_variables(socket_directory, database)};
}

std::vector<std::string> secrets_of(const DataSpec& data) {
  std::vector<std::string> secrets;
  for (const auto& setting : data.hidden) {
    for (const std::string_view line : split(setting.second, '\n')) {
      const bool word = std::ranges::all_of(line, [](char c) { return c >= 'a' && c <= 'z'; });
      if (line.size() >= (word ? 12 : 6)) secrets.emplace_back(line);
    }
  }
  return secrets;
}

Server::Server(const Installation& installation, const DataSpec& data, const Options& options)
    : installation_(installation),
      data_(data),
      clock_(*options.clock),
      socket_directory_(options.socket_directory),
      limit_(options.limit),
      isolation_(options.reach ? std::make_optional<Isolation>() : std::nullopt),
      process_(server_launch(options)),
      log_(options.log) {
  const auto ready = [this] {
    check();
    return log_.ready();
  };
  if (!clock_.wait_until(ready, limit_)) throw TimedOut("the server's start", limit_);
  note_shared_memory();
}

Server::~Server() {
  process_.stop();
  if (!process_.killed()) return;
  for (const int id : system_v_ids_) ::shmctl(id, IPC_RMID, nullptr);
  for (const std::string& file : shared_files_) ::unlink(file.c_str());
}

// What the postmaster and its children have mapped, as far as /proc lets us see it. An isolated
// server's files are not the host's, and go by themselves.
void Server::note_shared_memory() {
  for (const ListedProcess& process : list_processes()) {
    if (process.pid != process_.pid() && process.parent != process_.pid()) continue;
    std::ifstream maps(fmt::format("/proc/{}/maps", process.pid));
    // "RANGE MODE OFFSET DEVICE INODE PATH". A System V segment's inode is its id.
    for (std::string line; std::getline(maps, line);) {
      std::string skipped;
      std::string inode;
      std::string path;
      std::istringstream(line) >> skipped >> skipped >> skipped >> skipped >> inode >> path;
      if (path.starts_with("/SYSV")) system_v_ids_.insert(number_in<int>(inode).value_or(-1));
      if (!isolation_ && path.starts_with("/dev/shm/PostgreSQL.")) shared_files_.insert(path);
    }
  }
}

Launch Server::server_launch(const Options& options) const {
  ServerSettings settings = options.settings;
  settings.try_emplace("checkpoint_warning", "0");
  settings.try_emplace("restart_after_crash", "off");
  // The command line overrides whatever data.setup has put in the cluster's own files.
  settings.insert(runner_settings().begin(), runner_settings().end());
  settings["unix_socket_directories"] = socket_directory_;
  // A connection that the server makes with no host, as dblink may, leads back to itself.
  Launch launch{.argv = {installation_.server(), "-D", options.data},
                .environment = connection_variables(socket_directory_, data_.database),
                .account = server_account(),
                .log = options.log,
                .stop_signal = SIGQUIT,
                .part = Part::server,
                .preload = options.shim,
                .secrets = secrets_of(data_),
                .clock = &clock_};
  if (isolation_ && options.reach) {
    settings["listen_addresses"] = "127.0.0.1,::1";
    launch.enter = isolation_->for_server({options.data, socket_directory_}, *options.reach);
  }
  installation_.add_arguments(launch, settings);
  return launch;
}

Launch Server::client(const char* name, std::vector<std::string> arguments) const {
  Launch launch =
      client_launch(installation_, socket_directory_, name, std::move(arguments), data_.database);
  // pgbench would take a name with `=` in it for a connection string.
  std::string quoted = "dbname='";
  for (const char c : data_.database) quoted += fmt::format("\\{}", c);
  launch.argv.push_back(quoted + "'");
  launch.secrets = secrets_of(data_);
  launch.clock = &clock_;
  if (isolation_) launch.enter = isolation_->for_client();
  return launch;
}

Launch Server::command() const {
  Launch launch{.environment = connection_variables(socket_directory_, data_.database),
                .secrets = secrets_of(data_),
                .clock = &clock_};
  const std::string socket = ".s.PGSQL." + runner_settings().at("port");
  if (isolation_) launch.enter = isolation_->for_command(socket_directory_ / socket);
  return launch;
}

// As a replica's, its session fires no event trigger.
std::string Server::sql(const std::string& script,
                        const std::vector<std::string>& variables) const {
  return psql(script, variables,
              "-c role=none -c search_path=pg_catalog,public -c session_replication_role=replica "
              "-c standard_conforming_strings=on -c quote_all_identifiers=off "
              "-c temp_file_limit=-1");
}

std::string Server::users_sql(const std::string& script,
                              const std::vector<std::string>& variables) const {
  return psql(script, variables, "");
}

std::string Server::psql(const std::string& script, const std::vector<std::string>& variables,
                         const char* more_options) const {
  std::vector<std::string> words{"-XqAt", "--set=ON_ERROR_STOP=1", "--file=-"};
  for (const std::string& variable : variables) words.push_back("--set=" + variable);
  Launch launch = client("psql", words);
  std::string options = "PGOPTIONS=-c default_transaction_read_only=off ";
  for (const char* limit :
       {"statement", "lock", "transaction", "idle_session", "idle_in_transaction_session"}) {
    const std::string name = fmt::format("{}_timeout", limit);
    if (installation_.knows(name)) options += fmt::format("-c {}=0 ", name);
  }
  launch.environment.push_back(options + more_options);
  launch.input = script;
  return capture(launch, limit_);
}

// SHOW reads no table, so it is quick enough for any timeout that a load can bear.
ServerSettings Server::settings_of_clients() const {
  const std::string output = capture(client("psql", {"-XqAt0z", "--command=SHOW ALL"}), limit_);
  const std::vector<std::string_view> fields = split(output, '\0');
  ServerSettings settings;
  for (std::size_t row = 0; row + 2 < fields.size(); row += 3) {
    settings.emplace(fields[row], fields[row + 1]);
  }
  return settings;
}

void Server::check() {
  if (!process_.running()) throw Error("the server stopped: {}", process_.complaint());
  log_.catch_up();
}

void Server::shut_down() {
  process_.signal(SIGINT);
  if (process_.wait(limit_) != 0)
    throw Error("the server did not stop cleanly: {}", process_.complaint());
}

void Server::stop_immediately() {
  process_.signal(SIGQUIT);
  process_.wait(limit_);
}

}  // namespace orderfs::lab

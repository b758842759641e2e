#include "lab/server/task.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "lab/spec/figure_pattern.h"

namespace orderfs::lab {
namespace {

// The server's own programs come first, so that `psql` and `pg_restore` are of its version.
std::string task_search_path(const Installation* installation) {
  const char* inherited = std::getenv("PATH");
  return (installation == nullptr ? "" : installation->bin().string() + ":") +
         (inherited == nullptr ? "/usr/bin:/bin" : inherited);
}

// No shell reads the words, so {NAME} stands for a variable. ${NAME} is left for a shell of the
// user's own.
std::string with_variables(const std::string& word, const std::vector<std::string>& variables) {
  std::string result;
  for (std::size_t at = 0; at < word.size();) {
    const auto named = std::ranges::find_if(variables, [&](const std::string& variable) {
      const std::string name = "{" + variable.substr(0, variable.find('=')) + "}";
      return word.compare(at, name.size(), name) == 0 && (at == 0 || word[at - 1] != '$');
    });
    if (named == variables.end()) {
      result += word[at++];
    } else {
      result += named->substr(named->find('=') + 1);
      at += named->find('=') + 2;
    }
  }
  return result;
}

Launch command_launch(const TaskSpec& spec, Launch launch, const Installation* installation,
                      std::uint64_t seed, const std::filesystem::path& log) {
  launch.log = log;
  launch.environment.push_back(fmt::format("ORDERFS_SEED={}", seed));
  launch.environment.push_back(fmt::format("ORDERFS_CLIENTS={}", spec.clients));
  std::ranges::copy(spec.environment, std::back_inserter(launch.environment));
  launch.argv = {program_of(spec, installation)};
  for (auto word = spec.words.begin() + 1; word != spec.words.end(); ++word) {
    launch.argv.push_back(with_variables(*word, launch.environment));
  }
  launch.environment.push_back("PATH=" + task_search_path(installation));
  if (launch.directory.empty()) launch.directory = spec.directory;
  return launch;
}

class Program final : public Task {
 public:
  Program(const TaskSpec& spec, const Launch& launch)
      : spec_(spec), clock_(*launch.clock), process_(launch) {}

  bool ended() override;
  void add_figures(std::map<std::string, double>& figures) const override;

 private:
  const TaskSpec& spec_;
  const Clock& clock_;
  Duration started_ = clock_.now();
  Process process_;
  std::optional<Duration> took_;
};

bool Program::ended() {
  if (took_) return true;
  if (process_.running()) return false;
  const Duration took = clock_.now() - started_;
  if (const int status = process_.wait(kQuickAnswer); status != 0) {
    throw Error("{} failed with status {}: {}", spec_.name, status, process_.complaint());
  }
  took_ = took;
  return true;
}

void Program::add_figures(std::map<std::string, double>& figures) const {
  if (!took_) return;
  figures[spec_.duration_figure()] = to_seconds(*took_);
  const std::string output = process_.output();
  for (const auto& [name, pattern] : spec_.figures) {
    try {
      const std::optional<double> value = find_figure(pattern, output);
      if (!value) throw Error("no line matches '{}'", pattern);
      figures[name] += *value;  // several commands may each have a share of the TPS
    } catch (const Error& error) {
      throw Error("the output of {} lacks the figure {}: {}", spec_.name, name, error.what());
    }
  }
}

}  // namespace

std::unique_ptr<Task> start_task(const TaskSpec& spec, const Server& server, std::uint64_t seed,
                                 const std::filesystem::path& log) {
  if (!spec.words.empty()) {
    return std::make_unique<Program>(
        spec, command_launch(spec, server.command(), &server.installation(), seed, log));
  }
  Launch psql = server.client("psql", {"-XAt", "--set=ON_ERROR_STOP=1", "--file=-"});
  psql.log = log;
  psql.input = spec.sql;
  return std::make_unique<Program>(spec, psql);
}

std::unique_ptr<Task> start_task(const TaskSpec& spec, Launch place, std::uint64_t seed,
                                 const std::filesystem::path& log) {
  place.environment = {
      "ORDERFS_MOUNT=" + place.directory.string(),
      "ORDERFS_FILES=" +
          std::filesystem::absolute(spec.directory / ".").lexically_normal().string()};
  return std::make_unique<Program>(spec,
                                   command_launch(spec, std::move(place), nullptr, seed, log));
}

std::filesystem::path program_of(const TaskSpec& spec, const Installation* installation) {
  const std::string& name = spec.words.front();
  const auto runnable = [](const std::filesystem::path& path) {
    return ::access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path);
  };
  if (name.find('/') != std::string::npos) {
    if (runnable(spec.directory / name)) return std::filesystem::absolute(spec.directory / name);
    throw UsageError("{}: {} is not an executable file", spec.name,
                     (spec.directory / name).string());
  }
  const std::string search = task_search_path(installation);
  for (const std::filesystem::path directory : split(search, ':')) {
    if (directory.is_absolute() && runnable(directory / name)) return directory / name;
  }
  throw UsageError("{}: there is no program '{}' {}on the PATH{}", spec.name, printable(name),
                   installation == nullptr ? "" : "beside the server or ",
                   runnable(spec.directory / name) ? "; write ./" + name : "");
}

}  // namespace orderfs::lab

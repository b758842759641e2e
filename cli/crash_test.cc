#include "lab/crash/crash_test.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace orderfs::cli {
namespace {

struct CrashTestArguments {
  lab::crash::Options options;
  std::string filesystem = "linux";
  std::string time = "4min";
  std::string check_time;
  std::string tear = "4096";
  std::string max_size = "2GB";
  std::vector<std::string> settings;
  bool json = false;
};

int run_crash_test(const CrashTestArguments& given) {
  lab::crash::Options options = given.options;
  if (options.check.empty() && !options.sql.empty()) options.check = "postgres";
  if (options.check.empty() || options.program.empty() == options.sql.empty() ||
      (!options.sql.empty() && options.check != "postgres")) {
    throw UsageError("give --check PROGRAM and a program after --, or give --sql FILE");
  }
  if (options.pg_bin.find('/') != std::string::npos)
    options.pg_bin = std::filesystem::absolute(options.pg_bin);
  for (const std::string& text : given.settings) {
    if (options.sql.empty()) throw UsageError("--set is for the server of --sql");
    const scheduler::Assignment setting = scheduler::parse_assignment(text);
    options.settings[lower(setting.key)] = setting.value;
  }
  if (!options.from.empty()) {
    if (!std::filesystem::is_directory(options.from))
      throw UsageError("{} is no directory", options.from);
    options.from = std::filesystem::canonical(options.from);
  }
  const auto& models = lab::crash::kFilesystemWords;
  options.filesystem =
      lab::crash::Filesystem(std::ranges::find(models, given.filesystem) - models.begin());
  options.block = parse_size(given.tear + "B");
  options.max_size = parse_size(given.max_size);
  options.time = std::min<Duration>(parse_duration(given.time), std::chrono::years(1));
  if (!given.check_time.empty()) options.check_time = parse_duration(given.check_time);
  if (options.time <= Duration::zero() || options.jobs.value_or(1) < 1)
    throw UsageError("--time and --jobs must be above 0");
  const nlohmann::ordered_json result = lab::crash::crash_test(options);
  fmt::print("{}", given.json ? result.dump(2) + "\n" : lab::crash::result_in_words(result));
  return result["findings"].empty() ? 0 : 3;
}

const Registration kCrashTest([] {
  const auto a = std::make_shared<CrashTestArguments>();
  lab::crash::Options& o = a->options;
  const std::vector<std::string> models{"journal", "linux", "posix"};
  return Command{
      "crash-test",
      "Find a missing fsync: check the states that a power cut could leave",
      "orderfs crash-test --check ./check -- ./save",
      {{"PROGRAM", &o.program, "After --. Each line that it prints is an acknowledgement"},
       {"--check", &o.check, "Judges a state, given the lines so far; or postgres", "PROGRAM"},
       {"--from", &o.from, "Start in a copy of this directory, not in an empty one", "DIR"},
       {"--filesystem", &a->filesystem, "What may be lost (default: linux)", "", false, models},
       {"--time", &a->time, "For the program, and again for the search (default: 4min)", "TIME"},
       {"--states", &o.states, "Stop the search after about this many", "N"},
       {"-o,--output", &o.output, "Keep findings here (default: results/crash-test)", "DIR"},
       {"--json", &a->json, "Print the result as JSON"},
       {"--sql", &o.sql, "Test this psql script on PostgreSQL, in place of a program", "FILE"},
       {"--pg-bin", &o.pg_bin, "A built server's name or a bin directory (default: stock)", "DIR"},
       {"--set", &a->settings, "Change a setting of the server for --sql", "NAME=VALUE"},
       {"--tear", &a->tear, "Where writes tear (default: 4096)", "", false, {"4096", "512"}},
       {"--check-time", &a->check_time, "A slower checker has failed (default: from 5s)", "TIME"},
       {"--max-size", &a->max_size, "Refuse a larger recording (default: 2GB)", "SIZE"},
       {"--jobs", &o.jobs, "The most checkers at a time (default: one a core)", "N"},
       {"--no-isolation", &o.no_isolation, "Leave the network open and --from writable"},
       {"--work-dir", &o.work_directory, "Where the recording goes (default: /var/tmp)", "DIR"}},
      [a] { return run_crash_test(*a); },
      &o.program};
});

}  // namespace
}  // namespace orderfs::cli

// The commands that print what is built in: profiles, settings and figures.
#include <fmt/core.h>

#include "base/text.h"
#include "cli/command.h"
#include "scheduler/settings/declarations.h"
#include "scheduler/settings/profiles.h"
#include "stats/results/metrics.h"

namespace orderfs::cli {
namespace {

struct ProfilesOptions {
  std::string name;
  bool resolved = false;
};

int show_profiles(const ProfilesOptions& options) {
  const auto builtin = scheduler::builtin_profiles();
  if (options.name.empty()) {
    std::size_t width = 0;
    for (const auto& profile : builtin) width = std::max(width, profile.name.size());
    for (const auto& profile : builtin)
      fmt::print("{:<{}}  {}\n", profile.name, width, profile.summary);
    return 0;
  }
  const auto assignments = scheduler::load_profile(options.name);
  for (const auto& profile : builtin) {
    if (options.resolved || profile.name != lower(options.name)) continue;
    fmt::print("{}", profile.text);
    return 0;
  }
  for (const auto& [key, value] : assignments) fmt::print("{}={}\n", key, value);
  return 0;
}

const Registration kProfiles([] {
  const auto options = std::make_shared<ProfilesOptions>();
  return Command{
      .name = "profiles",
      .summary = "List the built-in machine profiles, print one, or check a file",
      .example = "orderfs profiles hdd-7200 > my-disk.toml",
      .arguments = {{"NAME", &options->name, "A built-in profile, or a file to check and resolve"},
                    {"--resolved", &options->resolved, "Print every setting that it leads to"}},
      .run = [options] { return show_profiles(*options); }};
});

Command reference_page(const char* name, const char* summary, const char* example,
                       std::string (*describe)(bool markdown)) {
  const auto markdown = std::make_shared<bool>(false);
  return {name,
          summary,
          example,
          {{"--markdown", markdown.get(), "Print it as the manual's page"}},
          [markdown, describe] {
            fmt::print("{}", describe(*markdown));
            return 0;
          }};
}

const Registration kSettings([] {
  return reference_page("settings", "Describe every setting of the machine model",
                        "orderfs settings | grep -A3 '^cache\\.'", scheduler::describe_settings);
});

const Registration kFigures([] {
  return reference_page("figures", "Describe every figure of a run, which is a column of runs.csv",
                        "orderfs figures | grep -A1 '^commit'", stats::describe_metrics);
});

}  // namespace
}  // namespace orderfs::cli

// server.include: a user's own postgresql.conf.
#include <fmt/format.h>

#include "base/error.h"
#include "lab/spec/readers.h"
#include "lab/spec/server_settings.h"

namespace orderfs::lab {
namespace {

bool is_left_out(const std::string& name) {
  return runner_settings().contains(name) || postgres::leads_outside(name);
}

// The results keep one text for the file and its includes, so a rerun has to go back to the
// original for what that lacks.
const postgres::Config& config_named(const std::string& name, NamedFiles& files) {
  if (files.configs.contains(name)) return files.configs.at(name);
  postgres::Config config = postgres::read_config(files.path(name));
  std::optional<postgres::Config> original;
  std::string kept;
  for (auto& [setting, given] : config) {
    if (given.value == postgres::kNotKept && std::filesystem::exists(files.locate(name))) {
      if (!original) original = postgres::read_config(files.locate(name));
      if (original->contains(setting)) given = original->at(setting);
    }
    const bool harmless = postgres::is_harmless(setting, given.value);
    kept += postgres::config_line(setting, is_left_out(setting) ? ""
                                           : harmless           ? given.value
                                                                : postgres::kNotKept);
  }
  files.content[name] = kept;
  return files.configs[name] = std::move(config);
}

// What ALTER SYSTEM has set outranks the file, as it does in the source.
postgres::Config config_in_force(const std::filesystem::path& name, const std::string& cluster,
                                 NamedFiles& files) {
  const std::filesystem::path home = cluster.empty() ? name.parent_path().string() : cluster;
  const std::filesystem::path altered = home / "postgresql.auto.conf";
  postgres::Config config;
  if (std::filesystem::exists(files.path(altered))) config = config_named(altered, files);
  config.merge(postgres::Config(config_named(name, files)));
  return config;
}

}  // namespace

void read_include(Keys& keys, NamedFiles& files, RunSpec& spec) {
  const std::string name = keys.text(kIncludeKey);
  if (name.empty()) return;
  postgres::Config config;
  try {
    config = config_in_force(name, keys.text("data.from"), files);
  } catch (const std::exception& error) {
    keys.reject(kIncludeKey, fmt::format("cannot be used: {}", error.what()));
  }
  for (const auto& [setting, given] : config) {
    if (keys.find("server." + setting) != nullptr) continue;
    if (is_left_out(setting)) {
      spec.left_out.push_back(setting);
    } else if (given.value == postgres::kNotKept) {
      spec.left_out.push_back(setting);
      files.warnings.insert(
          fmt::format("the results did not keep {0}, and {1} is not here to give "
                      "it; add --set server.{0}=VALUE if it matters",
                      setting, files.locate(name).string()));
    } else if (postgres::is_harmless(setting, given.value)) {
      keys.put({"server." + setting, {given.value}, given.origin});
      spec.implied["server." + setting] = given.value;
    } else {
      spec.data.hidden[setting] = given.value;
      spec.origins[setting] = given.origin;
    }
  }
  spec.include = name;
}

}  // namespace orderfs::lab

// A PostgreSQL build: where it is, and which settings it takes.
#pragma once

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "lab/host/process.h"
#include "lab/spec/spec.h"

namespace orderfs::lab {

class Installation {
 public:
  // `choice` is RunSpec::pg_bin. With no choice it is the patched server, or if that is not built
  // and `settings` can do without it, the stock one. Throws Error, saying how to get a server.
  static std::filesystem::path locate(const std::string& choice, const ServerSettings& settings);

  // Throws Error.
  explicit Installation(std::filesystem::path bin);

  const std::filesystem::path& bin() const { return bin_; }
  std::string program(const char* name) const { return bin_ / name; }
  // With its links resolved.
  std::string server() const { return std::filesystem::canonical(bin_ / "postgres"); }
  const std::string& version() const { return version_; }
  int major_version() const;
  bool patched() const { return knows("checkpoint_sort"); }

  bool knows(const std::string& name) const {
    return std::ranges::count(setting_names_, name) != 0;
  }

  // The files whose content shapes a run: the server, its modules, and pgbench.
  const std::set<std::filesystem::path>& programs() const { return programs_; }
  // The files of the libraries that `settings` preload. Throws UsageError for one that is missing.
  std::set<std::filesystem::path> libraries(const ServerSettings& settings) const;
  // Where a server with these settings finds its programs, libraries and their data.
  std::set<std::filesystem::path> directories(const ServerSettings& settings) const;

  // Puts the settings on the command line.
  void add_arguments(Launch& launch, const ServerSettings& settings) const;
  // Has the server itself judge the settings, without a cluster. Throws UsageError.
  void check(const RunSpec& spec) const;

 private:
  std::string description() const;
  std::vector<std::filesystem::path> search_path(const ServerSettings& settings,
                                                 const char* name) const;

  std::filesystem::path bin_;
  std::filesystem::path modules_;  // $libdir
  std::set<std::filesystem::path> programs_;
  std::string version_;
  std::vector<std::string> setting_names_;
  std::set<std::string> typed_settings_;  // those that are not texts
};

}  // namespace orderfs::lab

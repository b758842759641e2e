// The servers that orderfs has built. build-postgres builds them, and describes the cache.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace orderfs::lab {

// The major versions that postgres/patch/ has a patch for. A run prefers the first that is built.
inline constexpr int kPatchedVersions[] = {15, 18};

struct BuildRequest {
  std::string version;  // a release of this major version,
  std::string source;   // or else this tree
  std::vector<std::string> patches;
  std::vector<std::string> configure_options;
  std::string name;    // by default, made of the version or the tree's name, and the patches' names
  bool stock = false;  // without the orderfs patch
  bool check = false;

  bool operator==(const BuildRequest&) const = default;
};

// The program and arguments that carry it out. Throws UsageError and Error.
std::vector<std::string> build_command(const BuildRequest& request);
// The same for printing the whole orderfs patch of a major version.
std::vector<std::string> print_patch_command(const std::string& version);

// Their bin directories, by name. The user's own hide root's of the same name.
using BuiltServers = std::map<std::string, std::filesystem::path>;
BuiltServers built_servers();

}  // namespace orderfs::lab

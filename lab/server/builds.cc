#include "lab/server/builds.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kLongestServerName = 100;

bool fits_server_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("._+-").find(letter) != std::string_view::npos;
}

std::string default_server_name(const BuildRequest& request) {
  std::string name = (request.stock ? "stock-" : "patched-") + request.version;
  if (!request.source.empty()) {
    const std::filesystem::path tree = std::filesystem::absolute(request.source) / "";
    name = tree.lexically_normal().parent_path().filename();
  }
  for (const std::filesystem::path patch : request.patches) name += "+" + patch.stem().string();
  std::ranges::replace_if(name, std::not_fn(fits_server_name), '-');
  return name;
}

void check_server_name(const std::string& name) {
  if (name.empty() || name.size() > kLongestServerName ||
      std::isalnum(static_cast<unsigned char>(name.front())) == 0 ||
      !std::ranges::all_of(name, fits_server_name)) {
    throw UsageError(
        "a server cannot be called '{}'; give a --name of up to {} letters, digits and . _ + -, "
        "with a letter or digit first",
        name, kLongestServerName);
  }
  if (lower(name) == "stock" || lower(name) == "patched") {
    throw UsageError("'{}' already has a meaning as a pg_bin; give another --name", name);
  }
}

// A build directory has a link to it beside the program.
std::filesystem::path build_script() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const auto& place : {folder, folder.parent_path() / "share/orderfs"}) {
    if (std::filesystem::exists(place / "build-postgres")) return place / "build-postgres";
  }
  throw Error("build-postgres is neither in {} nor in ../share/orderfs", folder.native());
}

// The one that this user builds into comes first.
std::vector<std::filesystem::path> server_caches() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value == nullptr ? "" : value);
  };
  if (const std::string chosen = variable("ORDERFS_CACHE"); !chosen.empty()) return {chosen};
  const std::string xdg = variable("XDG_CACHE_HOME");
  std::vector<std::filesystem::path> caches{
      (xdg.empty() ? variable("HOME") + "/.cache" : xdg) + "/orderfs", "/var/cache/orderfs"};
  if (::geteuid() == 0) std::ranges::reverse(caches);
  return caches;
}

// The finished builds in one folder of every cache, by their names there.
std::map<std::string, std::filesystem::path> builds_in(const char* folder) {
  std::map<std::string, std::filesystem::path> builds;
  std::error_code ignored;
  for (const std::filesystem::path& cache : server_caches()) {
    for (const auto& entry : std::filesystem::directory_iterator(cache / folder, ignored)) {
      if (!std::filesystem::is_regular_file(entry.path() / "bin/postgres", ignored)) continue;
      const std::filesystem::path build = std::filesystem::canonical(entry.path());
      if (build.extension() != ".partial") builds.emplace(entry.path().filename(), build / "bin");
    }
  }
  return builds;
}

// What the script makes without a name: Debian's source first.
std::vector<BuiltServer> small_builds() {
  std::vector<BuiltServer> found;
  const auto builds = builds_in("");
  // The second is the first release's patch. It lacks some settings, and says so if one is given.
  for (const char* hash : {ORDERFS_PATCH_HASH, "083a9f6d5447"}) {
    const std::string stem = fmt::format("postgres-{}-", hash);
    for (auto build = builds.rbegin(); build != builds.rend(); ++build) {
      if (!build->first.starts_with(stem)) continue;
      const std::string origin = build->first.substr(stem.size());
      found.push_back({patched_name(15) + (origin == "debian" ? "" : "-" + origin), build->second});
    }
  }
  std::stable_partition(found.begin(), found.end(),
                        [](auto& one) { return one.name == patched_name(15); });
  return found;
}

}  // namespace

std::string patched_name(int version) { return fmt::format("patched-{}", version); }

std::vector<std::string> build_command(const BuildRequest& request) {
  if (request.version.empty() == request.source.empty()) {
    throw UsageError("give either a VERSION, as in orderfs server build 18, or --source DIR");
  }
  if (request.source.empty() &&
      (request.version.size() != 2 ||
       request.version.find_first_not_of("0123456789") != std::string::npos)) {
    throw UsageError(
        "'{}' is not a major version, such as 15 or 18; for a tree, write --source DIR",
        request.version);
  }
  const std::string name = request.name.empty() ? default_server_name(request) : request.name;
  check_server_name(name);
  std::vector<std::string> words{build_script(), "--name", name};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (request.source.empty()) {
    add("--version", request.version);
  } else {
    add("--source", request.source);
  }
  for (const std::string& patch : request.patches) add("--patch", patch);
  for (const std::string& option : request.configure_options) add("--configure", option);
  if (request.stock) words.emplace_back("--stock");
  if (request.check) words.emplace_back("--check");
  return words;
}

std::vector<BuiltServer> built_servers() {
  std::map<std::string, std::filesystem::path> named = builds_in("names");
  for (const BuiltServer& small : small_builds()) named.emplace(small.name, small.bin);
  std::vector<BuiltServer> servers;
  servers.reserve(named.size());
  for (const auto& [name, bin] : named) servers.push_back({name, bin});
  return servers;
}

std::filesystem::path built_server(const std::string& name) {
  const std::vector<BuiltServer> servers = built_servers();
  const auto found = std::ranges::find(servers, name, &BuiltServer::name);
  return found == servers.end() ? std::filesystem::path() : found->bin;
}

std::filesystem::path default_patched_server() {
  for (const int version : kPatchedVersions) {
    if (auto bin = built_server(patched_name(version)); !bin.empty()) return bin;
  }
  const std::vector<BuiltServer> from_trees = small_builds();
  return from_trees.empty() ? std::filesystem::path() : from_trees.front().bin;
}

}  // namespace orderfs::lab

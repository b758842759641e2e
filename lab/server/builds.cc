#include "lab/server/builds.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <functional>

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

void check_major_version(const std::string& version, std::string_view advice) {
  if (version.size() != 2 || version.find_first_not_of("0123456789") != std::string::npos) {
    throw UsageError("'{}' is not a major version, such as 15 or 18{}", version, advice);
  }
}

}  // namespace

std::vector<std::string> build_command(const BuildRequest& request) {
  if (request.version.empty() == request.source.empty()) {
    throw UsageError("give either a VERSION, as in orderfs server build 18, or --source DIR");
  }
  if (request.source.empty())
    check_major_version(request.version, "; for a tree, write --source DIR");
  const std::string name = request.name.empty() ? default_server_name(request) : request.name;
  check_server_name(name);
  std::vector<std::string> words{build_script(), "--name", name};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  if (!request.version.empty()) add("--version", request.version);
  if (!request.source.empty()) add("--source", request.source);
  for (const std::string& patch : request.patches) add("--patch", patch);
  for (const std::string& option : request.configure_options) add("--configure", option);
  if (request.stock) words.emplace_back("--stock");
  if (request.check) words.emplace_back("--check");
  return words;
}

std::vector<std::string> print_patch_command(const std::string& version) {
  check_major_version(version, "");
  return {build_script(), "--print-patch", "--version", version};
}

BuiltServers built_servers() {
  BuiltServers named;
  std::error_code ignored;
  for (const std::filesystem::path& cache : server_caches()) {
    for (const auto& link : std::filesystem::directory_iterator(cache / "names", ignored)) {
      if (std::filesystem::is_regular_file(link.path() / "bin/postgres", ignored))
        named.emplace(link.path().filename(), std::filesystem::canonical(link.path()) / "bin");
    }
  }
  return named;
}

}  // namespace orderfs::lab

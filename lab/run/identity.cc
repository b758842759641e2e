#include "lab/run/identity.h"

#include <sys/stat.h>
#include <xxhash.h>

#include <fstream>

#include "base/error.h"
#include "base/units.h"
#include "lab/inputs/script_inputs.h"

namespace orderfs::lab {
namespace {

std::string stamp_of(const std::set<std::filesystem::path>& files) {
  std::string stamp;
  for (const std::filesystem::path& file : files) {
    struct stat status {};
    ::stat(file.c_str(), &status);
    stamp += fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                         status.st_ctim.tv_nsec);
  }
  return stamp;
}

// Of their contents alone, since a rerun or another host has them in other places.
std::string digest_of_files(const std::set<std::filesystem::path>& files) {
  std::multiset<XXH64_hash_t> digests;
  std::string block(kMiB, '\0');
  for (const std::filesystem::path& path : files) {
    XXH64_hash_t digest = 0;
    std::ifstream file(path, std::ios::binary);
    while (const std::streamsize got = file.read(block.data(), std::ssize(block)).gcount()) {
      digest = XXH3_64bits_withSeed(block.data(), got, digest);
    }
    digests.insert(digest);
  }
  std::string all;
  for (const XXH64_hash_t digest : digests) all += fmt::format("{} ", digest);
  return "digest " + digest_of(all);
}

}  // namespace

void Identity::add_files(const std::string& name, const std::set<std::filesystem::path>& files) {
  if (!files_.try_emplace(name, Files{files, stamp_of(files)}).second) return;
  values_[name] = digest_of_files(files);
}

bool Identity::changed(const std::string& name) const {
  const auto files = files_.find(name);
  return files != files_.end() && stamp_of(files->second.paths) != files->second.stamp &&
         digest_of_files(files->second.paths) != values_.at(name);
}

bool Identity::may_be_output(const std::string& name) const {
  const std::set<std::filesystem::path>& paths = files_.at(name).paths;
  return paths.size() == 1 && !is_program(*paths.begin());
}

std::string digest_of(std::string_view text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

}  // namespace orderfs::lab

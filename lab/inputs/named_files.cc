#include "lab/inputs/named_files.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "base/toml_file.h"

namespace orderfs::lab {
namespace {

// A deeper chain is a circle, which the reader of profiles reports.
constexpr int kDeepestProfile = 16;

void mention_base_profiles(NamedFiles& files, const std::filesystem::path& name, int depth) {
  const std::filesystem::path path = files.path(name);
  for (const TomlFile::Key& key : parse_toml(read_file(path, kLargestTomlFile), path).keys) {
    const std::string word = lower(key.name);
    if (key.values.size() != 1 || (word != "extends" && !word.ends_with(".profile"))) continue;
    const auto base = (name.parent_path() / key.values.front()).lexically_normal();
    if (depth < kDeepestProfile && !files.mentioned.contains(base) && files.mention(base)) {
      mention_base_profiles(files, base, depth + 1);
    }
  }
}

}  // namespace

std::filesystem::path copy_in(const std::filesystem::path& copies,
                              const std::filesystem::path& original) {
  return copies / ("/" / original).lexically_normal().relative_path();
}

const std::string& NamedFiles::read(const std::string& name) {
  if (!content.contains(name)) {
    try {
      std::string text = read_file(path(name), kMiB);
      if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
      // psql would silently drop the rest of each line.
      if (text.find('\0') != std::string::npos)
        throw Error("{} is not text; save it as UTF-8", name);
      content[name] = std::move(text);
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
  }
  handed_out += content[name].size();
  if (handed_out > kLargestExpansion) {
    throw UsageError("with {} in every arm at every point, the experiment is larger than {}", name,
                     exact_size(kLargestExpansion));
  }
  return content[name];
}

std::filesystem::path NamedFiles::read_profile(const std::string& name) {
  const bool first = !content.contains(name);
  read(name);
  if (first) mention_base_profiles(*this, name, 0);
  return std::filesystem::absolute(path(name));
}

bool NamedFiles::mention(const std::filesystem::path& name) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path(name), ignored)) return false;
  mentioned.insert(name);
  return true;
}

void NamedFiles::note_outside(const std::filesystem::path& path) {
  std::error_code ignored;
  // The kernel's own files, as in /proc, have no size.
  if (std::filesystem::is_regular_file(path, ignored) && !path.native().starts_with("/sys/") &&
      std::filesystem::file_size(path, ignored) > 0) {
    outside.insert(path.lexically_normal());
  }
}

std::filesystem::path NamedFiles::path(const std::filesystem::path& name) const {
  if (copies.empty()) return directory / name;
  std::error_code ignored;
  const std::filesystem::path copy = copy_in(copies, locate(name));
  return std::filesystem::exists(copy, ignored) ? copy : locate(name);
}

std::filesystem::path NamedFiles::locate(const std::filesystem::path& name) const {
  return std::filesystem::absolute((origin.empty() ? directory : origin) / name);
}

}  // namespace orderfs::lab

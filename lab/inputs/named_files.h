// The files that an experiment names. Copies of them travel with its results, and a rerun reads
// those, so every reader of a user's file goes through here.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "base/units.h"
#include "postgres/config_file.h"

namespace orderfs::lab {

// Each arm at each point of a sweep holds its own copy of the keys and of the files they name.
inline constexpr Bytes kLargestExpansion = 256 * kMiB;

// Where the folder `copies` keeps the file whose absolute path was `original`.
std::filesystem::path copy_in(const std::filesystem::path& copies,
                              const std::filesystem::path& original);

struct SourceSizes {
  Bytes total = 0;
  Bytes wal_segment = 0;
};

struct NamedFiles {
  std::filesystem::path directory;  // relative names start here; in a rerun, among the copies
  std::filesystem::path origin;     // if set, where they started in the first run
  std::filesystem::path copies;     // in a rerun, the results' files/
  std::map<std::string, std::string> content;  // by name; this is the text that travels
  std::set<std::string> mentioned;             // these travel as they are
  std::set<std::filesystem::path> outside;     // named by absolute paths, and read where they are
  std::set<std::string> searched;              // the commands' words that have been mentioned
  std::map<std::string, postgres::Config> configs;  // with the values that `content` leaves out
  std::set<std::string> warnings;
  Bytes handed_out = 0;
  std::map<std::filesystem::path, SourceSizes> sources;  // the clusters of data.from

  // A small text file. Throws UsageError.
  const std::string& read(const std::string& name);
  // Reads a profile, mentions those that it builds on, and returns its path. Throws UsageError.
  std::filesystem::path read_profile(const std::string& name);
  // Notes a file that another program will read. Returns false if `name` is no regular file.
  bool mention(const std::filesystem::path& name);
  // The same for an absolute path in a script.
  void note_outside(const std::filesystem::path& path);

  // Where a file that travels is to be read.
  std::filesystem::path path(const std::filesystem::path& name) const;
  // The absolute path of something that stays where it is, such as a server or a cluster.
  std::filesystem::path locate(const std::filesystem::path& name) const;
};

}  // namespace orderfs::lab

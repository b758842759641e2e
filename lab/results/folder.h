// Writes a results folder (stats/results/results.h). Each run's folder is the record; runs.csv, the
// comparison and the summary are made from those. Several jobs may share one folder.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "stats/results/results.h"

namespace orderfs::lab {

// In Results::identity, the start of the name of a file that the user's programs read.
inline constexpr const char* kInputPrefix = "input ";

// Methods throw Error.
class ResultsFolder {
 public:
  // Throws unless `folder` is missing, empty, or holds this experiment with any number of repeats
  // and the same identity; and unless it could be written, and `job` claimed.
  static void check(const std::filesystem::path& folder, const stats::Results& outline,
                    std::optional<int> job = std::nullopt);

  // `source` is the experiment file, which is kept with the results.
  ResultsFolder(std::filesystem::path folder, const stats::Results& outline,
                const std::string& source);

  // Keeps other runners off one job, or off all, until the descriptor is closed.
  Fd claim(std::optional<int> job) const;

  const std::filesystem::path& path() const { return path_; }
  // Changes results.json, and reads no run.
  void amend(const std::function<void(stats::Results&)>& change) const;

  bool succeeded(const std::string& id) const;
  // An empty folder for the run. A failed attempt at it moves to failed/.
  std::filesystem::path clear_run(const std::string& id) const;
  // The run's other files are on the disk before its record is.
  void add(const stats::RunResult& run) const;

  // Reads all the runs, and rewrites the derived files.
  stats::Results publish() const;

 private:
  std::filesystem::path path_;
};

// Copies the runs of `parts`, which hold one experiment, into `folder`.
stats::Results merge_results(const std::vector<std::filesystem::path>& parts,
                             const std::filesystem::path& folder);

}  // namespace orderfs::lab

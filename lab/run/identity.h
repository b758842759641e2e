// All that shapes a result beside the experiment's keys, by content: the model, the servers, the
// user's programs, and the files that those read. Runs of two identities never share a folder.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "stats/results/results.h"

namespace orderfs::lab {

// "0.2.0, model 5f3a9c0e". The digest is of the sources that decide what a run measures.
const char* version_and_model();

class Identity {
 public:
  // The names are those of Results::identity. These throw Error.
  void add(const std::string& name, const std::string& value) { values_[name] = value; }
  void add_files(const std::string& name, const std::set<std::filesystem::path>& files);

  const stats::TextMap& values() const { return values_; }
  // Whether the files of this name are no longer as they were added.
  bool changed(const std::string& name) const;
  // Whether a change of them may be the runs' own doing.
  bool may_be_output(const std::string& name) const;

 private:
  struct Files {
    std::set<std::filesystem::path> paths;
    std::string stamp;  // while it stays the same, so does the content
  };

  stats::TextMap values_;
  std::map<std::string, Files> files_;
};

std::string digest_of(std::string_view text);

}  // namespace orderfs::lab

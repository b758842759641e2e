// What the calls alone show of missing syncs, by the rules of crash-test's `linux` model.
#pragma once

#include <filesystem>

#include "stats/analysis/ledger.h"

namespace orderfs::stats {

class Exposure {
 public:
  // Takes each call that has succeeded, before the ledger does.
  void add(const trace::Event& event, const Catalog& catalog, const Ledger& ledger) {
    using trace::Op;
    ++calls_;
    if (event.op == Op::create || event.op == Op::rename) {
      names_[event.file].given = calls_;
      names_[event.file].renamed = event.op == Op::rename;
      const Ledger::Account* account = ledger.find(event.file);
      if (event.op == Op::rename && account != nullptr && account->unsynced) {
        renames_.add(catalog.file(event.file).path + " to " + std::string(event.text));
      }
    } else if (event.op == Op::unlink || event.op == Op::remove) {
      names_.erase(event.file);
    } else if (event.op == Op::syncfs) {
      all_synced_ = calls_;
    } else if (trace::makes_durable(event)) {
      Name& name = names_[event.file];
      name.synced = calls_;
      if (event.op == Op::fsync || !name.renamed) name.given = 0;
    }
  }

  void list(const Catalog& catalog, Summary& summary) const {
    // When each directory was last synced, and when anything under it was.
    std::map<std::filesystem::path, std::uint64_t> synced;
    std::map<std::filesystem::path, std::uint64_t> synced_under;
    for (const auto& [file, name] : names_) {
      std::filesystem::path path = catalog.file(file).path;
      synced[path == "." ? "" : path] = name.synced;
      while ((path = path.parent_path()).has_filename()) {
        synced_under[path] = std::max(synced_under[path], name.synced);
      }
    }
    for (const auto& [file, name] : names_) {
      const std::filesystem::path path = catalog.file(file).path;
      const auto durable = std::max({all_synced_, synced[path.parent_path()], synced_under[path]});
      if (name.given > durable) summary.undurable_names.add(path);
    }
    summary.unsynced_renames = renames_;
  }

 private:
  struct Name {
    std::uint64_t given = 0;  // by the count of calls; 0 if it is gone, or older than the trace
    std::uint64_t synced = 0;
    bool renamed = false;
  };

  std::uint64_t calls_ = 0;
  std::uint64_t all_synced_ = 0;
  std::map<FileId, Name> names_;
  Summary::Paths renames_;
};

}  // namespace orderfs::stats

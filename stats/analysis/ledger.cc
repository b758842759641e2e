#include "stats/analysis/ledger.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace orderfs::stats {
namespace {

constexpr std::size_t kListedUnsyncedFiles = 20;

// Thousands of checkpoints may each list a path, so only the end of a very long one is kept.
std::string kept_path(const std::string& path) {
  constexpr std::size_t kLongest = 256;
  return path.size() <= kLongest ? path : "..." + path.substr(path.size() - kLongest);
}

// "base/5/16396_fsm.1" gives "base/5/16396", and a WAL segment its directory.
std::string_view group_path(const Catalog::File& file) {
  const std::string_view path = file.path;
  const std::size_t name = path.rfind('/') + 1;
  if (file.info.kind == postgres::FileKind::wal) return path.substr(0, name);
  if (file.info.kind != postgres::FileKind::relation) return path;
  return path.substr(0, path.find_first_of("_.", name));
}

}  // namespace

Ledger::Writer& Ledger::Account::writer(Actor actor) {
  for (Writer& known : writers) {
    if (known.trail.actor == actor) return known;
  }
  return writers.emplace_back(Writer{.trail = {.actor = actor}});
}

void Ledger::note_write(const trace::Event& event, Account& account, Writer& writer) {
  account.size = std::max(account.size, event.offset + event.length);
  if ((event.flags & trace::kSynchronous) != 0) return;
  ++writer.unsynced_writes;
  writer.unsynced_bytes += event.length;
  if (!std::exchange(account.unsynced, true)) account.unsynced_since = event.time;
  if (!std::exchange(account.listed, true)) candidates_.push_back(event.file);
}

void Ledger::note_sync(const trace::Event& event) {
  if (event.op != trace::Op::syncfs) {
    settle(accounts_[event.file]);
    return;
  }
  for (const FileId file : std::exchange(candidates_, {})) {
    settle(accounts_[file]);
    accounts_[file].listed = false;
  }
}

void Ledger::note_change(const trace::Event& event) {
  using trace::Op;
  constexpr std::uint8_t kKeepSize = 1;  // FALLOC_FL_KEEP_SIZE
  Account& account = accounts_[event.file];
  if (event.op == Op::file) {
    account.size = event.length;
    const Catalog::File& file = catalog_.file(event.file);
    if (file.info.fork == postgres::Fork::init) unlogged_.emplace(group_path(file));
  } else if (event.op == Op::truncate) {
    account.size = event.offset;
    if (account.size == 0) settle(account);
  } else if (event.op == Op::fallocate && (event.detail & kKeepSize) == 0) {
    account.size = std::max(account.size, event.offset + event.length);
  } else if (event.op == Op::unlink || event.op == Op::remove) {
    account.unlinked = true;
    if (event.op == Op::remove) account.writers = std::vector<Writer>();
  }
}

void Ledger::settle(Account& account) {
  account.unsynced = false;
  for (Writer& writer : account.writers) writer.unsynced_writes = writer.unsynced_bytes = 0;
}

bool Ledger::must_be_synced(const Catalog::File& file) const {
  const postgres::PathInfo& info = file.info;
  if (info.kind != postgres::FileKind::relation) return info.kind == postgres::FileKind::slru;
  return info.fork == postgres::Fork::init || !unlogged_.contains(group_path(file));
}

void Ledger::list_unsynced(CheckpointSummary& checkpoint,
                           const std::function<bool(const Catalog::File&)>& owns) {
  std::erase_if(candidates_, [this](FileId file) {
    Account& account = accounts_[file];
    account.listed = account.unsynced && !account.unlinked;
    return !account.listed;
  });
  std::vector<std::tuple<bool, Time, FileId>> found;  // sorts suspects first, then the oldest
  checkpoint.suspect_count = 0;
  for (const FileId file : candidates_) {
    const Time since = accounts_[file].unsynced_since;
    if (since >= checkpoint.begin || !owns(catalog_.file(file))) continue;
    const bool suspect = must_be_synced(catalog_.file(file));
    checkpoint.suspect_count += suspect ? 1 : 0;
    found.emplace_back(!suspect, since, file);
  }
  checkpoint.unsynced_count = found.size();
  const std::size_t listed = std::min(found.size(), kListedUnsyncedFiles);
  std::partial_sort(found.begin(), found.begin() + listed, found.end());
  found.resize(listed);
  checkpoint.unsynced.clear();
  for (const auto& [harmless, since, id] : found) {
    const Catalog::File& file = catalog_.file(id);
    const std::string path = kept_path(file.path);
    checkpoint.unsynced.push_back({path, names_.describe(path), file.info.kind, since, !harmless});
  }
}

std::vector<FileUse> Ledger::busiest_files(std::size_t limit) const {
  std::map<std::string_view, FileUse> groups;
  for (FileId id = 0; id < accounts_.size(); ++id) {
    const Account* account = accounts_.find(id);
    if (account == nullptr || account->writes + account->syncs == 0) continue;
    const Catalog::File& file = catalog_.file(id);
    FileUse& use =
        groups.try_emplace(group_path(file), FileUse{.kind = file.info.kind}).first->second;
    ++use.files;
    use.writes += account->writes;
    use.bytes += account->bytes;
    use.syncs += account->syncs;
  }

  std::vector<FileUse> busiest;
  for (const auto& [path, use] : groups) {
    const auto place =
        std::ranges::upper_bound(busiest, use.bytes, std::greater(), &FileUse::bytes);
    if (use.writes == 0 || static_cast<std::size_t>(place - busiest.begin()) >= limit) continue;
    FileUse& listed = *busiest.insert(place, use);
    listed.path = path;
    listed.name = names_.describe(path);
    if (busiest.size() > limit) busiest.pop_back();
  }
  return busiest;
}

}  // namespace orderfs::stats

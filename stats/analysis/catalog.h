// The files and processes that a trace has defined so far. An id without a definition has an empty
// name.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stats/analysis/actor.h"
#include "stats/analysis/role_rules.h"
#include "trace/event.h"

namespace orderfs::stats {

// Values by id. An id without a value costs one pointer, and values never move.
template <typename T>
class IdTable {
 public:
  T& operator[](std::uint32_t id) {
    if (id >= slots_.size()) slots_.resize(id + 1);
    if (!slots_[id]) slots_[id] = std::make_unique<T>();
    return *slots_[id];
  }
  const T* find(std::uint32_t id) const { return id < slots_.size() ? slots_[id].get() : nullptr; }
  std::size_t size() const { return slots_.size(); }  // above every id

 private:
  std::vector<std::unique_ptr<T>> slots_;
};

class Catalog {
 public:
  struct File {
    std::string path;
    postgres::PathInfo info;
    RoleRules::Matches rules = 0;

    std::string_view home() const { return std::string_view(path).substr(0, info.home_length); }
  };
  struct Process {
    std::string title;
    std::uint64_t pid = 0;
    postgres::Role role = postgres::Role::other;
    std::string thread;  // empty for the main one
    RoleRules::Matches rules = 0;
  };

  explicit Catalog(RoleRules rules = {}) : rules_(std::move(rules)) {
    no_file_.rules = rules_.fitting_path("");
    no_process_.rules = rules_.fitting_thread("");
  }

  // Takes any event, and learns from definitions.
  void add(const trace::Event& event) {
    if (event.op == trace::Op::file) {
      File& file = files_[event.file] = {std::string(event.text), postgres::classify(event.text)};
      file.rules = rules_.fitting_path(file.path);
      has_wal_ = has_wal_ || file.info.kind == postgres::FileKind::wal;
    } else if (event.op == trace::Op::process) {
      const std::string_view title = trace::title_of(event);
      Process& process =
          processes_[event.process] = {std::string(title), event.offset, postgres::role_of(title),
                                       std::string(trace::thread_name_of(event))};
      if (process.role != postgres::Role::other) {
        has_server_ = true;  // its checkpoints need its own roles, so no rule applies to it
      } else {
        process.rules = rules_.fitting_thread(
            process.thread.empty() ? std::string(postgres::program_of(title)) : process.thread);
      }
    }
  }

  const File& file(FileId id) const {
    const File* found = files_.find(id);
    return found != nullptr ? *found : no_file_;
  }
  const Process& process(ProcessId id) const {
    const Process* found = processes_.find(id);
    return found != nullptr ? *found : no_process_;
  }
  Actor actor(const trace::Event& event) const {
    if (event.file == 0 && trace::is_request(event.op)) return Actor::filesystem;
    return actor(process(event.process), file(event.file));
  }
  Actor actor(const Process& process, const File& file) const {
    if (const RoleRules::Matches rules = process.rules & file.rules) return rules_.actor(rules);
    // Beside a server, another program's segments are copies: an archive, or a base backup.
    if (has_server_ && process.role == postgres::Role::other && !process.title.empty()) {
      return Actor::other;
    }
    return actor_of(process.role, file.info.kind);
  }
  // What every figure of WAL flushes counts, whoever made the call. Commits wait for these.
  bool flushes_wal(const trace::Event& event) const {
    return trace::makes_durable(event) && actor(event) == Actor::wal;
  }
  // The role that the rules give, or else the process's own, also on the WAL. It lives as long as
  // the catalog.
  std::string_view role_name(const Process& process, const File& file) const {
    const RoleRules::Matches rules = process.rules & file.rules;
    return rules != 0 ? actor_names().key(rules_.actor(rules)) : postgres::role_name(process.role);
  }
  const ActorNames& actor_names() const { return rules_.names(); }
  bool has_rules() const { return !rules_.empty(); }
  bool has_server() const { return has_server_; }
  bool has_wal() const { return has_wal_; }

 private:
  RoleRules rules_;
  IdTable<File> files_;
  IdTable<Process> processes_;
  File no_file_;
  Process no_process_;
  bool has_server_ = false;
  bool has_wal_ = false;
};

}  // namespace orderfs::stats

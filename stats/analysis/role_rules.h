// The roles of a program other than PostgreSQL, by path and thread name, from a roles file
// (docs/reference/statistics.md). The first rule that fits both file and thread gives the role.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stats/analysis/actor.h"

namespace orderfs::stats {

class RoleRules {
 public:
  // A bit for each rule. A path's and a thread's are found once, when the trace names them.
  using Matches = std::uint8_t;

  RoleRules() = default;
  // `where` names the file in messages. Throws UsageError.
  RoleRules(std::string_view toml, const std::string& where);
  // The rules that ship under this name, or else those in this file. Throws Error.
  static RoleRules named(const std::string& name_or_path);

  Matches fitting_path(const std::string& path) const;
  Matches fitting_thread(const std::string& name) const;
  // Of the first rule among `matches`, which is not 0.
  Actor actor(Matches matches) const;

  bool empty() const { return rules_.empty(); }
  const ActorNames& names() const { return names_; }

  struct Rule {
    std::string name;
    std::vector<std::string> paths;  // no pattern stands for any
    std::vector<std::string> threads;
    Actor actor = Actor::other;
  };

 private:
  std::vector<Rule> rules_;
  ActorNames names_;
};

}  // namespace orderfs::stats

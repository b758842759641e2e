// Whom the statistics charge with an I/O. It is the process's role, except that all I/O on the WAL
// goes to `wal`, whoever did it.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "postgres/paths.h"
#include "postgres/roles.h"

namespace orderfs::stats {

inline constexpr std::size_t kMostNamedActors = 8;

enum class Actor : std::uint8_t {
  checkpointer,
  background_writer,
  backends,  // with their parallel workers
  io_workers,
  logical_workers,
  autovacuum,
  startup,
  wal,
  first_named,                                  // those that a roles file names
  filesystem = first_named + kMostNamedActors,  // requests for no file: journal commits and flushes
  other,  // the server's other processes, and all other programs
};

inline constexpr auto kActors = [] {
  std::array<Actor, static_cast<std::size_t>(Actor::other) + 1> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Actor>(i);
  return all;
}();

// A value for each of an enumeration's `N`.
template <typename Enum, std::size_t N, typename T>
struct ByEnum : std::array<T, N> {
  T& operator[](Enum key) { return this->data()[static_cast<std::size_t>(key)]; }
  const T& operator[](Enum key) const { return this->data()[static_cast<std::size_t>(key)]; }
};
template <typename T>
using ByActor = ByEnum<Actor, kActors.size(), T>;

// All the actors, from the largest amount to the smallest.
inline auto largest_first(const ByActor<double>& amounts) {
  auto actors = kActors;
  std::stable_sort(actors.begin(), actors.end(),
                   [&](Actor a, Actor b) { return amounts[a] > amounts[b]; });
  return actors;
}

constexpr Actor actor_of(postgres::Role role, postgres::FileKind kind) {
  using postgres::Role;
  if (kind == postgres::FileKind::wal) return Actor::wal;
  switch (role) {
    case Role::checkpointer:
      return Actor::checkpointer;
    case Role::background_writer:
      return Actor::background_writer;
    case Role::backend:
      return Actor::backends;
    case Role::io_worker:
      return Actor::io_workers;
    case Role::logical_worker:
      return Actor::logical_workers;
    case Role::autovacuum:
      return Actor::autovacuum;
    case Role::startup:
      return Actor::startup;
    case Role::wal_writer:
      return Actor::wal;
    default:
      return Actor::other;
  }
}

// For people, "background writer", and for JSON, "background_writer".
struct RoleName {
  std::string_view name;
  std::string_view key;
};

// Of the processes that share the WAL's I/O. A role that is an actor too has the same name.
RoleName wal_user_name(postgres::Role role);

// The actors' names in one summary. An actor that no roles file has named has empty ones.
class ActorNames {
 public:
  std::string_view name(Actor actor) const { return both(actor).name; }
  std::string_view key(Actor actor) const { return both(actor).key; }

  // The actor of that name, which may be a new one: there is room for kMostNamedActors.
  Actor find_or_add(const std::string& name);
  const std::vector<std::string>& added() const { return added_; }

 private:
  RoleName both(Actor actor) const;

  std::vector<std::string> added_;
};

}  // namespace orderfs::stats

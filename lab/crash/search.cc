#include "lab/crash/search.h"

#include <bit>
#include <map>
#include <numeric>

#include "scheduler/random.h"

namespace orderfs::lab::crash {
namespace {

constexpr std::uint32_t kWays = 5;  // to lose or keep one group
// By Grain.
constexpr std::uint64_t kCosts[] = {1, 2, 3, 3, 4};
constexpr std::uint32_t kLongestSeries[] = {6, 1000 * kWays, 200 * kWays, 64 * kWays, 64};
// Past this many, alike cuts are tried only at Grain::whole.
constexpr std::uint32_t kDeepCuts = 12;

struct Series {
  std::uint64_t cost = 0;  // of its next state
  std::uint32_t index = 0;
  Grain grain = Grain::whole;
  Moment to_end = 0;  // from its cut. A later cut can lose more
  std::uint64_t pace = 0;

  auto operator<=>(const Series&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Each item's turn among those that are like it: the last, the first, and then ever finer halves.
std::vector<std::uint32_t> ranks_among_alike(const std::vector<std::uint64_t>& likenesses) {
  std::map<std::uint64_t, std::vector<std::size_t>> kinds;
  for (std::size_t i = 0; i < likenesses.size(); ++i) kinds[likenesses[i]].push_back(i);
  std::vector<std::uint32_t> ranks(likenesses.size());
  for (const auto& [likeness, items] : kinds) {
    const std::size_t last = items.size() - 1;
    std::uint32_t rank = 0;
    if (last > 0) ranks[items[0]] = ++rank;
    for (std::size_t stride = std::bit_floor(last); stride > 0; stride /= 2) {
      for (std::size_t i = stride; i < last; i += 2 * stride) ranks[items[i]] = ++rank;
    }
  }
  return ranks;
}

// Cuts are alike if the steps around them are, and they can lose about as much.
std::vector<std::uint64_t> likenesses_of(const Model& model, const std::vector<Moment>& cuts) {
  const History& history = model.history();
  std::vector<std::uint32_t> unsynced(history.end() + 2);
  for (UnitId unit = 0; unit < history.units.size(); ++unit) {
    ++unsynced[history.units[unit].step + 1];
    --unsynced[std::min(model.durable_from(unit), history.end() + 1)];
  }
  std::partial_sum(unsynced.begin(), unsynced.end(), unsynced.begin());
  std::vector<std::uint64_t> likenesses;
  for (const Moment cut : cuts) {
    std::uint64_t& likeness = likenesses.emplace_back(std::bit_width(unsynced[cut]));
    for (Moment step = cut - std::min(cut, 3U); step <= cut && step < history.end(); ++step) {
      likeness = hash_of({likeness, history.likeness(step)});
    }
  }
  return likenesses;
}

Units units_that(const History& history, Units units, const auto& holds) {
  std::erase_if(units, [&](UnitId unit) { return !holds(history.units[unit]); });
  return units;
}

bool is_bytes(const Unit& unit) { return unit.part == Unit::Part::bytes; }
bool is_metadata(const Unit& unit) { return unit.part == Unit::Part::metadata; }

// Nothing unsynced, every write torn, names alone, names and sizes, all but names, and everything.
State whole_state(const Model& model, Moment cut, const Units& unsynced, std::uint32_t way) {
  const History& history = model.history();
  const auto is_lost = [&](const Unit& unit) {
    const bool odd = unit.range.offset / history.block % 2 == 1;
    const bool bytes = is_bytes(unit);
    return std::array{true, bytes && odd, !is_metadata(unit), bytes, is_metadata(unit), false}[way];
  };
  return model.losing(cut, units_that(history, unsynced, is_lost));
}

// The group is lost, or kept alone, or is the last to be kept, or loses its bytes but not its size,
// or has the only bytes that are kept.
State group_state(const Model& model, Moment cut, const Units& unsynced, const Units& group,
                  std::uint32_t way) {
  const History& history = model.history();
  if (way == 0) return model.losing(cut, group);
  if (way == 1) return model.keeping(cut, group);
  if (way == 2) return {cut, {std::ranges::upper_bound(unsynced, group.back()), unsynced.end()}};
  if (way == 3) return model.losing(cut, units_that(history, group, is_bytes));
  Units kept = units_that(history, unsynced, std::not_fn(is_bytes));
  kept.insert(kept.end(), group.begin(), group.end());
  return model.keeping(cut, kept);
}

// A subset that is drawn at some grain and some density.
State random_state(const Model& model, Moment cut, const Units& unsynced, std::uint32_t index) {
  Units chosen;
  scheduler::Random random(hash_of({cut, index}));
  const std::uint64_t one_in = 2 << random.below(3);
  // One lost size takes all the later ones with it, and would hide what became of their blocks.
  const Units drawn = index % 2 == 0 ? unsynced : units_that(model.history(), unsynced, is_bytes);
  for (const Units& group : groups_of(model.history(), drawn, static_cast<Grain>(3 - index % 3))) {
    if (random.below(one_in) == 0) chosen.insert(chosen.end(), group.begin(), group.end());
  }
  return random.below(2) == 0 ? model.losing(cut, chosen) : model.keeping(cut, chosen);
}

std::optional<State> state_of(const Model& model, const Series& series) {
  const History& history = model.history();
  const auto [cost, index, grain, to_end, pace] = series;
  const Moment cut = history.end() - to_end;
  const Units unsynced = model.unsynced(cut);
  if (unsynced.empty() && index > 0) return std::nullopt;
  if (grain == Grain::whole) return whole_state(model, cut, unsynced, index);
  if (grain == Grain::random) return random_state(model, cut, unsynced, index);
  const std::vector<Units> groups = groups_of(history, unsynced, grain);
  const std::size_t turn = index / kWays;
  if (turn >= groups.size()) return std::nullopt;
  std::vector<std::uint64_t> likenesses;
  for (const Units& group : groups) {
    const Unit& first = history.units[group.front()];
    likenesses.push_back(history.likeness(first.step) + static_cast<int>(first.part));
  }
  const std::vector<std::uint32_t> ranks = ranks_among_alike(likenesses);
  std::vector<std::size_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  // Of equal rank, the newest comes first: earlier cuts have had the others.
  std::ranges::nth_element(order, order.begin() + turn, {},
                           [&](std::size_t i) { return std::pair(ranks[i], ~i); });
  return group_state(model, cut, unsynced, groups[order[turn]], index % kWays);
}

}  // namespace

std::vector<Units> groups_of(const History& history, const Units& units, Grain grain) {
  std::vector<Units> groups;
  std::map<std::uint32_t, std::size_t> places;
  for (const UnitId id : units) {
    const Unit& unit = history.units[id];
    std::size_t place = groups.size();
    if (grain != Grain::unit && !is_metadata(unit)) {
      place = places.try_emplace(grain == Grain::file ? unit.node : unit.step, place).first->second;
    }
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(id);
  }
  return groups;
}

std::vector<Moment> cuts_in(const History& history) {
  std::vector<Moment> cuts;
  for (Moment cut = history.start; cut < history.end(); ++cut) {
    const Kind next = history.steps[cut].kind;
    if (next >= Kind::fsync || history.steps[cut - 1].kind == Kind::output) cuts.push_back(cut);
  }
  cuts.push_back(history.end());
  return cuts;
}

std::function<std::optional<State>()> search(const Model& model) {
  const std::vector<Moment> cuts = cuts_in(model.history());
  const std::vector<std::uint32_t> ranks = ranks_among_alike(likenesses_of(model, cuts));
  std::set<Series> queue;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const int finest = static_cast<int>(ranks[i] < kDeepCuts ? Grain::random : Grain::whole);
    for (int grain = 0; grain <= finest; ++grain) {
      const std::uint64_t pace = kCosts[grain] * (ranks[i] + 1);
      queue.insert({pace, 0, Grain(grain), model.history().end() - cuts[i], pace});
    }
  }
  return [&model, queue = std::move(queue)]() mutable {
    std::optional<State> state;
    while (!state && !queue.empty()) {
      Series series = queue.extract(queue.begin()).value();
      state = state_of(model, series);
      series.cost = series.pace * (++series.index / kWays + 1);
      if (state && series.index < kLongestSeries[int(series.grain)]) queue.insert(series);
    }
    return state;
  };
}

}  // namespace orderfs::lab::crash

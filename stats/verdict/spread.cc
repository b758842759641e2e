#include "stats/verdict/spread.h"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>

namespace orderfs::stats {
namespace {

// With fewer, Student's factor outgrows what the fit takes out.
constexpr int kLeastNoiseDegrees = 3;
constexpr std::size_t kMostInfluences = 3;
constexpr double kFalseAlarms = 0.05;

// How often chance alone would let `wider` explain so much more than `narrower` does.
double chance_of_gain(const Fit& narrower, const Fit& wider, const Column& changes) {
  const int added = narrower.degrees_of_freedom() - wider.degrees_of_freedom();
  const double before = narrower.squared_residuals(changes);
  const double after = wider.squared_residuals(changes);
  constexpr double kRounding = 1e-20;
  if (added == 0 || wider.degrees_of_freedom() == 0 || before - after < kRounding) return 1;
  const double ratio =
      (before - after) / added / (std::max(after, kRounding) / wider.degrees_of_freedom());
  return boost::math::cdf(
      boost::math::complement(boost::math::fisher_f(added, wider.degrees_of_freedom()), ratio));
}

}  // namespace

AssumedMachines::AssumedMachines(const std::vector<Assumption>& assumptions,
                                 const std::vector<const RunResult*>& runs)
    : pairs_(runs.size()) {
  for (const Assumption& assumption : assumptions) {
    const auto lacks = [&](const RunResult* run) { return !run->assumed.contains(assumption.key); };
    if (std::ranges::any_of(runs, lacks)) continue;
    Factor& factor = factors_.emplace_back(Factor{&assumption});
    if (assumption.range) {
      Column& places = factor.columns.emplace_back();
      for (const RunResult* run : runs) places.push_back(run->assumed.at(assumption.key).place);
      continue;
    }
    for (const std::string& word : assumption.values) {
      Column has;
      for (const RunResult* run : runs)
        has.push_back(run->assumed.at(assumption.key).value == word ? 1 : 0);
      if (std::ranges::count(has, 1) == 0) continue;
      if (!factor.words.empty()) factor.columns.push_back(std::move(has));
      factor.words.push_back(word);
    }
  }
}

std::vector<Column> AssumedMachines::columns_of(const std::vector<const Factor*>& factors) {
  std::vector<Column> columns;
  for (const Factor* factor : factors)
    columns.insert(columns.end(), factor->columns.begin(), factor->columns.end());
  return columns;
}

std::vector<Column> AssumedMachines::separable() const {
  std::vector<const Factor*> all;
  all.reserve(factors_.size());
  for (const Factor& factor : factors_) all.push_back(&factor);
  std::vector<Column> columns = columns_of(all);
  if (Fit(pairs_, columns).degrees_of_freedom() < kLeastNoiseDegrees) columns.clear();
  return columns;
}

Spread AssumedMachines::spread(const Metric& metric, std::span<const double> baseline,
                               std::span<const double> other) const {
  if (factors_.empty() || pairs_ < 2) return {};
  const bool relative = metric.quantity != Quantity::harm && std::ranges::min(baseline) > 0;
  Column changes;
  for (std::size_t pair = 0; pair < pairs_; ++pair) {
    changes.push_back((other[pair] - baseline[pair]) / (relative ? baseline[pair] : 1));
  }
  std::vector<Influence> found = influences(changes);
  // An effect that would show as 0.0 points is none.
  std::erase_if(found, [&](const auto& one) { return relative && std::abs(one.effect) < 0.0005; });
  return {.machines = static_cast<int>(pairs_),
          .relative = relative,
          .lowest = std::ranges::min(changes),
          .highest = std::ranges::max(changes),
          .apart_from_noise = !separable().empty(),
          .influences = std::move(found)};
}

// One at a time, for as long as the best of the rest explains more than chance would. If not even
// the first does, it is named all the same, as a suspect.
std::vector<Influence> AssumedMachines::influences(const Column& changes) const {
  std::vector<const Factor*> chosen;
  bool clear = true;
  while (clear && chosen.size() < std::min(kMostInfluences, factors_.size())) {
    const Fit so_far(pairs_, columns_of(chosen));
    const Factor* best = nullptr;
    double least_chance = 1;
    for (const Factor& factor : factors_) {
      std::vector<const Factor*> with = chosen;
      with.push_back(&factor);
      const double chance = chance_of_gain(so_far, Fit(pairs_, columns_of(with)), changes);
      if (chance >= least_chance) continue;
      best = &factor;
      least_chance = chance;
    }
    if (best == nullptr) break;
    // On a few machines two keys may vary together, and then neither is shown to be the cause.
    const auto explains_as_well = [&](const Factor& rival) {
      std::vector<const Factor*> with = chosen;
      with.push_back(&rival);
      const Fit without_best(pairs_, columns_of(with));
      with.push_back(best);
      return &rival != best &&
             chance_of_gain(without_best, Fit(pairs_, columns_of(with)), changes) >= kFalseAlarms;
    };
    const bool beyond_chance =
        least_chance * static_cast<double>(factors_.size() - chosen.size()) < kFalseAlarms &&
        std::ranges::none_of(factors_, explains_as_well);
    if (!beyond_chance && !chosen.empty()) break;
    chosen.push_back(best);
    clear = beyond_chance;
  }
  std::vector<Influence> found;
  found.reserve(chosen.size());
  for (const Factor* factor : chosen) {
    found.push_back(influence(*factor, chosen, changes));
    found.back().clear = clear;
  }
  return found;
}

Influence AssumedMachines::influence(const Factor& factor, std::vector<const Factor*> others,
                                     const Column& changes) const {
  std::erase(others, &factor);
  Column levels{0};  // of the words, or of the range's two ends
  for (const Column& column : factor.columns) {
    std::vector<Column> held = columns_of(others);
    std::ranges::copy_if(factor.columns, std::back_inserter(held),
                         [&](const Column& one) { return &one != &column; });
    levels.push_back(Fit(pairs_, held).slope(changes, column));
  }
  const Assumption& assumption = *factor.assumption;
  if (assumption.range)
    return {assumption.key, assumption.values[0], assumption.values[1], levels[1]};
  const auto [least, most] = std::ranges::minmax_element(levels);
  return {assumption.key, factor.words[least - levels.begin()], factor.words[most - levels.begin()],
          *most - *least};
}

}  // namespace orderfs::stats

#include "lab/experiment/assumptions.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "scheduler/random.h"

namespace orderfs::lab {
namespace {

constexpr std::size_t kMostWords = 100;
constexpr int kCandidates = 64;

struct Amount {
  double number = 0;
  std::string unit;
};

std::optional<Amount> amount_in(std::string_view text) {
  text = trim(text);
  const std::optional<double> number = take_number<double>(text);
  if (!number) return std::nullopt;
  const Amount amount{*number, std::string(trim(text))};
  // A file may be called 2.sql, and a profile 10k-disk.
  const auto in_unit = [](unsigned char letter) {
    return std::isalpha(letter) != 0 || letter == '/' || letter > 127;
  };
  return std::ranges::all_of(amount.unit, in_unit) ? std::optional(amount) : std::nullopt;
}

// How many of `unit` one `other` is, if they measure the same thing.
std::optional<double> units_per(const std::string& unit, const std::string& other) {
  if (unit == other) return 1;
  const auto is_time = [](const std::string& word) {
    return lower(word).find('b') == std::string::npos;
  };
  const std::optional<double> ours = quantity_in("1" + unit);
  const std::optional<double> theirs = quantity_in("1" + other);
  if (!ours || !theirs || unit.empty() || other.empty() || is_time(unit) != is_time(other))
    return std::nullopt;
  return *theirs / *ours;
}

// Both ends in one unit. Between two positive ends, equal steps are equal factors.
struct Scale {
  double low = 0;
  double high = 0;
  std::string unit;
  double step = 0;  // between its numbers, if they are whole

  double place_of(double number) const {
    return low > 0 ? std::log(number / low) / std::log(high / low) : (number - low) / (high - low);
  }

  // To three digits of the range's width, or of the number if that is less; or to two if `coarse`.
  stats::Guess at(double place, bool coarse = false) const {
    double number = low > 0 ? low * std::pow(high / low, place) : low + place * (high - low);
    const double size = std::min(high - low, low > 0 ? number : high - low);
    const int decimals = (coarse ? 1 : 2) - static_cast<int>(std::floor(std::log10(size)));
    const double steps = std::pow(10, std::clamp(decimals, coarse ? -12 : 0, 12));
    if (coarse || step == 0) number = std::round(number * steps) / steps;
    if (steps < 1) number = std::round(number);
    if (step > 0) number = low + step * std::round((number - low) / step);
    number = std::clamp(number, low, high);
    return {fmt::format("{}{}", number, unit), place_of(number)};
  }
};

std::optional<Scale> scale_of(const std::vector<std::string>& values) {
  if (values.size() != 2) return std::nullopt;
  const std::optional<Amount> low = amount_in(values[0]);
  const std::optional<Amount> high = amount_in(values[1]);
  if (!low || !high) return std::nullopt;
  if (low->number == 0) return Scale{0, high->number, high->unit};
  const std::optional<double> factor = high->number == 0 ? 1 : units_per(low->unit, high->unit);
  if (!factor)
    throw UsageError("its ends, {} and {}, have units that do not match", values[0], values[1]);
  return Scale{low->number, high->number * *factor, low->unit};
}

// A range of whole numbers stays one, unless it is short and the key takes fractions.
std::optional<Scale> scale_of(const stats::Assumption& assumption, const Accepts& accepts) {
  std::optional<Scale> scale = scale_of(assumption.values);
  if (!scale || !scale->unit.empty() || scale->low != std::floor(scale->low) ||
      scale->high != std::floor(scale->high)) {
    return scale;
  }
  const auto accepts_above_low = [&](double by) {
    return accepts(assumption.key, fmt::format("{}", scale->low + by));
  };
  constexpr double kFineEnough = 10;
  if (scale->high - scale->low < kFineEnough && accepts_above_low(0.5)) return scale;
  scale->step = accepts_above_low(1) ? 1 : 2;  // as the disks of a RAID-10 come in pairs
  return scale;
}

// The places that one key has had, each from 0 to 1.
class KeyDraws {
 public:
  KeyDraws(const stats::Assumption& assumption, const Accepts& accepts)
      : assumption_(assumption), scale_(scale_of(assumption, accepts)) {}

  double first_place() const { return scale_ ? 0.5 : middle_of(0); }

  // The parts, of those that there are now, which have had the fewest places. A part is a word, or
  // a band of distances from the middle of a range.
  std::vector<std::size_t> least_visited() const {
    std::vector<int> visits(parts());
    for (std::size_t i = 0; i < places_.size(); i += scale_ ? 2 : 1) ++visits[part_of(places_[i])];
    std::vector<std::size_t> least;
    for (std::size_t part = 0, fewest = std::ranges::min(visits); part < visits.size(); ++part) {
      if (std::cmp_equal(visits[part], fewest)) least.push_back(part);
    }
    return least;
  }

  double place_in(std::size_t part, scheduler::Random& random) const {
    if (!scale_) return middle_of(part);
    if (places_.size() % 2 == 0) return 1 - places_.back();
    const double distance =
        (static_cast<double>(part) + random.share()) / static_cast<double>(2 * parts());
    return random.below(2) == 0 ? 0.5 - distance : 0.5 + distance;
  }

  stats::Guess take(double place) {
    const std::size_t word = part_of(place);
    places_.push_back(place);
    if (scale_) return scale_->at(place);
    return {assumption_.values[word], static_cast<double>(word)};
  }

 private:
  std::size_t parts() const {
    return scale_ ? std::bit_ceil(places_.size() / 2 + 2) : assumption_.values.size();
  }
  std::size_t part_of(double place) const {
    const double along = scale_ ? std::abs(2 * place - 1) : place;
    return std::min(parts() - 1, static_cast<std::size_t>(along * static_cast<double>(parts())));
  }
  double middle_of(std::size_t part) const {
    return (static_cast<double>(part) + 0.5) / static_cast<double>(parts());
  }

  const stats::Assumption& assumption_;
  std::optional<Scale> scale_;
  std::vector<double> places_;
};

// The sums of products of every two keys' places, about the middle.
class Covariances {
 public:
  explicit Covariances(std::size_t keys) : keys_(keys), sums_(keys * keys) {}

  void add(const std::vector<double>& places) {
    for (std::size_t a = 0; a < keys_; ++a) {
      for (std::size_t b = 0; b < a; ++b)
        sums_[a * keys_ + b] += (places[a] - 0.5) * (places[b] - 0.5);
    }
  }

  double squared_with(const std::vector<double>& places) const {
    Covariances after = *this;
    after.add(places);
    double total = 0;
    for (const double sum : after.sums_) total += sum * sum;
    return total;
  }

 private:
  std::size_t keys_;
  std::vector<double> sums_;
};

std::vector<double> next_places(const std::vector<KeyDraws>& keys, const Covariances& so_far,
                                scheduler::Random& random) {
  std::vector<std::vector<std::size_t>> open;
  open.reserve(keys.size());
  for (const KeyDraws& key : keys) open.push_back(key.least_visited());
  std::vector<std::vector<double>> candidates(kCandidates);
  for (std::vector<double>& places : candidates) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      places.push_back(keys[i].place_in(open[i][random.below(open[i].size())], random));
    }
  }
  return std::ranges::min(candidates, {},
                          [&](const auto& places) { return so_far.squared_with(places); });
}

}  // namespace

stats::Assumption read_assumption(const DefinedKey& key, std::string_view prefix) try {
  if (key.values.size() < 2 || key.values.size() > kMostWords) {
    throw UsageError("give a range as [LOW, HIGH], or a list of 2 to {} words", kMostWords);
  }
  if (std::set(key.values.begin(), key.values.end()).size() < key.values.size()) {
    throw UsageError("it has one value twice");
  }
  const std::optional<Scale> scale = scale_of(key.values);
  if (scale && scale->low >= scale->high)
    throw UsageError("its first end must be below its second");
  return {canonical_key(key.key), key.values, scale.has_value()};
} catch (const UsageError& error) {
  throw UsageError("{}: {}{}: {}", key.origin, prefix, key.key, error.what());
}

Axis axis_of(const stats::Assumption& range, const Accepts& accepts) {
  constexpr int kSteps = 64;
  Axis axis{.key = range.key};
  if (const std::optional<Scale> scale = scale_of(range, accepts)) {
    for (int step = 0; step <= kSteps; ++step)
      axis.levels.push_back(scale->at(1.0 * step / kSteps, true));
    axis.levels.erase(std::unique(axis.levels.begin(), axis.levels.end()), axis.levels.end());
    axis.levels.front() = {range.values[0], 0};
    axis.levels.back() = {range.values[1], 1};
    return axis;
  }
  std::vector<std::string> words = range.values;
  axis.ordered =
      std::ranges::all_of(words, [](auto& word) { return quantity_in(word).has_value(); });
  if (axis.ordered) std::ranges::sort(words, {}, quantity_in);
  for (std::size_t i = 0; i < words.size(); ++i)
    axis.levels.push_back(
        {words[i], static_cast<double>(i) / static_cast<double>(words.size() - 1)});
  return axis;
}

std::vector<stats::Guesses> draw_machines(const std::vector<stats::Assumption>& assumptions,
                                          int repeats, std::uint64_t seed, const Accepts& accepts) {
  std::vector<KeyDraws> keys;
  std::vector<double> places;
  places.reserve(assumptions.size());
  for (const stats::Assumption& assumption : assumptions) {
    places.push_back(keys.emplace_back(assumption, accepts).first_place());
  }
  scheduler::Random random(seed);
  Covariances covariances(keys.size());
  std::vector<stats::Guesses> machines(repeats);
  for (stats::Guesses& machine : machines) {
    for (std::size_t i = 0; i < keys.size(); ++i)
      machine[assumptions[i].key] = keys[i].take(places[i]);
    covariances.add(places);
    places = next_places(keys, covariances, random);
  }
  return machines;
}

}  // namespace orderfs::lab

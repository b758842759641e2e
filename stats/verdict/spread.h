// How an answer moves over the machines that an experiment's assumptions allow.
#pragma once

#include <span>

#include "stats/results/metrics.h"
#include "stats/verdict/fit.h"

namespace orderfs::stats {

// The machines of some pairs of runs, in the pairs' order.
class AssumedMachines {
 public:
  AssumedMachines(const std::vector<Assumption>& assumptions,
                  const std::vector<const RunResult*>& runs);

  // A straight line in every range and a level for every word, if enough pairs are left over to
  // measure the noise around them. Otherwise none.
  std::vector<Column> separable() const;

  Spread spread(const Metric& metric, std::span<const double> baseline,
                std::span<const double> other) const;

 private:
  struct Factor {
    const Assumption* assumption;
    std::vector<std::string> words;  // those that some pair had; none for a range
    std::vector<Column> columns;     // a range's places, or one for each word but the first
  };

  static std::vector<Column> columns_of(const std::vector<const Factor*>& factors);
  std::vector<Influence> influences(const Column& changes) const;
  Influence influence(const Factor& factor, std::vector<const Factor*> others,
                      const Column& changes) const;

  std::size_t pairs_;
  std::vector<Factor> factors_;
};

}  // namespace orderfs::stats

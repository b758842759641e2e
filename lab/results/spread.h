// How an answer moves over the machines that an experiment's assumptions allow.
#pragma once

#include <span>

#include "lab/results/fit.h"
#include "stats/results/metrics.h"

namespace orderfs::lab {

// The machines of some pairs of runs, in the pairs' order.
class AssumedMachines {
 public:
  AssumedMachines(const std::vector<stats::Assumption>& assumptions,
                  const std::vector<const stats::RunResult*>& runs);

  // A straight line in every range and a level for every word, if enough pairs are left over to
  // measure the noise around them. Otherwise none.
  std::vector<Column> separable() const;

  stats::Spread spread(const stats::Metric& metric, std::span<const double> baseline,
                       std::span<const double> other) const;

 private:
  struct Factor {
    const stats::Assumption* assumption;
    std::vector<std::string> words;  // those that some pair had; none for a range
    std::vector<Column> columns;     // a range's places, or one for each word but the first
  };

  static std::vector<Column> columns_of(const std::vector<const Factor*>& factors);
  std::vector<stats::Influence> influences(const Column& changes) const;
  stats::Influence influence(const Factor& factor, std::vector<const Factor*> others,
                             const Column& changes) const;

  std::size_t pairs_;
  std::vector<Factor> factors_;
};

}  // namespace orderfs::lab

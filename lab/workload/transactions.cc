#include "lab/workload/transactions.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string_view>

#include "base/error.h"

namespace orderfs::lab {
namespace {

// The logs of several threads are read one after another, so ends come in no order.
constexpr std::size_t kStretches = 100'000;

}  // namespace

Transactions::Transactions(double begin, double end, std::vector<Duration> bin_widths)
    : begin_(begin), end_(end), widths_(std::move(bin_widths)), ends_(kStretches + 1) {
  for (const Duration width : widths_) {
    assert(begin < end && width > Duration::zero());
    // Unix seconds in a double are exact to about a microsecond, which must not cost the last bin.
    bins_.emplace_back(static_cast<std::size_t>((end - begin + 1e-5) / to_seconds(width)));
  }
}

void Transactions::read_log(const std::filesystem::path& path, const ClientGroup& group) {
  using std::chrono::microseconds;
  std::ifstream file(path);
  if (!file) throw Error("cannot read {}: {}", path.string(), errno_text(errno));
  const bool has_limit = group.latency_limit > Duration::zero();
  // CLIENT TRANSACTION LATENCY SCRIPT SECONDS MICROSECONDS, and with a rate BACKLOG. One that
  // failed or was skipped has a word for LATENCY.
  for (std::string line; std::getline(file, line);) {
    char word[32];
    long long seconds = 0;
    long long micros = 0;
    long long backlog = 0;
    if (std::sscanf(line.c_str(), "%*d %*d %31s %*d %lld %lld %lld", word, &seconds, &micros,
                    &backlog) < 3) {
      throw Error("{} is not a pgbench log: it has the line '{}'", path.string(), line);
    }
    const double ended = static_cast<double>(seconds) + static_cast<double>(micros) / 1e6;
    if (ended < begin_ || ended >= end_) continue;
    if (has_limit) ++limited_.due;
    if (std::string_view(word) == "skipped") {
      ++limited_.skipped;
      continue;
    }
    if (group.rate > 0) ++schedule_.made;
    if (word[0] < '0' || word[0] > '9') {
      ++failed_;
      continue;
    }
    const Duration latency =
        std::max(Duration::zero(), microseconds(std::stoll(word)) - group.think_time);
    add(ended, latency);
    if (group.rate > 0) add_scheduled(ended, latency, microseconds(backlog));
    if (has_limit && latency > group.latency_limit) ++limited_.over;
  }
}

void Transactions::add(double ended, Duration latency) {
  assert(ended >= begin_ && ended < end_ && latency >= Duration::zero());
  latencies_.add(latency);
  const std::int64_t latency_us = latency / std::chrono::microseconds(1);
  for (std::size_t i = 0; i < widths_.size(); ++i) {
    const auto index = static_cast<std::size_t>((ended - begin_) / to_seconds(widths_[i]));
    if (index >= bins_[i].size()) continue;
    Bin& bin = bins_[i][index];
    ++bin.count;
    bin.total_us += static_cast<double>(latency_us);
    bin.max_us = std::max(bin.max_us, latency_us);
  }
  auto& ends = ends_[static_cast<std::size_t>((ended - begin_) / (end_ - begin_) * kStretches)];
  ends =
      ends ? Ends{std::min(ends->first, ended), std::max(ends->last, ended)} : Ends{ended, ended};
}

void Transactions::add_scheduled(double ended, Duration latency, Duration backlog) {
  schedule_.latency_ms += 1e3 * to_seconds(latency);
  schedule_.backlog_ms += 1e3 * to_seconds(backlog);
  if (end_ - ended > (end_ - begin_) / 10) return;
  schedule_.behind_s = std::min(schedule_.behind_s.value_or(HUGE_VAL), to_seconds(backlog));
}

stats::TransactionBins Transactions::bins(std::size_t index) const {
  stats::TransactionBins series{.width_s = to_seconds(widths_[index])};
  for (const Bin& bin : bins_[index]) {
    const auto count = static_cast<double>(bin.count);
    series.tps.push_back(count / series.width_s);
    series.mean_latency_ms.push_back(bin.count == 0 ? 0 : std::round(bin.total_us / count) / 1e3);
    series.max_latency_ms.push_back(static_cast<double>(bin.max_us) / 1e3);
  }
  return series;
}

double Transactions::longest_stall_ms() const {
  double longest = 0;
  double last = begin_;
  for (const std::optional<Ends>& ends : ends_) {
    if (!ends) continue;
    longest = std::max(longest, ends->first - last);
    last = ends->last;
  }
  return std::round(1e6 * std::max(longest, end_ - last)) / 1e3;
}

}  // namespace orderfs::lab

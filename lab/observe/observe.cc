#include "lab/observe/observe.h"

#include <algorithm>

#include "base/text.h"
#include "lab/host/clock.h"

namespace orderfs::lab {

Observation observe(std::optional<Duration> duration) {
  using namespace std::chrono_literals;
  constexpr int kCommitsOfSample = 2;  // one to connect, and one to ask
  catch_interrupts();
  Observation seen{read_server_facts()};
  seen.host = WatchedHost::of(seen.server);
  const Duration limit =
      duration.value_or(std::max<Duration>(5 * seen.server.checkpoint_timeout / 2, 1min));
  fmt::print(stderr, "Watching PostgreSQL {}{} for {}{}; Ctrl-C ends it early.\n",
             seen.server.version, seen.host ? " and its host" : ", by SQL alone,",
             duration ? "" : "a checkpoint cycle, and at most ", human_duration(limit));
  Clock& clock = wall_clock();
  const Duration began = clock.now();
  std::vector<Sample> samples;
  // A cycle's ends are known to one period, so that is small beside the time that has passed.
  const auto period = [&] { return std::clamp<Duration>((clock.now() - began) / 100, 1s, 10s); };
  const auto enough = [&] {
    const Duration passed = clock.now() - began;
    return passed >= limit || (!duration && passed >= 1min && hold_a_cycle(samples));
  };
  try {
    for (bool last = false; !last; clock.wait_until([&] { return last; }, period())) {
      last = enough();
      try {
        Sample sample = sample_server(seen.server.version);
        if (!samples.empty() && sample.epoch != samples.back().epoch)
          seen.host = WatchedHost::of(read_server_facts());
        if (seen.host) seen.host->sample(sample.counters);
        sample.counters["own_commits"] = kCommitsOfSample * static_cast<double>(samples.size());
        samples.push_back(std::move(sample));
      } catch (const Interrupted&) {
        throw;
      } catch (const Error& error) {  // it may be restarting
        if (samples.empty()) throw;
        fmt::print(stderr, "warning: a reading failed: {}\n", printable(error.what()));
      }
    }
  } catch (const Interrupted&) {  // what was seen so far still counts
  }
  seen.rates = rates_of(samples);
  return seen;
}

}  // namespace orderfs::lab

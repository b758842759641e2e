// assume.KEY: the machines that repeats get, and what is said of the answer over them.
#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "base/error.h"
#include "lab/experiment/assumptions.h"
#include "lab/experiment/plan.h"
#include "stats/results/sample.h"
#include "stats/summary/render.h"
#include "tests/lab/laboratory.h"
#include "tests/lab/made_up.h"

namespace orderfs::lab {
namespace {

using Catch::Contains;

Plan assuming(const std::string& assumptions, const std::vector<std::string>& sets = {}) {
  Definition definition = parse_definition(
      "repeats = 8\nmachine.profile = 'hdd-15k'\n[arms.a]\n[arms.b]\nserver.work_mem = "
      "'8MB'\n[assume]\n" +
          assumptions,
      "test.toml");
  for (const std::string& assignment : sets) definition.set(assignment);
  return make_plan(definition);
}

// A pair for each machine, in which the second arm is `gain` of the first arm's TPS ahead.
stats::Results answered(const Plan& plan,
                        const std::function<double(const stats::Guesses&)>& gain) {
  stats::Results results = plan.outline;
  for (int repeat = 1; repeat <= results.repeats; ++repeat) {
    const stats::Guesses& machine = plan.machines[repeat - 1];
    results.runs.push_back(
        {.arm = "a", .repeat = repeat, .assumed = machine, .figures = {{"tps", 100}}});
    results.runs.push_back({.arm = "b",
                            .repeat = repeat,
                            .assumed = machine,
                            .figures = {{"tps", 100 * (1 + gain(machine))}}});
  }
  judge_results(results);
  return results;
}

TEST_CASE("an assumption about the modelled CPUs gives no range on the wall clock") {
  const std::string cpus = "cpu.statement = ['25us', '100us']";
  CHECK(assuming(cpus, {"clock=virtual"}).outline.assumptions.size() == 1);
  CHECK(assuming(cpus, {"arms.b.clock=virtual"}).outline.assumptions.size() == 1);
  CHECK(assuming(cpus).outline.assumptions.empty());
}

TEST_CASE("repeats spread evenly over an assumed range, and the arms of a pair share a machine") {
  const Plan plan =
      assuming("machine.cache.dirty_limit = ['16MB', '4GB']\nmachine.policy = ['cfq', 'deadline']",
               {"repeats=16"});
  std::set<int> octaves;
  int with_cfq = 0;
  for (std::size_t i = 0; i < plan.runs.size(); i += 2) {
    const scheduler::Settings& machine = plan.spec(plan.runs[i]).machine;
    CHECK(machine == plan.spec(plan.runs[i + 1]).machine);
    octaves.insert(static_cast<int>(std::log2(machine.cache.dirty_limit / kMiB)));
    with_cfq += machine.policy == scheduler::PolicyKind::cfq ? 1 : 0;
  }
  CHECK(plan.spec(plan.runs[0]).machine.cache.dirty_limit == 256 * kMiB);
  CHECK(octaves == std::set{4, 5, 6, 7, 8, 9, 10, 11});
  CHECK(with_cfq == 8);
}

TEST_CASE("no number of repeats leans to one end of an assumed range") {
  const std::vector<stats::Assumption> ranges{{"a", {"0s", "1s"}, true},
                                              {"b", {"1ms", "9ms"}, true},
                                              {"c", {"1MB", "1GB"}, true},
                                              {"d", {"2s", "3s"}, true}};
  const int repeats = GENERATE(range(2, 10));
  CAPTURE(repeats);
  constexpr int kSeeds = 100;
  double lean = 0;
  double most_lean = 0;
  int one_sided = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto machines = draw_machines(ranges, repeats, seed, {});
    for (const stats::Assumption& range : ranges) {
      std::vector<double> offsets;
      offsets.reserve(machines.size());
      for (const stats::Guesses& machine : machines)
        offsets.push_back(machine.at(range.key).place - 0.5);
      lean += stats::mean_of(offsets) / kSeeds / 4;
      most_lean = std::max(most_lean, std::abs(stats::mean_of(offsets)));
      one_sided += std::ranges::min(offsets) > -0.2 || std::ranges::max(offsets) < 0.2 ? 1 : 0;
    }
  }
  CHECK(std::abs(lean) < 0.02);
  // One machine of an even number has no mirror image yet, and takes either side.
  CHECK(most_lean < 0.01 + (repeats % 2 == 1 ? 0 : 0.5 / repeats));
  if (repeats > 2) CHECK(one_sided == 0);
}

TEST_CASE("of two keys that vary together, neither is called the cause") {
  const Plan plan = assuming(
      "machine.cache.expire = ['1s', '9s']\nmachine.layout.fragmentation = [0, 1]", {"repeats=3"});
  const stats::Results results = answered(plan, [](const stats::Guesses& machine) {
    return machine.at("machine.layout.fragmentation").place;
  });
  CHECK_THAT(unwrapped(summary_text(results)), !Contains("; moved most by"));
}

TEST_CASE("more repeats, or another order of the keys, leave the earlier machines as they were") {
  const auto values = [](const Plan& plan) {
    std::string text;
    for (int i = 0; i < 3; ++i) {
      for (const auto& [key, guess] : plan.machines[i]) text += guess.value + " ";
    }
    return text;
  };
  const std::string clients = "workload.clients = [2, 64]\n";
  const std::string expire = "machine.cache.expire = ['500ms', '1min']\n";
  CHECK(values(assuming(clients + expire)) == values(assuming(expire + clients, {"repeats=3"})));
  CHECK(values(assuming(clients + expire)) != values(assuming(clients + expire, {"seed=2"})));
}

TEST_CASE("an assumed range gives fractions only to a key that takes them") {
  const Plan plan = assuming("machine.layout.fragmentation = [0, 1]\nworkload.clients = [1, 3]");
  CHECK(plan.machines[0].at("machine.layout.fragmentation").value == "0.5");
  CHECK(plan.machines[0].at("workload.clients").value == "2");
}

TEST_CASE("an assumed range of disks gives a RAID-10 only even numbers of them") {
  const auto disks = [](const std::string& kind) {
    std::set<std::string> drawn;
    const Plan plan = assuming("machine.device.disks = [4, 6]", {"machine.device=" + kind});
    for (const stats::Guesses& machine : plan.machines)
      drawn.insert(machine.at("machine.device.disks").value);
    return drawn;
  };
  CHECK(disks("raid10") == std::set<std::string>{"4", "6"});
  CHECK(disks("raid5") == std::set<std::string>{"4", "5", "6"});
}

TEST_CASE("the command line fixes an assumed key, or gives it a range") {
  const std::string toml = "workload.clients = [2, 64]";
  CHECK(assuming(toml, {"workload.clients=5"}).outline.assumptions.empty());
  for (const char* range : {"100, 400", "[100, 400]"}) {
    const Plan plan = assuming(toml, {fmt::format("assume.workload.clients={}", range)});
    CHECK(plan.spec(plan.runs[0]).clients() == 200);
  }
}

TEST_CASE("a wrong assumption is refused before any run, with its line") {
  const auto [toml, complaint] = GENERATE(table<std::string, std::string>({
      {"workload.clients = 8", "test.toml:7: assume.workload.clients: give a range"},
      {"workload.clients = [8, 2]", "first end must be below"},
      {"workload.clients = [8, 8]", "one value twice"},
      {"machine.cache.expire = ['1s', '1GB']", "units that do not match"},
      {"workload.client = [1, 2]", "did you mean 'workload.clients'"},
      {"server.work_mem = ['1MB', '2MB']", "the arm b sets server.work_mem, which is assumed"},
      {"workload.clients = [1, 2]\n[sweep]\nworkload.clients = [3, 4]", "both assumed and swept"},
      {"machine.policy = ['cfq', 'noop', 'dedline']", "dedline"},
      {"machine.layout.fragmentation = [0.1, 1.01]", "1.01"},
  }));
  CHECK_THROWS_WITH(assuming(toml, {"repeats=1"}), Contains(complaint));
}

TEST_CASE("the summary gives the answer's range, and names the assumptions that move it") {
  const Plan plan = assuming(
      "machine.layout.fragmentation = [0, 1]\nmachine.policy = ['cfq', 'noop']\nworkload.clients = "
      "[2, 64]",
      {"repeats=16"});
  const stats::Results results = answered(plan, [](const stats::Guesses& machine) {
    return 0.1 - 0.4 * std::stod(machine.at("machine.layout.fragmentation").value) +
           (machine.at("machine.policy").value == "cfq" ? 0.05 : 0);
  });
  const auto& [point, arm, metric, pairs, change, spread] = results.verdicts.at(0);
  CHECK(spread.lowest == Approx(-0.275).margin(0.05));
  CHECK(spread.highest == Approx(0.125).margin(0.05));
  CHECK(change.high - change.low < 1);  // of 40 points, the fit leaves only the logarithm's bend
  const std::string summary = unwrapped(summary_text(results));
  CHECK_THAT(summary, Contains(fmt::format(
                          "Range over 16 assumed machines: {:+.1f}% to {:+.1f}%; moved most by "
                          "machine.layout.fragmentation (-40.0 points from 0 to 1), then "
                          "machine.policy (+5.0 points from noop to cfq) Subject",
                          100 * spread.lowest, 100 * spread.highest)));
  CHECK_THAT(summary, Contains("workload.clients 2 to 64") && !Contains("as well as the noise"));
  CHECK_THAT(runs_csv(results), Contains(",assume.machine.policy,") && Contains(",0.5,cfq,11\n"));
}

TEST_CASE("with few repeats, the summary says that it cannot tell the assumptions from noise") {
  const Plan plan =
      assuming("workload.clients = [2, 64]\nmachine.cache.expire = ['1s', '9s']", {"repeats=4"});
  std::vector<double> gains{0.1, 0.2, 0.12, 0.11};
  const stats::Results results =
      answered(plan, [&, next = 0](const auto&) mutable { return gains[next++]; });
  CHECK_THAT(unwrapped(summary_text(results)),
             Contains("+10.0% to +20.0%; perhaps") && Contains("as well as the noise"));
}

TEST_CASE("the same gain in TPS on a slow and a fast machine is not one sure percentage") {
  const Plan plan = assuming("workload.clients = [2, 64]", {"repeats=2"});
  stats::Results results = answered(plan, [](const auto&) { return 1; });
  results.runs.at(2).figures["tps"] = 800;
  results.runs.at(3).figures["tps"] = 900;
  judge_results(results);
  const stats::Change& change = results.verdicts.at(0).change;
  CHECK(change.value / change.baseline == Approx(1.5));  // the root of 2 x 1.125
  CHECK(change.verdict == stats::Verdict::no_difference);
}

TEST_CASE(
    "over assumed machines, the interval holds the true change and an idle key is seldom named") {
  const Plan plan = assuming("workload.clients = [2, 64]\nmachine.cache.expire = ['1s', '9s']");
  std::mt19937_64 random(16);
  std::normal_distribution noise(0.0, 0.01);
  const auto truth = [](const stats::Guesses& machine) {
    return 0.3 * machine.at("workload.clients").place;
  };
  const double mean = answered(plan, truth).verdicts.at(0).change.value - 100;
  constexpr int kTrials = 1000;
  int held = 0;
  int falsely_named = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const stats::MetricComparison found = answered(plan, [&](const auto& machine) {
                                            return truth(machine) + noise(random);
                                          }).verdicts.at(0);
    held += found.change.low <= mean && mean <= found.change.high ? 1 : 0;
    REQUIRE(found.spread.influences.at(0).key == "workload.clients");
    falsely_named += found.spread.influences.size() > 1 ? 1 : 0;
  }
  CHECK(held == Approx(950).margin(20));
  CHECK(falsely_named == Approx(50).margin(20));
}

TEST_CASE("each repeat runs on its own assumed machine, also when the results are extended") {
  const Laboratory lab(
      std::string("clock = 'virtual'\nassume.machine.device.rpm = [5000, 20000]\n") +
      kBriefExperiment);
  test::output_of(lab.run());
  CHECK_THAT(unwrapped(test::output_of(lab.run({"--set", "repeats=2"}))),
             Contains("2 pairs") && Contains("Assumed: machine.device.rpm 5000 to 20000"));
  const std::vector<stats::RunResult> runs = stats::read_results(lab.folder()).runs;
  CHECK(runs.at(0).machine.at("device.rpm") == "10000");
  CHECK(runs.at(1).machine.at("device.rpm") == "10000");
  CHECK(runs.at(2).machine.at("device.rpm") == runs.at(3).assumed.at("machine.device.rpm").value);
  CHECK((runs.at(2).figure("tps") < runs.at(0).figure("tps")) ==
        (std::stoi(runs.at(2).machine.at("device.rpm")) < 10000));
}

}  // namespace
}  // namespace orderfs::lab

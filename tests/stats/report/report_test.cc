#include "stats/report/report.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "stats/report/clouds.h"
#include "stats/report/time_bins.h"
#include "tests/stats/report/experiment.h"
#include "tests/stats/report/server_trace.h"
#include "tests/support/programs.h"
#include "tests/support/temp_dir.h"

namespace orderfs::stats::report {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

std::string html_of(const test::TempDir& dir, const std::string& input,
                    const Options& options = {}) {
  Output output(dir / "report.html");
  write({dir / input}, options, output);
  output.commit();
  return read_file(dir / "report.html");
}

std::string data_in(const std::string& html, const std::string& id) {
  const std::size_t start = html.find('>', html.find("id=\"" + id + "\"")) + 1;
  return html.substr(start, html.find("</script>", start) - start);
}

}  // namespace

TEST_CASE("a sample stays bounded, spans the whole trace, and keeps all of a rare writer") {
  Clouds clouds(1000);
  for (int i = 0; i < 100'000; ++i) {
    clouds.add({.time = Time(i * 1ms), .op = trace::Op::write},
               i % 1000 == 0 ? Actor::checkpointer : Actor::backends);
  }
  const auto& rare = clouds.all()[static_cast<int>(Actor::checkpointer)].points;
  const auto& busy = clouds.all()[static_cast<int>(Actor::backends)].points;
  CHECK(rare.size() == 100);
  CHECK(busy.size() <= 900);
  REQUIRE(busy.size() > 400);
  CHECK(to_seconds(busy[busy.size() / 2].time.time_since_epoch()) == Approx(50).margin(8));
}

TEST_CASE("time bins keep their totals as they widen") {
  TimeBins time_bins(Time(), Time::max(), 64);
  const Gauges gauges{.dirty = 1000};
  time_bins.add({.op = trace::Op::sample, .gauges = &gauges}, Actor::other);
  for (int i = 0; i < 1000; ++i) {
    time_bins.add({.time = Time(i * 1s),
                   .op = trace::Op::device_write,
                   .outcome = {.duration = 900ms, .service = 250ms}},
                  Actor::wal);
  }
  time_bins.close(Time(1000s));
  TimeBins::Bin sum;
  for (const TimeBins::Bin& bin : time_bins.bins()) sum += bin;
  CHECK(time_bins.bins().size() <= 64);
  CHECK(time_bins.bins().size() >= 32);
  CHECK(sum.busy[Actor::wal] == Approx(250));
  CHECK(sum.dirty == Approx(1000 * 1000));
}

TEST_CASE("a steady gauge reads the same in the last time bin") {
  const Time end(GENERATE(820s, 830s, 840s));
  TimeBins time_bins(Time(), Time::max(), 64);
  const Gauges gauges{.dirty = 1000};
  time_bins.add({.op = trace::Op::sample, .gauges = &gauges}, Actor::other);
  time_bins.close(end);
  for (const TimeBins::Bin& bin : time_bins.bins()) CHECK(bin.dirty / bin.seconds == Approx(1000));
}

TEST_CASE("a calm run's card points at nothing, and the top of the page has every caveat") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 3, 10);
  test::change_results(dir / "results", [](Results& results) {
    results.runs[0].flags = {{RunFlag::cpu_bound, "the CPUs were busy"}};
  });
  const std::string html = html_of(dir, "results");
  const auto finding = nlohmann::json::parse(data_in(html, "run-0"))["finding"];
  CHECK_THAT(finding["text"], Catch::StartsWith("No stall"));
  CHECK(finding["spans"].empty());
  CHECK_THAT(nlohmann::json::parse(data_in(html, "index"))["caveats"].dump(),
             Contains("is flagged cpu-bound: the CPUs were busy") &&
                 Contains("sorted-3: Its 50 tps are far from"));
}

TEST_CASE("the trade-off of a search has its trials, and a bound that follows from the start") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 1, 10);
  test::write_sweep(dir / "results/search");
  test::change_results(dir / "results", [](Results& results) {
    results.arms = {kStartArm, kBestArm};
    for (RunResult& run : results.runs) run.arm = run.arm == "sorted" ? kBestArm : kStartArm;
    results.searched = {"clients"};
    results.goal = {"clients"};
    results.require = {"tps > +15%"};
    results.search.candidate = {{"clients", "8"}};
  });
  const auto plot =
      nlohmann::json::parse(data_in(html_of(dir, "results"), "index"))["tradeOffs"].at(0);
  CHECK(plot["required"].at(0) == Approx(115));
  REQUIRE(plot["dots"].size() == 6);
  for (const auto& dot : plot["dots"]) CHECK(dot["chosen"] == (dot["x"] == 8));
}

TEST_CASE("a log that cannot be read costs a run its finding and its p99, and not its plots") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 1, 10);
  write_file(dir / "results/runs/unsorted-1/transactions-clients.1", "not a log\n");
  const auto run = nlohmann::json::parse(data_in(html_of(dir, "results"), "run-0"));
  CHECK_THAT(run["finding"]["text"],
             Contains("not looked for") && Contains("transactions-clients.1"));
  CHECK_THAT(run["warnings"].dump(), Contains("Its p99 is not drawn"));
  CHECK(run["clouds"][0]["seen"] == 10);
}

TEST_CASE("on the real device, a report calls only the times of requests measured") {
  const test::TempDir dir;
  test::TraceScript(dir / "trace", "policy=noop\ndevice=real\n")
      .add({.op = trace::Op::device_write,
            .parts = 2,
            .length = 8192,
            .outcome = {.duration = 1ms, .service = 1ms}});
  const std::string run = data_in(html_of(dir, "trace"), "run-0");
  CHECK_THAT(run, Contains(R"(ms","measured"],["device writes","1","modelled"])"));
  CHECK_THAT(run, Contains(R"(["writes merged into each","2.00","modelled"])"));
  CHECK_THAT(run, Contains("order modelled, times measured"));
}

TEST_CASE("a checkpoint that never ended is shaded up to its checkpointer's last call") {
  const test::TempDir dir;
  {
    test::TraceScript script(dir / "trace");
    script.add({.op = trace::Op::mark, .detail = 1, .process = script.process("untitled")});
    script.wait(2s);
    script.call("untitled", trace::Op::write, "base/5/100", {0, 8192});
    script.wait(60s);
    script.call("cp", trace::Op::fsync, "copy");
  }
  const auto run = nlohmann::json::parse(data_in(html_of(dir, "trace"), "run-0"));
  CHECK(run["phases"].at(0).at(2) == Approx(2).margin(0.001));
}

TEST_CASE("a report names the real filesystem above the model, and says that it was shrunken") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 1, 10);
  test::change_results(dir / "results", [](Results& results) {
    results.runs[0].environment["stack"] = "xfs";
    results.runs[1].shrink_size = 10;
  });
  const auto runs = nlohmann::json::parse(data_in(html_of(dir, "results"), "index"))["runs"];
  CHECK(runs[0]["machine"] == "the host's own xfs above a modelled disk");
  CHECK(runs[1]["machine"] == "a modelled disk, policy noop, shrunken");
}

TEST_CASE("assumed machines have names of their own, and a slow one is no odd run") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 3, 10);
  const auto last_run = [&] {
    return nlohmann::json::parse(data_in(html_of(dir, "results"), "index"))["runs"].back();
  };
  CHECK(last_run()["flags"].size() == 1);
  test::change_results(dir / "results", [](Results& results) {
    for (RunResult& run : results.runs) run.assumed["disks"] = {std::to_string(8 - 2 * run.repeat)};
  });
  CHECK(last_run()["flags"].empty());
  CHECK_THAT(last_run()["provenance"], Catch::EndsWith("assumed machine 3: disks=2"));
}

TEST_CASE("a replay shows none of the recording's pace") {
  const test::TempDir dir;
  test::write_server_trace(dir / "live");
  test::replay_slowly(dir / "live", dir / "slow");
  for (const std::string name : {"live", "slow"}) {
    const bool paced = name == "live";
    const auto run = nlohmann::json::parse(data_in(html_of(dir, name), "run-0"));
    CHECK(run["series"].contains("WAL flushes") == paced);
    CHECK(run["series"].contains("written checkpointer") == paced);
    const auto json = [&](const std::vector<std::string>& words) {
      return nlohmann::json::parse(test::output_of(test::run_orderfs(words)));
    };
    CHECK(json({"stats", dir / name, "--json"})["checkpoints"][0]["write_s"].is_number() == paced);
    auto diff = json({"diff", dir / "live", dir / name, "--json"});
    CHECK(diff["app"]["written_bytes_per_s"]["b"].is_number() == paced);
    CHECK(diff["checkpoints"]["mean_write_s"]["b"].is_number() == paced);
  }
}

TEST_CASE("traces of machines with one name are told apart by their settings") {
  const test::TempDir dir;
  test::TraceScript(dir / "a", "policy=noop\ndevice=disk\ndevice.rpm=7200\nqueue.size=8\n")
      .wait({});
  test::TraceScript(dir / "b", "policy=noop\ndevice=disk\ndevice.rpm=3000\nqueue.size=8\n")
      .wait({});
  test::output_of(test::run_orderfs({"report", dir / "a", dir / "b", "-o", dir / "report.html"}));
  const auto index = nlohmann::json::parse(data_in(read_file(dir / "report.html"), "index"));
  CHECK(index["runs"][1]["provenance"] ==
        "recorded · a modelled disk, policy noop · device.rpm=3000");
}

TEST_CASE("the headline picture has the verdicts, and a mark where each write went") {
  const test::TempDir dir;
  test::write_sweep(dir / "results");
  const std::string svg = html_of(dir, "results", {.format = Format::svg});
  CHECK_THAT(svg, Contains("+20.0% (95% interval +15.0% to +25.0%, 2 pairs): faster") &&
                      Contains("+12.0% to +32.0%: moved most by cpu.cores"));

  // The second path in the checkpointer's colour is the sorted run's: ten blocks, one a second.
  const std::size_t path = svg.find("stroke='#d55e00'", svg.find("stroke='#d55e00'") + 1);
  const std::size_t start = svg.find("d='M", path) + 4;
  std::vector<std::pair<int, int>> marks;
  for (const auto mark :
       split(std::string_view(svg).substr(start, svg.find('\'', start) - start), 'M')) {
    marks.emplace_back(std::stoi(std::string(mark)),
                       std::stoi(std::string(mark.substr(mark.find(' ')))));
  }
  REQUIRE(marks.size() == 10);
  for (std::size_t i = 1; i < marks.size(); ++i) {
    CHECK(marks[i].first - marks[i - 1].first == Approx(450.0 / 20).margin(1));
    CHECK(marks[i - 1].second - marks[i].second == Approx(220.0 / 10).margin(1));
  }
  CHECK_THAT(test::run_orderfs({"report", dir / "results", "-o", dir / "a.png"}).err,
             Contains("name a .svg file"));
}

TEST_CASE("a checkpoint counts although it was marked a moment before the window opened") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 1, 10);
  const auto checkpoints_from = [&dir](const std::string& from) {
    return nlohmann::json::parse(data_in(html_of(dir, "results", {.selection = {.from = from}}),
                                         "run-0"))["checkpoints"]
        .size();
  };
  CHECK(checkpoints_from("2001ms") == 1);
  CHECK(checkpoints_from("3s") == 0);
}

TEST_CASE("each run keeps to its share of the report, and a shorter stretch gets more detail") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 2, 5000);
  const std::string html = html_of(dir, "results", {.data_limit = 80 * kKiB});
  for (const char* id : {"run-0", "run-3"}) {
    CHECK(data_in(html, id).size() <= 20 * kKiB);
    CHECK(data_in(html, id).size() > 5 * kKiB);
  }
  const auto stretch = nlohmann::json::parse(data_in(
      html_of(dir, "results", {.selection = {.from = "4s", .to = "4999ms", .runs = {"sorted-2"}}}),
      "run-0"));
  CHECK(stretch["begin"] == 4);
  CHECK(stretch["clouds"][0]["seen"] == 500);
}

TEST_CASE("a run whose trace is gone is flagged, and other bad input is refused") {
  const test::TempDir dir;
  test::write_experiment(dir / "results", 1, 10);
  const auto report = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"report", "-o", dir / "report.html"});
    const test::Finished finished = test::run_orderfs(arguments);
    return std::to_string(finished.status) + " " + finished.err;
  };
  const std::string trace = dir / "results/sorted";
  CHECK_THAT(report({dir / "missing"}), Catch::StartsWith("1 ") && Contains("missing"));
  CHECK_THAT(report({dir / "results/runs"}),
             Catch::StartsWith("1 ") && Contains("holds no results.json"));
  CHECK_THAT(report({trace, "--from", "1h"}), Catch::StartsWith("1 ") && Contains("ends at"));
  CHECK_THAT(report({trace, dir / "results"}), Catch::StartsWith("2 "));
  CHECK_THAT(report({dir / "results", "--run", "sorted-2"}), Contains("did you mean 'sorted-1'"));
  CHECK_FALSE(std::filesystem::exists(dir / "report.html"));

  std::filesystem::remove(dir / "results/runs/sorted-1/trace");
  CHECK_THAT(report({dir / "results"}), Catch::StartsWith("0 ") && Contains("without its trace"));
  CHECK_THAT(data_in(read_file(dir / "report.html"), "index"), Contains("Its trace is not shown"));
}

}  // namespace orderfs::stats::report

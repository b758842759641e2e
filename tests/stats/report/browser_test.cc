// What a report says, on the screen and in the images that it saves.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "tests/stats/report/page.h"
#include "tests/support/mount.h"

namespace orderfs::test {
namespace {

using Catch::Contains;

// Each line of an SVG file's text, as the browser reads it, with a space after it.
std::string words_of_image(ReportPage& page, const std::filesystem::path& image) {
  page.open(image);
  REQUIRE(page.evaluate("document.querySelector('parsererror')").is_null());
  CHECK(page.each("svg:root > text",
                  "it.getBoundingClientRect().right < "
                  "it.ownerSVGElement.width.baseVal.value")
            .dump()
            .find("false") == std::string::npos);
  return fmt::format("{} ", fmt::join(page.texts("text"), " "));
}

// From 0 for black to 1 for white.
double brightness(ReportPage& page, const std::string& selector, const std::string& property) {
  return page.evaluate(selector, "getComputedStyle(it)." + property +
                                     ".match(/\\d+/g).reduce((sum, part) => sum + part / 765, 0)");
}

}  // namespace

TEST_CASE("in a browser, a verdict on p99 leads to the stall, and Back and a bookmark follow") {
  ReportPage page(kPhone);
  write_stalled_experiment(page / "results");
  page.show({"results"});
  CHECK(page.text(".arms") ==
        "Arms: unsorted (server.checkpoint_sort = off); sorted (no keys of its own)");
  CHECK(page.text(".load") == "Load: clients = 8");
  CHECK(page.texts(".plots h3").at(0) == "Transaction latency");
  CHECK(page.texts("#latency-by-percentile text.x") ==
        std::vector<std::string>{"p50", "p99", "max"});

  // All but its times, which count from the measurement, is what `explain` says.
  const std::string explained =
      output_of(run_orderfs({"explain", page / "results/runs/sorted-1", "--json"}));
  const nlohmann::json episode = nlohmann::json::parse(explained).at("episodes").at(0);
  const std::string card = ".card:nth-child(2)";
  CHECK_THAT(page.text(card + " p"),
             Catch::StartsWith("1 stall, 5.00 to 5.40 s: transactions took up to 400 ms"));
  page.click(card + " p button");
  CHECK(page.shows({2.7, 7.7}));
  const std::string plot = plot_of("transaction-latency", 2);
  CHECK(page.in_sight(plot + " .area"));
  CHECK(page.text(plot + " .label") == "stall: " + episode.at("cause").get<std::string>());
  CHECK(page.evaluate(plot + " .finding", "it.getBoundingClientRect().right") ==
        Approx(page.at(plot, 5.4).x).margin(2));
  for (const auto& [seconds, p99] : {std::pair(4.5, "9 ms"), std::pair(5.5, "400 ms")}) {
    page.tap(page.at(plot, seconds));
    CHECK_THAT(page.text(plot + " .readout"), Contains(std::string("p99 of 1 s bins ") + p99));
  }
  const auto edge = [&](const std::string& selector, const std::string& side) -> double {
    return page.evaluate(selector, "it.getBoundingClientRect()." + side);
  };
  CHECK(edge(plot + " .area", "top") - edge(plot + " .caption", "bottom") <
        edge(plot + " .caption", "top") -
            edge(plot_of("transaction-latency", 1) + " .graph", "bottom"));

  const std::string bookmark = page.evaluate("location.hash");
  page.back();
  CHECK(page.shows({0, 20}));
  page.open(page / "report.html", bookmark);
  CHECK(page.shows({2.7, 7.7}));
  CHECK(page.in_sight(plot + " .area"));
  page.check_no_problems();
}

TEST_CASE("in a browser, four traces say where they come from, and share their tables") {
  ReportPage page(Screen{.width = 1280});
  write_server_trace(page / "live");
  replay_slowly(page / "live", page / "slow");
  output_of(run_orderfs({"replay", page / "live", "--profile", "nvme", "-o", page / "fast"}));
  write_checkpoint_trace(page / "other", true, 10);
  page.show({"live", "slow", "fast", "other"});

  const std::vector<std::string> origins = page.texts(".card .remark");
  REQUIRE(origins.size() == 4);
  CHECK(origins[0] == "recorded · the host's own disk, with no model");
  CHECK_THAT(origins[1], Catch::StartsWith("replay of live · a modelled hdd-7200"));
  CHECK_THAT(origins[2], Catch::StartsWith("replay of live · a modelled nvme"));
  CHECK_THAT(page.text(".card"), Contains("WAL sync, 99th percentile"));

  // The replay's disk works on after the last call of the unfinished checkpoint.
  const double last_call = traced(page / "slow", trace::Op::write).back().seconds;
  REQUIRE(traced(page / "slow", trace::Op::device_write).back().seconds > last_call + 0.6);
  const std::string plot = plot_of("as-issued", 2);
  const double shaded_to = page.evaluate(plot + " .writing", "it.getBoundingClientRect().right");
  CHECK(shaded_to == Approx(page.at(plot, last_call).x).margin(2));

  page.point(page.painted(plot, "checkpointer").at(0));
  CHECK_THAT(page.text(plot + " .readout"),
             Contains("pgbench_accounts") && Contains("device 0 at"));
  CHECK(page.in_sight(plot + " .readout"));
  CHECK(page.evaluate(plot + " .readout", "it.scrollWidth <= it.clientWidth"));

  const std::string tables = page.text("main");
  const std::size_t figures = tables.find("\nFigures\n");
  CHECK_THAT(
      tables.substr(figures),
      Contains("\nwhole checkpoints\t1 (measured)\t1 (replayed)\t1 (replayed)\t1 (measured)"));
  const std::size_t flushes = tables.find("Slowest WAL flushes");
  const std::size_t syncs = tables.find("Slowest syncs of other files");
  CHECK_THAT(tables.substr(flushes, syncs - flushes), Contains("400 ms") && !Contains("450 ms"));
  CHECK_THAT(tables.substr(syncs, figures - syncs), Contains("450 ms") && !Contains("pg_wal"));
  page.check_no_problems();
}

TEST_CASE("in a browser, a sweep shows each metric with its interval and its range") {
  ReportPage page;
  write_sweep(page / "results");
  change_results(page / "results", [](stats::Results& results) {
    results.require = {"latency_p99_ms < 300", "tps > +20%"};
  });
  page.show({"results"});

  // Each requirement is a line: 300 lies between the arms' 230 and 322, and +20% is the middle dot.
  const auto heights = [&page](const std::string& selector) -> std::vector<double> {
    return page.each(selector, "it.getBBox().y + it.getBBox().height / 2");
  };
  const auto [top, bottom] = std::ranges::minmax(heights("#p99-latency-against-clients circle"));
  CHECK((bottom - heights("#p99-latency-against-clients .required").at(0)) / (bottom - top) ==
        Approx(70.0 / 92).margin(0.03));
  CHECK(heights("#change-in-tps .required").at(0) ==
        Approx(heights("#change-in-tps circle").at(1)).margin(1));

  CHECK(page.texts(".outcome h3") == std::vector<std::string>{"p99 latency", "Throughput"});
  CHECK_THAT(page.text("#p99-latency"),
             Contains("322 ms") && Contains("+40.0%\t+20.0% to +60.0%\t\tslower"));
  CHECK_THAT(page.text("#throughput"),
             Contains("95% interval\tover the assumed machines") && Contains("1, 1 failed") &&
                 Contains("+20.0%\t+15.0% to +25.0%\t+12.0% to +32.0%\tfaster") &&
                 Contains("moved most by cpu.cores (+10.0 points from 2 to 16)"));
  CHECK_THAT(page.text("main"), Contains("a machine of its own: cpu.cores from 2 to 16."));
  CHECK_THAT(page.text(".card"), Contains("230.0 ms\np99 latency"));
  CHECK(page.each(".dot", "1").size() == 2 * 11);
  CHECK(page.overlaps(".dot") == 0);

  // The ends of each band, line and dot, read off the chart's axis.
  CHECK(page.texts("#change-in-tps text.x") == std::vector<std::string>{"4", "8", "16"});
  const nlohmann::json ends = page.each("#change-in-tps .interval > :not(title)", R"({
    const [a, b] = [...it.closest('.graph').querySelectorAll('text.y')].map((label) =>
        ({y: label.y.baseVal[0].value - 4, value: parseFloat(label.textContent)}));
    const {y, height} = it.getBBox();
    return (it.tagName === 'circle' ? [y + height / 2] : [y + height, y])
        .map((edge) => Math.round(a.value + (edge - a.y) * (b.value - a.value) / (b.y - a.y)));
  })");
  CHECK(ends.dump() == "[[2,22],[5,15],[10],[12,32],[15,25],[20],[32,52],[35,45],[40]]");

  page.click("#throughput a[href='#point=1']");
  CHECK_THAT(page.text(plot_of("as-written", 2) + " .caption"),
             Contains("sorted, run 1 (clients=8)"));

  page.show({"results", "--run=sorted-3"});
  CHECK_THAT(page.text(".outcome tbody"), Contains("clients=8"));
  page.check_no_problems();
}

TEST_CASE("in a browser, the first screen and a saved image stand alone") {
  ReportPage page(Screen{.width = 1280, .height = 720});
  write_experiment(page / "results", 1, 1000);
  write_server_trace(page / "live");
  std::filesystem::remove(page / "results/runs/sorted-1/trace");
  replay_slowly(page / "live", page / "results/runs/sorted-1/trace");
  page.show({"results"});
  CHECK_THAT(page.text(".machines"), Contains("a modelled hdd-7200"));
  CHECK(page.in_sight(".machines"));

  page.click("#as-written .toggle:nth-of-type(4)");
  page.click("#as-written [title$=PNG]");
  const std::string png = read_file(page.saved("as-written.png"));
  CHECK(png.starts_with("\x89PNG"));
  CHECK(png.size() > 30'000);  // a blank one has less than 10,000
  page.click("#as-written [title$=SVG]");
  const std::filesystem::path svg = page.saved("as-written.svg");
  page.check_no_problems();

  CHECK_THAT(words_of_image(page, svg),
             Contains("checkpointer backends background writer (hidden: WAL) "));

  output_of(run_orderfs({"report", page / "results", "-o", page / "headline.svg"}));
  for (const std::filesystem::path& image : {svg, page / "headline.svg"}) {
    CHECK_THAT(words_of_image(page, image),
               Contains("</script><b>title</b> ") && Contains("a modelled hdd-7200") &&
                   Contains("sorted, run 1") && Contains("place in the files") &&
                   Contains("time from the start of the measurement") &&
                   Contains("checkpoint writing checkpoint syncing"));
  }
}

TEST_CASE("in a browser, a report fits a phone and follows the dark theme") {
  ReportPage page(kPhone);
  write_sweep(page / "results");
  page.show({"results"});
  const std::string too_wide = "document.documentElement.scrollWidth > 390 || innerWidth > 390";
  CHECK(page.evaluate(too_wide) == false);
  CHECK_THAT(page.text("#throughput"), Contains("+12.0% to +32.0% (over the assumed machines)"));
  CHECK(page.each(".outcome td, .card, .graph", "it.getBoundingClientRect().right > 390")
            .dump()
            .find("true") == std::string::npos);
  page.show_server();
  CHECK(page.evaluate(too_wide) == false);

  for (const bool dark : {true, false}) {
    CAPTURE(dark);
    page.show_on({.dark = dark});
    page.reload();
    const double paper = brightness(page, "body", "backgroundColor");
    CHECK((paper < 0.5) == dark);
    CHECK(std::abs(brightness(page, ".writing", "fill") - paper) < 0.1);
    CHECK(std::abs(brightness(page, ".card p", "color") - paper) > 0.7);
    CHECK(std::abs(brightness(page, "text.x", "fill") - paper) > 0.5);
  }
  page.check_no_problems();
}

TEST_CASE("in a browser, the names and marks of a real mount stay text") {
  const std::string names[] = {"<script>", "=1+1", "<img src=x onerror=fail()>", "<!--\xff\x01"};
  const std::string mark = "</script><script>fail()</script>";
  Mount mount({"--profile", "nvme"});
  for (const std::string& name : names) {
    const Fd file(::open((mount / name).c_str(), O_WRONLY | O_CREAT, 0600));
    REQUIRE(write_all(file.get(), std::string(64 * kKiB, 'x')) == 0);
    REQUIRE(::fsync(file.get()) == 0);
  }
  output_of(mount.command("mark", {mark}));
  mount.unmount();

  ReportPage page;
  TraceScript(page / "<i>empty").wait({});
  page.show({mount.trace(), "<i>empty"});
  const auto check_named = [&names](const std::string& text) {
    CHECK_THAT(text, Contains(names[0]) && Contains(names[1]) && Contains(names[2]) &&
                         Contains("<!--\\xff") && Contains("<i>empty"));
  };
  check_named(page.text("main"));
  CHECK(page.each("main script, img, i", "1").empty());
  page.click("#as-written [title$=SVG]");
  const std::filesystem::path svg = page.saved("as-written.svg");
  page.check_no_problems();

  page.evaluate("{ document.body.appendChild(document.createElement('script')).text = 'fail()'; }");
  CHECK(page.problems().size() == 1);  // so the test would have seen that

  output_of(run_orderfs({"report", mount.trace(), page / "<i>empty", "-o", page / "headline.svg"}));
  for (const std::filesystem::path& image : {svg, page / "headline.svg"}) {
    check_named(words_of_image(page, image));
    CHECK(page.each("script, img, i", "1").empty());
  }
}

}  // namespace orderfs::test

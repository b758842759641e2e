// What a report says of the place that its reader points at.
#include <cmath>

#include "tests/stats/report/page.h"

namespace orderfs::test {
namespace {

using Catch::Contains;

// Whether the trace has what a readout such as "3.20 s: checkpointer · TABLE, block 7" names.
bool names_one_of(const std::string& readout, const std::vector<Traced>& events) {
  return std::ranges::any_of(events, [&](const Traced& one) {
    const std::string place =
        one.table.empty() ? "a WAL segment at"
                          : fmt::format("{}, block {} ", one.table, one.event.offset / 8192);
    return std::abs(std::stod(readout) - one.seconds) < 0.006 &&
           (readout + " ").find(fmt::format("s: {} · {}", one.role, place)) != std::string::npos;
  });
}

double distance_to(const std::vector<Pixel>& pixels, Pixel from) {
  double least = 1e9;
  for (const Pixel& to : pixels) least = std::min(least, std::hypot(to.x - from.x, to.y - from.y));
  return least;
}

}  // namespace

TEST_CASE("in a browser, a reading of TPS names the time that it is of, and a stall shows") {
  ReportPage page;
  write_experiment(page / "results", 1, 10);
  // Of 20,000 bins the report itself joins some, and of 500 only the page does.
  const int bins = GENERATE(500, 20'000);
  const std::string width = bins == 500 ? "40 ms" : "1 ms";
  change_results(page / "results", [&](stats::Results& results) {
    for (stats::RunResult& run : results.runs) {
      run.bins = {.start_s = 10, .width_s = 20.0 / bins, .tps = std::vector(bins, 1000.0)};
      run.bins.tps[bins * 51 / 100] = 100;
    }
  });
  page.show({"results"});
  const std::string plot = plot_of("transactions-a-second", 1);
  page.point(page.at(plot, 10.2));
  const std::string readout = page.text(plot + " .readout");
  CHECK_THAT(readout,
             Contains("lowest " + width + " bin 100,") && !Contains(" " + width + " bins"));
  CHECK_THAT(page.text("#transactions-a-second .legend"), !Contains(width + " bins"));
  if (bins > 500) return;
  CHECK_THAT(readout, Contains("160 ms bins 775"));
  for (int i = 0; i < 3; ++i) page.click("[aria-label='Zoom in']");
  page.point(page.at(plot, 10.22));
  CHECK_THAT(page.text(plot + " .readout"), Contains(": 40 ms bins 100, 10 s bins 100"));
  CHECK_THAT(page.text("#transactions-a-second .legend"),
             Contains("40 ms bins") && !Contains("lowest"));
  page.check_no_problems();
}

TEST_CASE("in a browser, a shrunken run is shown at full size, and without what does not convert") {
  ReportPage page;
  write_sweep(page / "results");
  change_results(page / "results", [](stats::Results& results) {
    for (stats::RunResult& run : results.runs) {
      run.shrink_size = 30;
      run.shrink_time = 3;
    }
  });
  page.show({"results"});
  CHECK_THAT(page.text("#p99-latency"),
             Contains("No verdict, as it does not convert") && !Contains("%\t+"));
  CHECK_THAT(page.text("#throughput"), Contains("1,100") && Contains("+20.0%\t+15.0% to +25.0%"));
  CHECK_THAT(page.text("main"), !Contains("322") && !Contains("Longest sync") &&
                                    !Contains("Slowest") && !Contains("Transaction latency"));
  CHECK(page.shows({0, 60}));
  const std::string plot = plot_of("transactions-a-second", 1);
  page.point(page.at(plot, 40));
  CHECK_THAT(page.text(plot + " .readout"), Contains("3 s bins 1,000, 30 s bins 1,000"));
  page.check_no_problems();
}

TEST_CASE("in a browser, pointing names the nearest write of the trace, or nothing") {
  ReportPage page;
  page.show_server();

  const std::string written = plot_of("as-written", 1);
  const std::vector<Pixel> mark = page.painted(written, "backends");
  REQUIRE(mark.size() >= 4);
  for (const Pixel& pixel : mark) {
    page.point(pixel);
    CHECK(page.text(written + " .readout") == "16.10 s: backends · pgbench_history, block 0");
  }
  page.click("#as-written .toggle:nth-of-type(2)");  // hides the backends
  page.point(mark[0]);
  CHECK(page.text(written + " .readout").empty());

  for (const bool issued : {false, true}) {
    const std::string plot = issued ? plot_of("as-issued", 2) : written;
    const std::vector<Traced> events = issued ? traced(page / "slow", trace::Op::device_write)
                                              : traced(page / "live", trace::Op::write);
    const std::vector<Pixel> marks = page.painted(plot, "checkpointer");
    const std::vector<Pixel> any = page.painted(plot);
    const Seconds shown = page.time_shown();
    const Pixel corner = page.place(plot + " .area", 0, 0);
    const Pixel opposite = page.place(plot + " .area", 1, 1);
    const double per_pixel = (shown.to - shown.from) / (opposite.x - corner.x);
    std::mt19937 random(1);
    int empty = 0;
    for (int i = 0; i < 24; ++i) {
      const Pixel near = marks.at(random() % marks.size());
      const Pixel pixel{std::clamp(near.x + (i % 2 == 0 ? 2 : -25), corner.x + 1, opposite.x - 2),
                        std::clamp(near.y - 2, corner.y + 1, opposite.y - 2)};
      page.point(pixel);
      const std::string readout = page.text(plot + " .readout");
      CAPTURE(issued, i, readout);
      if (readout.empty()) {
        CHECK(distance_to(any, pixel) > 3);
        ++empty;
        continue;
      }
      CHECK(distance_to(any, pixel) < 8);
      CHECK(names_one_of(readout, events));
      CHECK(std::stod(readout) ==
            Approx(shown.from + (pixel.x - corner.x) * per_pixel).margin(8 * per_pixel));
    }
    CHECK(empty > 2);
  }

  page.point(page.at(plot_of("longest-sync", 1), 7.4));
  CHECK_THAT(page.text(plot_of("longest-sync", 1) + " .readout"), Contains("WAL 400 ms"));
  page.check_no_problems();
}

TEST_CASE("in a browser, keys reach the menus, the legends and each write of the plots") {
  ReportPage page;
  write_server_trace(page / "live");
  for (const char* name : {"b", "c"}) write_checkpoint_trace(page / name, true, 10);
  page.show({"live", "b", "c"});

  page.tab_to("#column-2");
  page.press("ArrowUp");
  page.press("ArrowUp");
  CHECK(page.evaluate("document.activeElement.id") == "column-2");
  CHECK(page.text(plot_of("as-written", 3) + " .caption") == "live");

  const std::string plot = plot_of("as-written", 1);
  page.tab_to("#as-written .toggle:nth-of-type(4)");
  REQUIRE(page.text(":focus") == "WAL");
  CHECK(!page.painted(plot, "WAL").empty());
  page.press("Enter");
  CHECK(page.painted(plot, "WAL").empty());

  page.tab_to(plot + " .area");
  std::vector<Traced> writes = traced(page / "live", trace::Op::write);
  std::erase_if(writes, [](const Traced& one) { return one.role == "WAL"; });
  for (const int i : {0, 1, 2, 3}) {
    page.press("ArrowRight");
    CHECK(names_one_of(page.text(plot + " .readout"), {writes[i]}));
  }
  page.press("ArrowLeft");
  CHECK(names_one_of(page.text(plot + " .readout"), {writes[2]}));

  const Seconds whole = page.time_shown();
  const double pivot = writes[2].seconds;
  page.press("+");
  CHECK(page.shows({pivot / 2, (pivot + whole.to) / 2}));
  page.press("ArrowRight", Held::shift);
  CHECK(page.shows({pivot / 2 + whole.to / 8, (pivot + whole.to) / 2 + whole.to / 8}));
  page.press("0");
  CHECK(page.shows(whole));

  const std::size_t quick = traced(page / "live", trace::Op::fdatasync).size() - 1;
  CHECK_THAT(page.text("#wal-flush-time"), Contains(fmt::format("3 ms\t{}", quick)));
  page.check_no_problems();
}

TEST_CASE("in a browser, a finger reads with a tap, scrolls with a swipe and zooms with a pinch") {
  ReportPage page(kPhone);
  page.show_server();
  const std::string plot = plot_of("as-written", 1);
  const Seconds whole = page.time_shown();

  const Pixel mark = page.painted(plot, "backends").at(0);
  page.tap({mark.x + 1, mark.y + 3});
  CHECK(page.text(plot + " .readout") == "16.10 s: backends · pgbench_history, block 0");
  CHECK(page.in_sight(plot + " .readout"));

  const std::size_t pixels = page.painted(plot).size();
  const Pixel middle = page.place(plot + " .area");
  const double before = page.evaluate("scrollY");
  page.swipe({{middle, {middle.x + 4, middle.y - 150}}});
  CHECK(page.evaluate("scrollY") > before + 80);
  CHECK(page.shows(whole));
  CHECK(page.painted(plot).size() == pixels);

  const auto at = [&](double share) { return page.place(plot + " .area", share); };
  page.swipe({{at(0.35), at(0.2)}, {at(0.65), at(0.8)}});
  CHECK(page.shows({whole.to / 4, whole.to * 3 / 4}));
  page.swipe({{at(0.7), at(0.3)}});
  CHECK(page.shows({whole.to * 0.45, whole.to * 0.95}));
  page.check_no_problems();
}

}  // namespace orderfs::test

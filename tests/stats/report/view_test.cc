// How a report's plots zoom and pan, and how the page keeps its reader's place.
#include <set>

#include "tests/stats/report/page.h"

namespace orderfs::test {
namespace {

using Catch::Contains;

// Of the checkpointer's pixels, the share on the line from the bottom at 2 s to the top at 12 s.
double share_on_diagonal(ReportPage& page, const std::string& plot) {
  const std::vector<Pixel> pixels = page.painted(plot, "checkpointer");
  const Pixel start = page.at(plot, 2, 1);
  const Pixel end = page.at(plot, 12, 0);
  const auto near = std::ranges::count_if(pixels, [&](const Pixel& pixel) {
    return std::abs((pixel.x - start.x) / (end.x - start.x) -
                    (pixel.y - start.y) / (end.y - start.y)) < 0.03;
  });
  return static_cast<double>(near) / static_cast<double>(pixels.size());
}

std::vector<std::string> heights_shown(ReportPage& page, const std::string& figure, int column) {
  return page.texts(plot_of(figure, column) + " text.y");
}

}  // namespace

TEST_CASE("in a browser, a report draws the order, zooms and drills down") {
  ReportPage page;
  write_experiment(page / "results", 3, 1000);
  page.show({"results"});

  CHECK(page.text("h1") == "</script><b>title</b>");
  CHECK(page.text(".run-index summary") == "Index of 6 runs, 1 flagged");
  for (const char* figure : {"as-written", "as-issued"}) {
    CHECK(share_on_diagonal(page, plot_of(figure, 1)) < 0.15);
    CHECK(share_on_diagonal(page, plot_of(figure, 2)) > 0.99);
  }

  const std::string plot = plot_of("as-written", 1);
  CHECK(page.shows({0, 20}));
  page.drag({page.at(plot, 6), page.at(plot, 10)});
  CHECK(page.shows({6, 10}));
  page.click(plot + " .area", 2);
  CHECK(page.shows({0, 20}));

  page.click("a[href$='arm=sorted']");
  CHECK_THAT(page.text(".run-index"),
             Contains("50 tps are far from the median") && !Contains("unsorted"));
  page.click(".run-index tbody tr a");  // the flagged run comes first
  CHECK_THAT(page.text("h1"), Contains("sorted › run 3"));
  page.click("a[href*='checkpoint=']");
  CHECK_THAT(page.text("h1"), Contains("run 3 › checkpoint 1"));
  CHECK_THAT(page.text("tbody"), Contains("time\t1,000\t100%\t100%"));
  CHECK(page.shows({1.7, 12.3}));
  page.check_no_problems();
}

TEST_CASE("in a browser, a pan moves all plots alike, and stops where the run does") {
  ReportPage page;
  write_experiment(page / "results", 1, 1000);
  page.show({"results"});
  const std::string map = plot_of("as-written", 1);
  const std::string tps = plot_of("transactions-a-second", 2);
  const auto in = [&](const std::string& plot, double across, double down) {
    return page.place(plot + " .area", across, down);
  };

  page.drag({page.at(map, 2), page.at(map, 6)});
  page.drag({in(map, 0.75, 0.5), in(map, 0.25, 0.5)}, Held::shift);
  CHECK(page.shows({4, 8}));
  for (int i = 0; i < 2; ++i) page.drag({in(tps, 0.1, 0.9), in(tps, 0.9, 0.1)}, Held::shift);
  CHECK(page.shows({0, 4}));
  for (const int column : {1, 2}) {
    CHECK(heights_shown(page, "transactions-a-second", column).at(0) == "0");
  }

  // The table has 1,000 blocks of 8 kB, so its lowest quarter ends just below 2 MB.
  page.drag({in(map, 0.5, 0.75), in(map, 0.5, 0.5)});
  const std::vector<std::string> zoomed = heights_shown(page, "as-written", 1);
  CHECK(zoomed == std::vector<std::string>{"2 MB", "2.5 MB", "3 MB", "3.5 MB"});
  for (int i = 0; i < 2; ++i) page.drag({in(map, 0.5, 0.9), in(map, 0.5, 0.1)}, Held::shift);
  for (const int column : {1, 2}) {
    CHECK(heights_shown(page, "as-written", column) ==
          std::vector<std::string>{"0", "512 kB", "1 MB", "1.5 MB"});
  }
  page.check_no_problems();
}

TEST_CASE("in a browser, the view outlasts a reload, a bookmark, another column and Back") {
  ReportPage page;
  write_experiment(page / "results", 2, 1000);
  page.show({"results"});
  const std::string plot = plot_of("as-written", 1);
  page.drag({page.at(plot, 6), page.at(plot, 10)});
  page.drag({page.place(plot + " .area", 0.5, 0.2), page.place(plot + " .area", 0.5, 0.6)});
  const std::vector<std::string> heights = heights_shown(page, "as-written", 1);
  page.tab_to("#as-issued select");
  page.press("ArrowDown");
  page.click("#as-written .toggle");

  const auto check_view = [&](const char* after) {
    CAPTURE(after);
    CHECK(page.shows({6, 10}));
    CHECK(heights_shown(page, "as-written", 2) == heights);
    CHECK_THAT(page.text(plot_of("as-issued", 1) + " .axes"), Contains("place in the files"));
    CHECK(page.painted(plot).empty());
  };
  check_view("nothing");
  page.reload();
  check_view("a reload");
  page.open(page / "report.html", page.evaluate("location.hash"));
  check_view("a bookmark");

  const std::string second = plot_of("as-written", 2) + " .caption";
  const std::string before = page.text(second);
  page.tab_to("#column-1");
  page.press("ArrowUp");
  CHECK(page.text(second) != before);
  check_view("another column");
  page.back();
  CHECK(page.text(second) == before);

  const std::string link = "a[href*='checkpoint=']";
  page.place(link);
  const double scrolled = page.evaluate("scrollY");
  REQUIRE(scrolled > 500);
  page.click(link);
  CHECK(page.evaluate("scrollY") == 0);
  page.back();
  CHECK(page.evaluate("scrollY") == Approx(scrolled).margin(1));
  check_view("Back");

  page.open(page / "report.html", "#time=9_x&written=5_1e999&columns=77&hide=nobody");
  CHECK(page.shows({0, 20}));
  page.check_no_problems();
}

TEST_CASE("in a browser, no label repeats or covers another or the plot, however deep the zoom") {
  ReportPage page;
  page.show_server();
  const std::string plot = plot_of("as-written", 1);
  CHECK_THAT(page.text(plot + " .axes"), Contains("the load changes, step 1"));
  CHECK(page.texts(plot + " .key span") == std::vector<std::string>{"1 pgbench_accounts_pkey",
                                                                    "2 pgbench_accounts",
                                                                    "3 a WAL segment"});
  page.point(page.painted(plot, "backends").at(0));
  page.tab_to(plot + " .area");

  for (int round = 0; round < 5; ++round) {
    CAPTURE(round);
    CHECK(page.overlaps(plot + " :is(.label, .area, .key)") == 0);
    for (const std::string& axis :
         {plot + " text.x", plot + " text.y", plot_of("as-issued", 2) + " text.y"}) {
      const std::vector<std::string> labels = page.texts(axis);
      CAPTURE(labels);
      CHECK(labels.size() >= 2);
      CHECK(std::set(labels.begin(), labels.end()).size() == labels.size());
      CHECK(page.overlaps(axis) == 0);
    }
    page.tab_to(plot_of("as-issued", 2) + " .area");
    page.press("]]]]]]");
    page.click(plot + " .area");
    page.press("++++++]]]");
  }
  const Seconds deepest = page.time_shown();
  CHECK(deepest.to - deepest.from < 1e-4);
  page.check_no_problems();
}

}  // namespace orderfs::test

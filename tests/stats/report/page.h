// A report in a browser. It is read as a person would read it, from its text, its axes and its
// pixels, and never from the data that it carries.
#pragma once

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/stats/report/experiment.h"
#include "tests/stats/report/server_trace.h"
#include "tests/support/browser.h"

namespace orderfs::test {

inline constexpr Screen kPhone{.width = 390, .height = 800, .touch = true};

struct Seconds {
  double from = 0;
  double to = 0;
};

class ReportPage : public Browser {
 public:
  using Browser::Browser;

  // Where the test keeps its input.
  std::filesystem::path operator/(const std::string& name) const { return dir_ / name; }

  // Makes the report of these inputs, and opens it.
  void show(const std::vector<std::string>& inputs) {
    std::vector<std::string> arguments = {"report", "-o", dir_ / "report.html"};
    for (const std::string& input : inputs) {
      arguments.push_back(input.starts_with('-') ? input : (dir_ / input).string());
    }
    output_of(run_orderfs(arguments));
    open(dir_ / "report.html");
  }

  // The server's trace as `live`, beside its replay as `slow`.
  void show_server() {
    write_server_trace(dir_ / "live");
    replay_slowly(dir_ / "live", dir_ / "slow");
    show({"live", "slow"});
  }

  std::string text(const std::string& selector) {
    return evaluate(selector, "it instanceof HTMLElement ? it.innerText : it.textContent");
  }

  std::vector<std::string> texts(const std::string& selector) {
    return each(selector, "it.textContent");
  }

  nlohmann::json each(const std::string& selector, const std::string& expression) {
    return evaluate(fmt::format("[...document.querySelectorAll({})].map((it) => {})",
                                nlohmann::json(selector).dump(), expression));
  }

  // What the labels of the time axes say, which must be the same under every plot.
  Seconds time_shown() {
    const nlohmann::json spans = each(".plots .graph", R"({
      const {left, right} = it.querySelector('.area').getBoundingClientRect();
      const [a, b] = [...it.querySelectorAll('text.x')].map((label) => {
        const box = label.getBoundingClientRect();
        return {x: box.left + box.width / 2, time: parseFloat(label.textContent)};
      }).filter((_, i, all) => i === 0 || i === all.length - 1);
      return [left, right].map((x) => a.time + (x - a.x) * (b.time - a.time) / (b.x - a.x));
    })");
    const Seconds first{spans.at(0).at(0), spans.at(0).at(1)};
    for (const nlohmann::json& span : spans) {
      const double pixel = (first.to - first.from) / 200;
      REQUIRE(span[0] == Approx(first.from).margin(pixel));
      REQUIRE(span[1] == Approx(first.to).margin(pixel));
    }
    return first;
  }

  // The plots show this stretch, to within a few pixels.
  bool shows(const Seconds& wanted) {
    const Seconds shown = time_shown();
    UNSCOPED_INFO("the plots show " << shown.from << " to " << shown.to);
    return std::max(std::abs(shown.from - wanted.from), std::abs(shown.to - wanted.to)) <
           (wanted.to - wanted.from) / 40;
  }

  // The place of a time in a plot, by its axis.
  Pixel at(const std::string& plot, double seconds, double down = 0.5) {
    const Seconds shown = time_shown();
    return place(plot + " .area", (seconds - shown.from) / (shown.to - shown.from), down);
  }

  // The pixels of a picture that have a role's colour, as the legend gives it, or any colour.
  std::vector<Pixel> painted(const std::string& plot, const std::string& role = "") {
    const Pixel corner = place(plot + " .area", 0, 0);
    const nlohmann::json found = evaluate(plot + " canvas", fmt::format(R"({{
      const entry = [...it.closest('figure').querySelectorAll('.toggle')]
          .find((one) => one.textContent === '{}');
      const colour = entry ? getComputedStyle(entry.firstChild).backgroundColor.match(/\d+/g) : [];
      const copy = new OffscreenCanvas(it.width, it.height).getContext('2d');
      copy.drawImage(it, 0, 0);
      const {{data}} = copy.getImageData(0, 0, it.width, it.height);
      const pixels = [];
      for (let i = 0; 4 * i < data.length; i++) {{
        if (data[4 * i + 3] > 0 && colour.every((part, j) => Math.abs(data[4 * i + j] - part) < 12)) {{
          pixels.push(i % it.width, Math.floor(i / it.width));
        }}
      }}
      return pixels;
    }})",
                                                                        role));
    std::vector<Pixel> pixels;
    for (std::size_t i = 0; i < found.size(); i += 2) {
      pixels.push_back({corner.x + found[i].get<double>(), corner.y + found[i + 1].get<double>()});
    }
    return pixels;
  }

  // It is wholly on the screen, and nothing covers its middle.
  bool in_sight(const std::string& selector) {
    return evaluate(selector, R"({
      const {left, right, top, bottom} = it.getBoundingClientRect();
      return left >= 0 && right <= document.documentElement.clientWidth && top >= 0 &&
          bottom <= innerHeight && right > left &&
          (getComputedStyle(it).pointerEvents === 'none' ||
           it.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2)));
    })");
  }

  // How many pairs of these elements cover each other.
  int overlaps(const std::string& selector) {
    const nlohmann::json boxes = each(
        selector,
        "(({left, right, top, bottom}) => [left, right, top, bottom])(it.getBoundingClientRect())");
    int count = 0;
    for (auto a = boxes.begin(); a != boxes.end(); ++a) {
      count += std::count_if(boxes.begin(), a, [&](const nlohmann::json& b) {
        return (*a)[0] < b[1] && b[0] < (*a)[1] && (*a)[2] < b[3] && b[2] < (*a)[3];
      });
    }
    return count;
  }

  // Of all that happened since the browser started.
  void check_no_problems() { CHECK_THAT(problems(), Catch::Equals(std::vector<std::string>())); }

 private:
  TempDir dir_;
};

// A selector for a figure's plot in a column, which counts from 1.
inline std::string plot_of(const std::string& figure, int column) {
  return fmt::format("#{} .plot:nth-child({})", figure, column);
}

}  // namespace orderfs::test

#include "tests/support/browser.h"

#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/support/browser_driver.h"

namespace orderfs::test {
namespace {

using nlohmann::json;

constexpr int kStepsOfStroke = 6;

BrowserKey browser_key(const std::string& name) {
  constexpr BrowserKey kNamed[] = {{"Tab", 9, "", "\ue004"},       {"Enter", 13, "\r", "\ue006"},
                                   {"Shift", 16, "", "\ue008"},    {"ArrowLeft", 37, "", "\ue012"},
                                   {"ArrowUp", 38, "", "\ue013"},  {"ArrowRight", 39, "", "\ue014"},
                                   {"ArrowDown", 40, "", "\ue015"}};
  for (const BrowserKey& key : kNamed) {
    if (name == key.name) return key;
  }
  return {name.c_str(), 0, name.c_str(), name.c_str()};
}

void hold(BrowserDriver& driver, Held held, Motion motion) {
  if (held == Held::shift) driver.key(motion, browser_key("Shift"));
}

Pixel along(const Stroke& stroke, int step) {
  const double share = static_cast<double>(step) / kStepsOfStroke;
  return {stroke.from.x + share * (stroke.to.x - stroke.from.x),
          stroke.from.y + share * (stroke.to.y - stroke.from.y)};
}

}  // namespace

Browser::Browser(const Screen& screen) {
  const char* chosen = std::getenv("ORDERFS_TEST_BROWSER");
  const std::string name = chosen != nullptr ? chosen : "chromium";
  if (name != "chromium" && name != "firefox") {
    throw Error("ORDERFS_TEST_BROWSER is '{}', and not chromium or firefox", name);
  }
  std::filesystem::create_directory(home_ / "saved");
  driver_ = (name == "firefox" ? start_firefox : start_chromium)(home_.path());
  show_on(screen);
}

Browser::~Browser() = default;

void Browser::show_on(const Screen& screen) { driver_->show_on(screen); }

void Browser::open(const std::filesystem::path& file, const std::string& fragment) {
  if (driver_->evaluate("location.protocol") == "file:") driver_->navigate("about:blank");
  driver_->navigate("file://" + file.string() + fragment);
}

void Browser::reload() { driver_->reload(); }

void Browser::back() {
  evaluate(
      "new Promise((done) => {"
      "  window.addEventListener('hashchange', () => done(true));"
      "  history.back(); })");
}

json Browser::evaluate(const std::string& expression) {
  return driver_->evaluate(
      "new Promise((next) => requestAnimationFrame(() => setTimeout(next))).then(() => " +
      expression + ")");
}

json Browser::evaluate(const std::string& selector, const std::string& expression) {
  return evaluate(
      fmt::format("((it) => {})(document.querySelector({}))", expression, json(selector).dump()));
}

Pixel Browser::place(const std::string& selector, double across, double down) {
  const json box = evaluate(selector, R"({
    const {top, bottom} = it.getBoundingClientRect();
    if (top < 100 || bottom > innerHeight) it.scrollIntoView({block: 'center'});
    const {x, y, width, height} = it.getBoundingClientRect();
    return [x, y, width, height];
  })");
  return {box[0].get<double>() + across * box[2].get<double>(),
          box[1].get<double>() + down * box[3].get<double>()};
}

void Browser::point(Pixel pixel) { driver_->mouse(Motion::move, pixel); }

void Browser::click(const std::string& selector, int times) {
  const Pixel pixel = place(selector);
  point(pixel);
  driver_->click(pixel, times);
}

void Browser::drag(const Stroke& stroke, Held held) {
  hold(*driver_, held, Motion::press);
  point(stroke.from);
  driver_->mouse(Motion::press, stroke.from);
  point(along(stroke, kStepsOfStroke / 2));
  point(stroke.to);
  driver_->mouse(Motion::release, stroke.to);
  hold(*driver_, held, Motion::release);
}

void Browser::tap(Pixel pixel) {
  for (const Motion motion : {Motion::press, Motion::release}) {
    evaluate("0");
    driver_->fingers(motion, {pixel});
  }
}

void Browser::swipe(const std::vector<Stroke>& strokes) {
  const auto touch = [&](Motion motion, int step) {
    std::vector<Pixel> pixels;
    pixels.reserve(strokes.size());
    for (const Stroke& stroke : strokes) pixels.push_back(along(stroke, step));
    evaluate("0");
    driver_->fingers(motion, pixels);
  };
  touch(Motion::press, 0);
  for (int step = 1; step <= kStepsOfStroke; ++step) touch(Motion::move, step);
  ::usleep(200'000);  // fingers that leave at speed would fling the page on
  touch(Motion::release, kStepsOfStroke);
}

void Browser::press(const std::string& key, Held held) {
  hold(*driver_, held, Motion::press);
  driver_->key(Motion::press, browser_key(key));
  driver_->key(Motion::release, browser_key(key));
  hold(*driver_, held, Motion::release);
}

void Browser::tab_to(const std::string& selector) {
  const std::string there = "document.activeElement.matches(" + json(selector).dump() + ")";
  for (int presses = 0; driver_->evaluate(there) == false; ++presses) {
    if (presses == 100) throw Error("Tab does not reach {}", selector);
    press("Tab");
  }
}

// Browsers write under another name, and Firefox holds the place with an empty file.
std::filesystem::path Browser::saved(const std::string& name) {
  std::filesystem::path file = home_ / "saved" / name;
  for (int waits = 0; !std::filesystem::exists(file) || std::filesystem::is_empty(file); ++waits) {
    if (waits == 3000) throw Error("the page did not save {}", name);
    ::usleep(20'000);
  }
  return file;
}

std::vector<std::string> Browser::problems() {
  evaluate("0");
  return driver_->problems();
}

}  // namespace orderfs::test

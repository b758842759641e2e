// A headless browser with one page, worked as a person would: its input passes through the
// browser's own handling of mouse, fingers and keys. browser.py does that, with Selenium. Every
// method throws Error.
#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/fd.h"
#include "tests/support/temp_dir.h"

namespace orderfs::test {

// From the top left corner of the screen.
struct Pixel {
  double x = 0;
  double y = 0;
};

struct Stroke {
  Pixel from;
  Pixel to;
};

struct Screen {
  int width = 1400;
  int height = 1000;
  bool touch = false;
  bool dark = false;
};

enum class Held : std::uint8_t { nothing, shift };

class Browser {
 public:
  explicit Browser(const Screen& screen = {});
  Browser(const Browser&) = delete;
  ~Browser();

  void show_on(const Screen& screen);
  // Loads the page anew, as a bookmark would. `fragment` is empty or starts with '#'.
  void open(const std::filesystem::path& file, const std::string& fragment = "");
  void reload();
  // To an earlier fragment of the same page.
  void back();

  // The value of a JavaScript expression, once the page has drawn what came before.
  nlohmann::json evaluate(const std::string& expression);
  // The same, with the first element that the CSS selector finds as `it`.
  nlohmann::json evaluate(const std::string& selector, const std::string& expression);
  // Scrolls that element on screen if need be, and gives a place in it by shares of its size.
  Pixel place(const std::string& selector, double across = 0.5, double down = 0.5);

  void point(Pixel pixel);
  void click(const std::string& selector, int times = 1);
  void drag(const Stroke& stroke, Held held = Held::nothing);

  void tap(Pixel pixel);
  // A stroke for each finger.
  void swipe(const std::vector<Stroke>& strokes);

  // By its name in KeyboardEvent.key; or each of some letters.
  void press(const std::string& key, Held held = Held::nothing);
  // Presses Tab until the focus is on an element that the selector finds.
  void tab_to(const std::string& selector);

  // Waits for the page to save a file of this name.
  std::filesystem::path saved(const std::string& name);

  // Errors and warnings of the page, and requests for anything but an opened file.
  std::vector<std::string> problems();

 private:
  // A method of browser.py's Page, and its arguments.
  nlohmann::json call(const nlohmann::json& words);

  TempDir home_;
  Fd channel_;  // the driver closes the browser and ends when this does
  pid_t driver_ = 0;
};

}  // namespace orderfs::test

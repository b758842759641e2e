// What differs between browsers: how each is started and spoken to. Tests use browser.h.
#pragma once

#include <sys/types.h>

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/fd.h"
#include "tests/support/browser.h"

namespace orderfs::test {

struct BrowserKey {
  const char* name;       // as KeyboardEvent.key has it
  int code;               // Windows' virtual key, for Chromium
  const char* text;       // what it types
  const char* webdriver;  // its character in WebDriver's table
};

enum class Motion : std::uint8_t { press, move, release };

class BrowserDriver {
 public:
  virtual ~BrowserDriver() = default;

  virtual void show_on(const Screen& screen) = 0;
  // These return when the page has loaded.
  virtual void navigate(const std::string& url) = 0;
  virtual void reload() = 0;
  // Waits for the expression's promise.
  virtual nlohmann::json evaluate(const std::string& expression) = 0;

  virtual void mouse(Motion motion, Pixel pixel) = 0;
  // In quick succession, however busy the host is. The mouse is at the pixel already.
  virtual void click(Pixel pixel, int times) = 0;
  virtual void fingers(Motion motion, const std::vector<Pixel>& pixels) = 0;
  virtual void key(Motion motion, const BrowserKey& key) = 0;

  virtual std::vector<std::string> problems() = 0;
};

// Both keep their files in `home`, and save downloads in its folder `saved`.
std::unique_ptr<BrowserDriver> start_chromium(const std::filesystem::path& home);
std::unique_ptr<BrowserDriver> start_firefox(const std::filesystem::path& home);

// A browser's process, with its output in HOME/log.
class BrowserProcess {
 public:
  // `inherited` become its descriptors from 3 on, so they must all be higher than those.
  BrowserProcess(const std::filesystem::path& home, std::vector<std::string> command,
                 const std::vector<int>& inherited = {});
  BrowserProcess(const BrowserProcess&) = delete;
  ~BrowserProcess();

  // Appends the next bytes that the browser sends. Throws Error, with the log, if none come.
  void read_more(const Fd& from, std::string& unread) const;

 private:
  std::filesystem::path log_;
  pid_t pid_ = 0;
};

}  // namespace orderfs::test

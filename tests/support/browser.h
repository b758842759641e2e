// Headless Chromium with one page, driven through its DevTools protocol over a pipe. Every method
// throws Error, also when the browser does not answer in time.
#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/fd.h"
#include "tests/support/temp_dir.h"

namespace orderfs::test {

class Browser {
 public:
  Browser();
  ~Browser();

  // Returns when the page has loaded.
  void open(const std::filesystem::path& file);
  // The value of a JavaScript expression, once the page has handled what came before.
  nlohmann::json evaluate(const std::string& expression);

  // With the mouse, on the first element that the CSS selector finds. Places are shares of its
  // width, at half its height.
  void click(const std::string& selector, int times = 1);
  void drag(const std::string& selector, double from, double to);

  // Waits for the page to save a file, and returns its content.
  std::string download();

  // Console errors and warnings, exceptions, and requests for anything but an opened file.
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  nlohmann::json call(const std::string& method, const nlohmann::json& parameters);
  nlohmann::json receive();
  void notice(const std::string& method, const nlohmann::json& parameters);
  void mouse(const std::string& type, const std::string& selector, double place, int count);
  void stop();

  TempDir home_;
  pid_t pid_ = 0;
  Fd commands_;
  Fd replies_;
  std::string unread_;
  std::string session_;
  std::string url_;
  std::string downloaded_;
  int last_id_ = 0;
  bool loaded_ = false;
  std::vector<std::string> problems_;
};

}  // namespace orderfs::test

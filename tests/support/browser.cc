#include "tests/support/browser.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/support/programs.h"

namespace orderfs::test {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pixel, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stroke, from, to)

Browser::Browser(const Screen& screen) {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw Error("socketpair: {}", errno_text(errno));
  channel_.reset(ends[0]);
  Fd its(ends[1]);
  // Debian's Selenium is for Debian's Python.
  std::string words[] = {"env",
                         "HOME=" + home_.path().string(),
                         "TMPDIR=" + home_.path().string(),
                         "/usr/bin/python3",
                         source_dir() / "tests/support/browser.py",
                         home_.path()};
  char* argv[std::size(words) + 1] = {};
  for (std::size_t i = 0; i < std::size(words); ++i) argv[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int fd : {0, 1}) posix_spawn_file_actions_adddup2(&actions, its.get(), fd);
  const int error = ::posix_spawnp(&driver_, argv[0], &actions, nullptr, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run the browser's driver: {}", errno_text(error));
  its.reset();
  show_on(screen);
}

Browser::~Browser() {
  channel_.reset();
  ::waitpid(driver_, nullptr, 0);
}

json Browser::call(const json& words) {
  const std::string line = words.dump() + "\n";
  ::send(channel_.get(), line.data(), line.size(), MSG_NOSIGNAL);
  std::string answer;
  while (!answer.ends_with('\n')) {
    char buffer[65536];
    const ssize_t length = ::read(channel_.get(), buffer, sizeof buffer);
    if (length <= 0) throw Error("the browser's driver gave up on {}", line);
    answer.append(buffer, length);
  }
  return json::parse(answer);
}

void Browser::show_on(const Screen& screen) {
  call({"show_on", screen.width, screen.height, screen.touch, screen.dark});
}

void Browser::open(const std::filesystem::path& file, const std::string& fragment) {
  call({"open", file, fragment});
}

void Browser::reload() { call(json::array({"refresh"})); }

void Browser::back() { call(json::array({"back"})); }

json Browser::evaluate(const std::string& expression) { return call({"evaluate", expression}); }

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

void Browser::point(Pixel pixel) { call({"point", pixel}); }

void Browser::click(const std::string& selector, int times) {
  call({"click", place(selector), times});
}

void Browser::drag(const Stroke& stroke, Held held) { call({"drag", stroke, held == Held::shift}); }

void Browser::tap(Pixel pixel) { call({"swipe", std::vector<Stroke>{{pixel, pixel}}, 0}); }

void Browser::swipe(const std::vector<Stroke>& strokes) { call({"swipe", strokes, 6}); }

void Browser::press(const std::string& key, Held held) {
  call({"press", key, held == Held::shift});
}

void Browser::tab_to(const std::string& selector) {
  if (call({"tab_to", selector}) == false) throw Error("Tab does not reach {}", selector);
}

// The browser writes under another name until it has it all.
std::filesystem::path Browser::saved(const std::string& name) {
  std::filesystem::path file = home_ / "saved" / name;
  for (int waits = 0; !std::filesystem::exists(file); ++waits) {
    if (waits == 3000) throw Error("the page did not save {}", name);
    ::usleep(20'000);
  }
  return file;
}

std::vector<std::string> Browser::problems() { return call(json::array({"problems"})); }

}  // namespace orderfs::test

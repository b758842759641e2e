// Chromium, driven through its DevTools protocol over a pipe.
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/support/browser_driver.h"

namespace orderfs::test {
namespace {

using nlohmann::json;

// Sockets, because they can be written without SIGPIPE.
struct ChromiumChannel {
  ChromiumChannel() {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw Error("socketpair: {}", errno_text(errno));
    }
    ours.reset(ends[0]);
    its.reset(::fcntl(Fd(ends[1]).get(), F_DUPFD_CLOEXEC, 10));
  }

  Fd ours;
  Fd its;
};

std::vector<std::string> chromium_command(const std::filesystem::path& home) {
  std::vector<std::string> words = {"chromium",
                                    "--headless",
                                    "--disable-gpu",
                                    "--disable-quic",
                                    "--no-first-run",
                                    "--disable-background-networking",
                                    "--disable-component-update",
                                    "--disable-sync",
                                    "--no-startup-window",
                                    "--remote-debugging-pipe",
                                    "--user-data-dir=" + (home / "profile").string()};
  if (::geteuid() == 0) words.emplace_back("--no-sandbox");
  return words;
}

class Chromium final : public BrowserDriver {
 public:
  Chromium(const std::filesystem::path& home, ChromiumChannel commands, ChromiumChannel replies)
      : process_(home, chromium_command(home), {commands.its.get(), replies.its.get()}),
        commands_(std::move(commands.ours)),
        replies_(std::move(replies.ours)) {
    replies.its.reset();
    call("Browser.setDownloadBehavior", {{"behavior", "allow"}, {"downloadPath", home / "saved"}});
    const json target = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
    session_ =
        call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}}).at("sessionId");
    for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
  }

  void show_on(const Screen& screen) override {
    call("Emulation.setDeviceMetricsOverride", {{"width", screen.width},
                                                {"height", screen.height},
                                                {"deviceScaleFactor", 1},
                                                {"mobile", screen.touch}});
    call("Emulation.setTouchEmulationEnabled", {{"enabled", screen.touch}, {"maxTouchPoints", 2}});
    const json theme = {{"name", "prefers-color-scheme"},
                        {"value", screen.dark ? "dark" : "light"}};
    call("Emulation.setEmulatedMedia", {{"features", json::array({theme})}});
  }

  void navigate(const std::string& url) override {
    file_ = url.substr(0, url.find('#'));
    load("Page.navigate", {{"url", url}});
  }

  void reload() override { load("Page.reload", json::object()); }

  json evaluate(const std::string& expression) override {
    const json reply =
        call("Runtime.evaluate",
             {{"expression", expression}, {"awaitPromise", true}, {"returnByValue", true}});
    if (reply.contains("exceptionDetails")) throw Error("{}: {}", expression, reply.dump());
    return reply.at("result").value("value", json());
  }

  void mouse(Motion motion, Pixel pixel) override { send_mouse(motion, pixel, 1); }

  void click(Pixel pixel, int times) override {
    for (int count = 1; count <= times; ++count) {
      send_mouse(Motion::press, pixel, count);
      send_mouse(Motion::release, pixel, count);
    }
  }

  void fingers(Motion motion, const std::vector<Pixel>& pixels) override {
    constexpr const char* kTypes[] = {"touchStart", "touchMove", "touchEnd"};
    json points = json::array();
    for (const Pixel& pixel : pixels) {
      points.push_back({{"id", points.size()}, {"x", pixel.x}, {"y", pixel.y}});
    }
    call("Input.dispatchTouchEvent",
         {{"type", kTypes[static_cast<int>(motion)]},
          {"touchPoints", motion == Motion::release ? json::array() : points}});
  }

  void key(Motion motion, const BrowserKey& key) override {
    constexpr int kShiftBit = 8;
    const bool down = motion == Motion::press;
    if (key.name == std::string_view("Shift")) modifiers_ = down ? kShiftBit : 0;
    call("Input.dispatchKeyEvent", {{"type", down ? "keyDown" : "keyUp"},
                                    {"key", key.name},
                                    {"text", down ? key.text : ""},
                                    {"windowsVirtualKeyCode", key.code},
                                    {"modifiers", modifiers_}});
  }

  std::vector<std::string> problems() override { return problems_; }

 private:
  void send_mouse(Motion motion, Pixel pixel, int clicks) {
    constexpr const char* kTypes[] = {"mousePressed", "mouseMoved", "mouseReleased"};
    if (motion != Motion::move) pressed_ = motion == Motion::press;
    call("Input.dispatchMouseEvent",
         {{"type", kTypes[static_cast<int>(motion)]},
          {"x", pixel.x},
          {"y", pixel.y},
          {"button", pressed_ || motion == Motion::release ? "left" : "none"},
          {"modifiers", modifiers_},
          {"clickCount", clicks}});
  }

  void load(const std::string& method, const json& parameters) {
    loaded_ = false;
    call(method, parameters);
    while (!loaded_) receive();
  }

  json call(const std::string& method, const json& parameters = json::object()) {
    json command = {{"id", ++last_id_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) command["sessionId"] = session_;
    const std::string text = command.dump();
    // If the browser has gone, receive() says why.
    ::send(commands_.get(), text.c_str(), text.size() + 1, MSG_NOSIGNAL);
    for (;;) {
      const json message = receive();
      if (message.value("id", 0) != last_id_) continue;
      if (message.contains("error")) throw Error("{}: {}", method, message.dump());
      return message.at("result");
    }
  }

  json receive() {
    while (unread_.find('\0') == std::string::npos) process_.read_more(replies_, unread_);
    const std::size_t end = unread_.find('\0');
    json message = json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    if (message.contains("method")) notice(message.at("method"), message.at("params"));
    return message;
  }

  void notice(const std::string& method, const json& parameters) {
    if (method == "Page.loadEventFired") {
      loaded_ = true;
    } else if (method == "Network.requestWillBeSent") {
      const std::string url = parameters.at("request").at("url");
      if (url != file_ && !url.starts_with("data:")) problems_.push_back("a request for " + url);
    } else if (method == "Runtime.exceptionThrown" || method == "Runtime.consoleAPICalled" ||
               (method == "Log.entryAdded" && parameters.at("entry").at("level") != "verbose")) {
      problems_.push_back(parameters.dump());
    }
  }

  BrowserProcess process_;  // it shuts down when its commands end
  Fd commands_;
  Fd replies_;
  std::string unread_;
  std::string session_;
  std::string file_;
  int last_id_ = 0;
  int modifiers_ = 0;
  bool pressed_ = false;
  bool loaded_ = false;
  std::vector<std::string> problems_;
};

}  // namespace

std::unique_ptr<BrowserDriver> start_chromium(const std::filesystem::path& home) {
  return std::make_unique<Chromium>(home, ChromiumChannel(), ChromiumChannel());
}

}  // namespace orderfs::test

// Firefox, driven through Marionette, which is WebDriver's commands over a socket.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "tests/support/browser_driver.h"

namespace orderfs::test {
namespace {

using nlohmann::json;

std::vector<std::string> firefox_command(const std::filesystem::path& home) {
  const json preferences = {{"marionette.port", 0},
                            {"dom.w3c_touch_events.enabled", 1},
                            {"general.smoothScroll", false},
                            {"browser.download.folderList", 2},
                            {"browser.download.dir", home / "saved"},
                            {"browser.download.alwaysOpenPanel", false},
                            {"browser.download.viewableInternally.enabledTypes", ""}};
  std::string lines;
  for (const auto& [name, value] : preferences.items()) {
    lines += fmt::format("user_pref(\"{}\", {});\n", name, value.dump());
  }
  std::filesystem::create_directory(home / "profile");
  write_file(home / "profile/user.js", lines);
  return {"firefox-esr", "--headless",    "--marionette", "--remote-allow-system-access",
          "--profile",   home / "profile"};
}

// Firefox chooses a port, and names it in its profile.
Fd connect_to_marionette(const std::filesystem::path& home) {
  const std::filesystem::path file = home / "profile/MarionetteActivePort";
  for (int waits = 0; !std::filesystem::exists(file) || std::filesystem::is_empty(file); ++waits) {
    if (waits == 900) throw Error("Firefox did not start: {}", read_file(home / "log"));
    ::usleep(100'000);
  }
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(std::stoi(read_file(file))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  Fd fd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw Error("cannot reach Firefox: {}", errno_text(errno));
  }
  return fd;
}

class Firefox final : public BrowserDriver {
 public:
  explicit Firefox(const std::filesystem::path& home)
      : process_(home, firefox_command(home)), socket_(connect_to_marionette(home)) {
    receive();  // its greeting
    call("WebDriver:NewSession");
    call("WebDriver:SetWindowRect", {{"width", 2000}, {"height", 1300}});
  }
  ~Firefox() override { send(R"([0,0,"Marionette:Quit",{}])"); }

  // A window cannot be as narrow as a phone, so this sizes the page inside it.
  void show_on(const Screen& screen) override {
    in_window(R"(
        const [width, height, touch, dark] = arguments;
        const {style} = gBrowser.selectedBrowser;
        style.minWidth = style.maxWidth = `${width}px`;
        style.minHeight = style.maxHeight = `${height}px`;
        Services.prefs.setIntPref('ui.primaryPointerCapabilities', touch ? 1 : 6);
        Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', dark ? 0 : 1);)",
              {screen.width, screen.height, screen.touch, screen.dark});
  }

  void navigate(const std::string& url) override { call("WebDriver:Navigate", {{"url", url}}); }
  void reload() override { call("WebDriver:Refresh"); }
  json evaluate(const std::string& expression) override { return run("return " + expression); }

  void mouse(Motion motion, Pixel pixel) override {
    act("pointer", json::array({mouse_action(motion, pixel)}));
  }

  void click(Pixel pixel, int times) override {
    json actions;
    for (int i = 0; i < 2 * times; ++i) {
      actions.push_back(mouse_action(i % 2 == 0 ? Motion::press : Motion::release, pixel));
    }
    act("pointer", actions);
  }

  // WebDriver's touches would go straight to the page, past the part of Firefox that scrolls.
  void fingers(Motion motion, const std::vector<Pixel>& pixels) override {
    for (std::size_t id = 0; id < pixels.size(); ++id) {
      in_window(
          R"(
          const [id, lifts, x, y] = arguments;
          const {screenX, screenY} = gBrowser.selectedBrowser;
          windowUtils.sendNativeTouchPoint(
              id, lifts ? windowUtils.TOUCH_REMOVE : windowUtils.TOUCH_CONTACT,
              screenX + x, screenY + y, 1, 90, null);)",
          {id, motion == Motion::release, std::lround(pixels[id].x), std::lround(pixels[id].y)});
    }
  }

  void key(Motion motion, const BrowserKey& key) override {
    const json action = {{"type", motion == Motion::press ? "keyDown" : "keyUp"},
                         {"value", key.webdriver}};
    act("key", json::array({action}));
  }

  std::vector<std::string> problems() override {
    const char* script = R"(
        return Services.console.getMessageArray()
            .filter((one) => one instanceof Ci.nsIScriptError && one.sourceName.startsWith('file:'))
            .map(({message}) => message);)";
    return call("WebDriver:ExecuteScript", {{"script", script}, {"sandbox", "system"}}).at("value");
  }

 private:
  static json mouse_action(Motion motion, Pixel pixel) {
    if (motion == Motion::move) return {{"type", "pointerMove"}, {"x", pixel.x}, {"y", pixel.y}};
    return {{"type", motion == Motion::press ? "pointerDown" : "pointerUp"}, {"button", 0}};
  }

  void act(const std::string& type, const json& actions) {
    const json source = {{"type", type}, {"id", type}, {"actions", actions}};
    call("WebDriver:PerformActions", {{"actions", json::array({source})}});
  }

  json run(const std::string& script, const json& arguments = json::array()) {
    return call("WebDriver:ExecuteScript", {{"script", script}, {"args", arguments}}).at("value");
  }

  // Runs a script in Firefox's own window, and not in the page.
  void in_window(const std::string& script, const json& arguments) {
    call("Marionette:SetContext", {{"value", "chrome"}});
    run(script, arguments);
    call("Marionette:SetContext", {{"value", "content"}});
  }

  json call(const std::string& command, const json& parameters = json::object()) {
    send(json{0, ++last_id_, command, parameters}.dump());
    const json reply = receive();
    if (!reply.at(2).is_null()) throw Error("{} {}: {}", command, parameters.dump(), reply.dump());
    return reply.at(3);
  }

  // A message is its length, a colon, and JSON. If the browser has gone, receive() says why.
  void send(const std::string& body) {
    const std::string text = std::to_string(body.size()) + ":" + body;
    ::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL);
  }

  json receive() {
    while (unread_.find(':') == std::string::npos) process_.read_more(socket_, unread_);
    const std::size_t start = unread_.find(':') + 1;
    const std::size_t length = std::stoul(unread_);
    while (unread_.size() < start + length) process_.read_more(socket_, unread_);
    json message = json::parse(unread_.substr(start, length));
    unread_.erase(0, start + length);
    return message;
  }

  BrowserProcess process_;
  Fd socket_;
  std::string unread_;
  int last_id_ = 0;
};

}  // namespace

std::unique_ptr<BrowserDriver> start_firefox(const std::filesystem::path& home) {
  return std::make_unique<Firefox>(home);
}

}  // namespace orderfs::test

#include "tests/support/browser.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace orderfs::test {
namespace {

using nlohmann::json;

constexpr int kBrowserPatienceMs = 90'000;

// The ends of a channel, clear of descriptors 3 and 4, which the browser's must become. Sockets,
// because they can be written without SIGPIPE.
std::pair<Fd, Fd> browser_channel() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error("socketpair: {}", errno_text(errno));
  }
  const Fd low[] = {Fd(ends[0]), Fd(ends[1])};
  return {Fd(::fcntl(low[0].get(), F_DUPFD_CLOEXEC, 10)),
          Fd(::fcntl(low[1].get(), F_DUPFD_CLOEXEC, 10))};
}

pid_t spawn_browser(const TempDir& home, const Fd& commands, const Fd& replies) {
  std::vector<std::string> words = {"env",
                                    "HOME=" + home.path().string(),
                                    "chromium",
                                    "--headless",
                                    "--disable-gpu",
                                    "--disable-quic",
                                    "--no-first-run",
                                    "--disable-background-networking",
                                    "--disable-component-update",
                                    "--disable-sync",
                                    "--remote-debugging-pipe",
                                    "--window-size=1400,1000",
                                    "--user-data-dir=" + (home / "profile").string()};
  if (::geteuid() == 0) words.emplace_back("--no-sandbox");
  words.emplace_back("about:blank");
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const std::string log = home / "log";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  posix_spawn_file_actions_adddup2(&actions, commands.get(), 3);
  posix_spawn_file_actions_adddup2(&actions, replies.get(), 4);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error("cannot run chromium: {}", errno_text(error));
  return pid;
}

}  // namespace

Browser::Browser() {
  {
    auto [our_commands, its_commands] = browser_channel();
    auto [our_replies, its_replies] = browser_channel();
    pid_ = spawn_browser(home_, its_commands, its_replies);
    commands_ = std::move(our_commands);
    replies_ = std::move(our_replies);
  }
  try {
    call("Browser.setDownloadBehavior",
         {{"behavior", "allowAndName"}, {"downloadPath", home_.path()}, {"eventsEnabled", true}});
    const json target = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
    session_ =
        call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}}).at("sessionId");
    for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) {
      call(domain + ".enable", json::object());
    }
  } catch (...) {
    stop();
    throw;
  }
}

Browser::~Browser() { stop(); }

// The browser shuts down when its commands end.
void Browser::stop() {
  commands_.reset();
  for (int tenths = 0; ::waitpid(pid_, nullptr, WNOHANG) == 0; ++tenths) {
    if (tenths == 100) ::kill(pid_, SIGKILL);
    ::usleep(100'000);
  }
}

void Browser::open(const std::filesystem::path& file) {
  url_ = "file://" + file.string();
  loaded_ = false;
  call("Page.navigate", {{"url", url_}});
  while (!loaded_) receive();
}

json Browser::evaluate(const std::string& expression) {
  const json reply = call(
      "Runtime.evaluate",
      {{"expression", "new Promise((next) => setTimeout(next, 20)).then(() => " + expression + ")"},
       {"awaitPromise", true},
       {"returnByValue", true}});
  if (reply.contains("exceptionDetails")) throw Error("{}: {}", expression, reply.dump());
  return reply.at("result").value("value", json());
}

void Browser::mouse(const std::string& type, const std::string& selector, double place, int count) {
  const json box =
      evaluate(fmt::format("{{ const element = document.querySelector({});"
                           "   element.scrollIntoView({{block: 'center'}});"
                           "   return element.getBoundingClientRect().toJSON(); }}",
                           json(selector).dump()));
  call("Input.dispatchMouseEvent",
       {{"type", type},
        {"x", box.at("x").get<double>() + place * box.at("width").get<double>()},
        {"y", box.at("y").get<double>() + 0.5 * box.at("height").get<double>()},
        {"button", "left"},
        {"clickCount", count}});
}

void Browser::click(const std::string& selector, int times) {
  for (int count = 1; count <= times; ++count) {
    mouse("mousePressed", selector, 0.5, count);
    mouse("mouseReleased", selector, 0.5, count);
  }
}

void Browser::drag(const std::string& selector, double from, double to) {
  mouse("mousePressed", selector, from, 1);
  mouse("mouseMoved", selector, to, 0);
  mouse("mouseReleased", selector, to, 1);
}

std::string Browser::download() {
  while (downloaded_.empty()) receive();
  return read_file(home_ / std::exchange(downloaded_, ""));
}

json Browser::call(const std::string& method, const json& parameters) {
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

json Browser::receive() {
  while (unread_.find('\0') == std::string::npos) {
    pollfd wanted{.fd = replies_.get(), .events = POLLIN};
    char buffer[65536];
    const ssize_t length = ::poll(&wanted, 1, kBrowserPatienceMs) == 1
                               ? ::read(replies_.get(), buffer, sizeof buffer)
                               : 0;
    if (length <= 0) throw Error("chromium does not answer: {}", read_file(home_ / "log"));
    unread_.append(buffer, length);
  }
  const std::size_t end = unread_.find('\0');
  json message = json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  if (message.contains("method")) notice(message.at("method"), message.at("params"));
  return message;
}

void Browser::notice(const std::string& method, const json& parameters) {
  if (method == "Page.loadEventFired") {
    loaded_ = true;
  } else if (method == "Browser.downloadProgress") {
    if (parameters.at("state") == "completed") downloaded_ = parameters.at("guid");
  } else if (method == "Network.requestWillBeSent") {
    const std::string url = parameters.at("request").at("url");
    if (url != url_ && !url.starts_with("data:")) problems_.push_back("a request for " + url);
  } else if (method == "Runtime.exceptionThrown" || method == "Runtime.consoleAPICalled" ||
             (method == "Log.entryAdded" && parameters.at("entry").at("level") != "verbose")) {
    problems_.push_back(parameters.dump());
  }
}

}  // namespace orderfs::test

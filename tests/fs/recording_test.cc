#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/fs/files.h"
#include "tests/support/trace_file.h"

using namespace orderfs;
using namespace orderfs::test;

namespace {

// The CSV export's rows of one layer as "op pid path offset length".
std::vector<std::string> exported_rows(const Mount& mount, const std::string& layer) {
  std::istringstream lines(output_of(run_orderfs({"export", mount.trace(), "--format", "csv"})));
  std::vector<std::string> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    std::array<std::string, 9> cell;
    for (std::string& text : cell) std::getline(cells, text, ',');
    if (cell[2] != layer || cell[6].empty() || cell[3] == "land" || cell[3] == "remove") continue;
    const std::string who = cell[4] == std::to_string(::getpid()) ? "me" : cell[4];
    rows.push_back(fmt::format("{} {} {} {} {}", cell[3], who, cell[6], cell[7], cell[8]));
  }
  return rows;
}

}  // namespace

TEST_CASE("calls are recorded in order with their process and path") {
  Mount mount(under(GENERATE("passthrough", "elevator")));
  {
    const Fd fd = open_file(mount / "a");
    put(fd, 8192, pattern(8192));
    std::thread([&] { put(fd, 0, pattern(100)); }).join();
    must(::fsync(fd.get()));
    std::filesystem::rename(mount / "a", mount / "b");
    must(::ftruncate(fd.get(), 50));
    std::filesystem::remove(mount / "b");
  }
  mount.unmount();
  CHECK(exported_rows(mount, "app") ==
        std::vector<std::string>{"create me a 0 0", "write me a 8192 8192", "write me a 0 100",
                                 "fsync me a 0 0", "rename me a 0 0", "truncate me b 50 0",
                                 "unlink me b 0 0"});
}

TEST_CASE("bytes still held at the unmount show as device writes") {
  Mount mount(under("elevator", GENERATE(std::vector<std::string>{},
                                         std::vector<std::string>{"--profile", "hdd-7200"})));
  {
    const Fd fd = open_file(mount / "f");
    put(fd, 8192, pattern(8192));
    put(fd, 0, pattern(8192));
  }
  mount.unmount();
  CHECK_THAT(exported_rows(mount, "device"),
             Catch::VectorContains(std::string("write me f 0 16384")));
  CHECK(LoadedTrace(mount.trace()).complete);
}

TEST_CASE("files keep their identity when their directory is renamed") {
  Mount mount(under("elevator"));
  std::filesystem::create_directory(mount / "d");
  Fd fd = open_file(mount / "d/f");
  std::filesystem::rename(mount / "d", mount / "e");
  put(fd, 0, "x");
  fd.reset();
  mount.unmount();
  CHECK(exported_rows(mount, "app").back() == "write me e/f 0 1");
}

TEST_CASE("a process that takes a new title is recorded under it") {
  Mount mount(under("passthrough"));
  output_of(run({"bash", "-c", R"(exec >"$1"; echo one; exec -a "the new title" /bin/echo two)",
                 "bash", mount / "f"}));
  mount.unmount();
  std::string title;
  for (const LoadedTrace loaded(mount.trace()); const trace::Event& event : loaded.events) {
    if (event.op == trace::Op::process) title = event.text;
  }
  CHECK(title == "the new title two");
}

TEST_CASE("with reads traced every read is recorded") {
  Mount mount(under("noop", {"--reads", "traced"}));
  write_file(mount / "f", pattern(8192));
  for (int i = 0; i < 3; ++i) get(open_file(mount / "f"), 0, 8192);
  mount.unmount();
  CHECK(LoadedTrace(mount.trace()).count(trace::Op::read) == 3);
}

TEST_CASE("past the trace's limit writes succeed and the loss is shown") {
  Mount mount(under("passthrough", {"--trace-limit", "8kB"}));
  {
    const Fd fd = open_file(mount / "f");
    for (Bytes i = 0; i < 5000; ++i) put(fd, i * 7919 % 100'000, "x");
  }
  const auto summary = nlohmann::json::parse(output_of(mount.command("stats", {"--json"})));
  CHECK(summary.at("lost_events") > 0);
  CHECK_THAT(mount.command("status").out, Catch::Contains("missing from the trace"));
}

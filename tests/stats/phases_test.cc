// The segments that marks and `orderfs set` start.
#include <unistd.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <regex>

#include "stats/text/text.h"
#include "tests/stats/scene.h"
#include "tests/support/mount.h"

using namespace orderfs;
using namespace std::chrono_literals;
using Catch::Contains;
using test::Scene;

TEST_CASE("each phase has a row with the latency of its WAL flushes") {
  Scene scene;
  scene.sync(Scene::kBackend, Scene::kWal, 2ms);
  scene.mark("slow");
  scene.sync(Scene::kCheckpointer, Scene::kTable, 900ms);
  for (const Duration time : {5ms, 7ms, 40ms}) scene.sync(Scene::kBackend, Scene::kWal, time);
  const std::string text = stats::to_text(scene.summary());
  CHECK(std::regex_search(text, std::regex(R"(\(beginning\) +0 B +1( +2.00 ms){3})")));
  CHECK(std::regex_search(text, std::regex(R"(slow +0 B +3 +7.00 ms( +40.0 ms){2})")));
}

TEST_CASE("set --mark starts one phase, and warns only of what is new") {
  test::Mount mount({"--set", "policy=noop"});
  const auto set = [&](const std::vector<std::string>& arguments) {
    const test::Finished finished = mount.command("set", arguments);
    return std::to_string(finished.status) + " " + finished.err;
  };
  CHECK_THAT(set({"durability=backing-cache", "--mark", "quick \xff"}), Contains("throwaway"));
  CHECK_THAT(set({"policy=none of them", "--mark", "refused"}), Catch::StartsWith("2 "));
  CHECK_THAT(set({"policy=fifo", "--mark", std::string(2000, 'x')}), Contains("bytes at most"));
  CHECK(set({"policy=passthrough", "--mark", "direct"}) == "0 ");
  CHECK(set({"policy=passthrough", "--mark", "the same"}) == "0 ");
  mount.unmount();

  std::vector<std::string> phases;
  for (const stats::Segment& segment : stats::summarize(mount.trace()).segments) {
    phases.push_back(segment.text + "|" + segment.changes + "|" + segment.policy);
  }
  CHECK(phases == std::vector<std::string>{"||noop", "quick \xff|durability=backing-cache|noop",
                                           "direct|policy=passthrough|passthrough",
                                           "the same||passthrough"});
  const stats::Summary window = stats::summarize(mount.trace(), {"direct", "the same"});
  CHECK(window.segments.size() == 1);
  CHECK(window.settings.at("policy") == "passthrough");
  CHECK_FALSE(window.run.modelled);
}

TEST_CASE("a running mount is a source, and its trace is not called incomplete") {
  const test::Mount mount({"--profile", "nvme"});
  {
    const Fd file = test::create_trace_file(mount / "log");
    for (int i = 0; i < 1000; ++i) REQUIRE(::write(file.get(), "0123456789", 10) == 10);
    REQUIRE(::fdatasync(file.get()) == 0);
  }
  const auto json = nlohmann::json::parse(test::output_of(mount.command("stats", {"--json"})));
  CHECK(json["live"] == true);
  CHECK_THAT(json["warnings"].dump(), !Contains("incomplete"));
  // All the appends go out in one request, although only three of them dirtied a page.
  const auto& program = json["run"]["roles"]["other"];
  CHECK(program["app"]["writes"]["count"] >= 1000);  // the kernel may split one at a page's end
  CHECK(program["device"]["merge_ratio"] == program["app"]["writes"]["count"]);

  const test::Finished exported = mount.command("export", {"--format", "csv"});
  CHECK_THAT(exported.out, Contains(",fdatasync,"));
  CHECK(exported.err.empty());
  CHECK_THAT(test::output_of(mount.command("replay")), !Contains("still being written"));
  CHECK_THAT(test::output_of(mount.command("report", {"-o", "-"})), !Contains("is incomplete"));
  CHECK(mount.command("report", {"-o", mount.trace()}).status != 0);
  CHECK_THAT(test::output_of(test::run_orderfs({"stats", mount.trace()})), Contains("incomplete"));
}

#include <catch2/catch.hpp>
#include <random>

#include "tests/stats/scene.h"

using namespace orderfs;
using namespace std::chrono_literals;
using stats::Actor;
using test::Scene;

TEST_CASE("a write is compared with the same role's previous write to the same file") {
  Scene scene;
  scene.write(Scene::kCheckpointer, Scene::kTable, {10, 11});
  scene.write(Scene::kBackend, Scene::kTable, {0});
  scene.write(Scene::kCheckpointer, Scene::kIndex, {5, 5});
  scene.write(Scene::kCheckpointer, Scene::kTable, {12, 20, 3});
  scene.write(Scene::kBackend, Scene::kWal, {0, 1});
  const stats::Figures run = scene.summary().run;

  // Of 10>11, 11>12, 12>20, 20>3 and 5>5, three ascend and two are adjacent.
  const stats::Order& order = run.actors[Actor::checkpointer].written;
  CHECK(order.count == 7);
  CHECK(order.bytes == 7 * 8192);
  CHECK(order.ascending_share() == 0.6);
  CHECK(order.adjacent_share() == 0.4);
  CHECK(order.distance == (7 + 18 + 1) * 8192);
  CHECK(order.runs_by_length[0] == 4);
  CHECK(order.runs_by_length[1] == 1);
  CHECK(order.longest_run == 3);
  CHECK_FALSE(run.actors[Actor::backends].written.ascending_share());
  CHECK(run.actors[Actor::wal].written.adjacent == 1);
  CHECK(run.all.written.count == 10);
  CHECK(run.all.relation_written.count == 8);
  CHECK_FALSE(run.modelled);
}

TEST_CASE("a file that is renamed into a database begins a new run") {
  Scene scene;
  scene.write(Scene::kBackend, "import", {0});
  scene->add({.op = trace::Op::file, .file = scene->file("import"), .text = Scene::kTable});
  scene.write(Scene::kBackend, "import", {1});
  CHECK(scene.summary().run.all.relation_written.runs_by_length[0] == 1);
}

TEST_CASE("backends' extensions are told from their evictions") {
  Scene scene;
  scene->file(Scene::kTable, 10 * 8192);
  scene.write(Scene::kBackend, Scene::kTable, {3, 10, 11, 10});
  const stats::Activity backends = scene.summary().run.actors[Actor::backends];
  CHECK(backends.relation_written.count == 4);
  CHECK(backends.extensions == 2);
}

TEST_CASE("a request is compared with the previous one on its device, and charged to its origin") {
  Scene scene("policy=elevator\ndevice=disk\n");
  scene.issue(Scene::kCheckpointer, Scene::kTable, {0, 32 * kKiB}, 1ms);
  scene.issue(Scene::kBackend, Scene::kWal, {kGiB, 8 * kKiB}, 7ms, 1);
  scene.issue(Scene::kCheckpointer, Scene::kTable, {32 * kKiB, 16 * kKiB}, 2ms);
  scene.issue(Scene::kBackend, Scene::kIndex, {kMiB, 8 * kKiB}, 4ms);
  const Gauges gauges{.dirty = 5 * kMiB, .absorbed = 3 * kMiB};
  scene->add({.op = trace::Op::sample, .gauges = &gauges});
  const stats::Summary summary = scene.summary();

  const stats::Figures& run = summary.run;
  CHECK(run.actors[Actor::checkpointer].merge_ratio() == 3.0);
  CHECK(run.actors[Actor::checkpointer].issued.adjacent_share() == 1.0);
  CHECK(run.actors[Actor::checkpointer].device_time == 3ms);
  CHECK(run.actors[Actor::backends].issued.distance == kMiB - 48 * kKiB);
  CHECK(run.actors[Actor::wal].device_time == 7ms);
  CHECK(run.devices.at(0).busy == 7ms);
  CHECK(run.devices.at(1).requests() == 1);
  CHECK(run.absorbed == 3 * kMiB);
  CHECK(run.peak_dirty == 5 * kMiB);
  CHECK(summary.request_basis() == stats::Basis::modelled);
}

TEST_CASE("when a route is removed, the next one's device takes its number") {
  Scene scene(
      "policy=noop\ndevice=disk\nroutes=old,wal\nroute.old.paths=old\nroute.old.device=real\n"
      "route.wal.paths=pg_wal\nroute.wal.device=ssd\n");
  scene.issue(Scene::kBackend, "old/file", {0, 8192}, 1ms, 1);
  scene.mark("removal");
  scene->add({.op = trace::Op::set, .text = "routes=wal\n"});
  scene.issue(Scene::kBackend, Scene::kWal, {0, 8192}, 1ms, 1);
  CHECK(scene.summary({.to_mark = "removal"}).request_basis() == stats::Basis::measured);
  CHECK(scene.summary({.from_mark = "removal"}).request_basis() == stats::Basis::modelled);
}

TEST_CASE("any program's figures are split at marks and changes of settings") {
  Scene scene;
  scene.write("fio", "data", {0, 1, 2});
  scene.mark("backwards");
  scene.write("fio", "data", {3, 2, 1, 0});
  scene->add({.op = trace::Op::set, .text = "policy=fifo\n"});
  scene.write("fio", "data", {1});
  const stats::Summary summary = scene.summary();

  CHECK_FALSE(summary.postgres);
  REQUIRE(summary.segments.size() == 3);
  CHECK(summary.segments[0].figures.all.written.adjacent_share() == 1.0);
  CHECK(summary.segments[1].text == "backwards");
  CHECK(summary.segments[1].figures.all.written.ascending_share() == 0.0);
  CHECK(summary.segments[1].figures.all.written.longest_run == 1);
  CHECK_FALSE(summary.segments[1].figures.modelled);
  CHECK(summary.segments[2].policy == "fifo");
  CHECK(summary.segments[2].figures.modelled);
  CHECK(summary.run.all.written.longest_run == 4);
}

TEST_CASE("a window holds what lies between its marks, and only whole checkpoints") {
  Scene scene;
  scene.mark("stop");
  scene.begin_checkpoint();
  scene.mark("go");
  scene.end_checkpoint();
  scene.begin_checkpoint();
  scene.write(Scene::kCheckpointer, Scene::kTable, {1, 2});
  scene.end_checkpoint();
  scene.begin_checkpoint();
  scene.write(Scene::kCheckpointer, Scene::kTable, {3});
  scene.mark("stop");
  scene.write(Scene::kCheckpointer, Scene::kTable, {4});
  scene.end_checkpoint();

  const stats::Summary window = scene.summary({"go", "stop"});
  CHECK(window.run.all.relation_written.count == 3);
  REQUIRE(window.checkpoints.size() == 1);
  CHECK(window.checkpoints[0].number == 2);
  CHECK(window.unfinished_checkpoints.at(0).buffers_written == 1);
  CHECK(scene.summary().checkpoints.size() == 3);
  CHECK_THROWS_WITH(scene.summary({"never"}), Catch::Contains("no mark 'never'"));
  CHECK_THROWS_WITH(scene.summary({"go", "go"}), Catch::Contains("no mark 'go' after 'go'"));
}

TEST_CASE("a slow sync is explained by what its own device completed meanwhile") {
  Scene scene("policy=elevator\n");
  for (int i = 0; i < 30; ++i) scene.sync(Scene::kCheckpointer, Scene::kIndex, 1ms);
  scene.write(Scene::kBackend, Scene::kTable, {1, 2});
  scene.write(Scene::kCheckpointer, Scene::kTable, {3});
  scene.issue(Scene::kBackend, Scene::kIndex, {0, 8192}, 1ms);  // done before
  scene.issue(Scene::kBackend, Scene::kIndex, {0, 8192}, 12ms);
  scene->wait(2ms);
  scene.sync(Scene::kCheckpointer, Scene::kTable, 50ms, Stage::queue, false);
  scene.sync(Scene::kBackend, Scene::kWal, 5ms, Stage::device, false);
  scene.issue(Scene::kBackend, Scene::kWal, {0, 8192}, 5ms, 1);
  scene->wait(10ms);
  scene.issue(Scene::kCheckpointer, Scene::kTable, {0, 8192}, 40ms);
  scene->wait(40ms);
  scene.issue(Scene::kCheckpointer, Scene::kIndex, {0, 8192}, 9ms);  // done after
  const stats::Summary summary = scene.summary();

  REQUIRE(summary.slowest_syncs.size() == 10);
  const stats::Stall& stall = summary.slowest_syncs[0];
  CHECK(stall.duration == 50ms);
  CHECK(stall.stage == Stage::queue);
  CHECK(stall.shares[Actor::backends].unsynced_writes == 2);
  CHECK(stall.shares[Actor::checkpointer].unsynced_writes == 1);
  CHECK(stall.shares[Actor::backends].writes == 1);
  CHECK(stall.shares[Actor::backends].busy == 10ms);
  CHECK(stall.shares[Actor::checkpointer].busy == 40ms);
  CHECK(stall.shares[Actor::wal].writes == 0);
  REQUIRE(summary.slowest_wal_flushes.size() == 1);
  CHECK(summary.slowest_wal_flushes[0].shares[Actor::wal].busy == 5ms);
}

TEST_CASE("each reason for doubt is given, and none without cause") {
  Scene sound;
  sound.sync(Scene::kBackend, Scene::kWal, 1ms);
  CHECK(sound.summary().warnings.empty());

  Scene scene("policy=fifo\ndurability=backing-cache\n");
  scene->call(Scene::kBackend, trace::Op::fdatasync, Scene::kWal);
  scene.issue(Scene::kBackend, Scene::kWal, {0, 8192}, 1ms);
  scene->add({.op = trace::Op::lost, .length = 7});
  scene->add({.op = trace::Op::write,
              .outcome = {.duration = 4ms, .late = 1ms, .stage = Stage::throttle}});
  scene->add({.op = trace::Op::write, .length = 8192, .outcome = {.error = ENOSPC}});
  scene->add({.op = trace::Op::fault, .text = "write"});
  scene->add({.op = trace::Op::crash});
  const stats::Summary summary = scene.summary();
  CHECK(summary.run.all.written.bytes == 0);
  for (const char* words : {"lost 7 events", "without the shim", "backing-cache", "make up 25.0%",
                            "1 call failed", "1 injected fault fired", "power was cut"}) {
    CHECK_THAT(test::warnings_of(summary), Catch::Contains(words));
  }
}

TEST_CASE("a follower reads a growing trace piece by piece") {
  const test::TempDir dir;
  trace::Writer writer(test::create_trace_file(dir / "trace"), {}, {});
  stats::Follower follower(dir / "trace");
  for (Bytes writes = 1; writes <= 3; ++writes) {
    writer.append({.op = trace::Op::write, .file = 1, .offset = writes, .length = 1});
    writer.flush();
    const stats::Summary summary = follower.catch_up();
    CHECK(summary.run.all.written.longest_run == writes);
    CHECK_THAT(test::warnings_of(summary), Catch::Contains("incomplete"));
  }
  writer.close();
  CHECK(follower.catch_up().complete);
}

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "base/fd.h"
#include "tests/stats/explain/load.h"

namespace orderfs::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

// Ten seconds of transactions of 3 ms, of which the one that ends at 7 s took `longest_us`.
std::string pgbench_log(int longest_us, std::string_view end = "\n") {
  std::string log;
  for (int i = 1; i < 1000; ++i) {
    log += fmt::format("0 {} {} 0 {} {}{}", i, i == 700 ? longest_us : 3000,
                       ScriptedLoad::kStarted + i / 100, i % 100 * 10'000, end);
  }
  return log + fmt::format("1 1 skipped 0 {} 0 12{}", ScriptedLoad::kStarted + 10, end);
}

}  // namespace

TEST_CASE("a slow transaction beside quick calls is not I/O, however its log was saved") {
  ScriptedLoad load;
  load.run(10);
  write_file(load.path("calm"), pgbench_log(3000));
  write_file(load.path("log"),
             GENERATE(pgbench_log(2'000'000), "\xEF\xBB\xBF" + pgbench_log(2'000'000, "\r\n"),
                      pgbench_log(3000) + "\n" + pgbench_log(2'000'000) + "0 1001 30"));
  CHECK(load.explain({.latency = {load.path("calm")}}).episodes.empty());
  const stats::Episode episode =
      load.explain({.latency = {load.path("calm"), load.path("log")}}).episodes.at(0);
  CHECK(episode.cause == "not-io");
  CHECK(episode.from == Time(5s));
  CHECK(episode.to == Time(7s));
}

TEST_CASE("the server's log is read in each format and zone") {
  const std::string waiting =
      "process 7 still waiting for ShareLock on transaction 9 after 1000 ms";
  const std::string log = GENERATE_COPY(
      "starting\n2026-01-01 00:00:06.001 UTC [7] LOG:  " + waiting + "\n\tgoes on\n",
      "\xEF\xBB\xBF[7] 2026-01-01 01:00:06 CET u=a,db=b LOG:  " + waiting + "\r\n",
      "2025-12-31 20:30:06.1 -0330 LOG:  " + waiting, "1767225606.000 [7] LOG:  " + waiting + "\n",
      "2026-01-01 00:00:01.000 GMT,,,7,,6955.1,1,,2026-01-01 00:00:00 GMT,,0,ERROR,00000,\"a "
      "\"\"b\"\",\nc\",,\n"
      "2026-01-01 03:00:06.000 +03,\"a,b\",,7,,6955.1,2,,2026-01-01 00:00:00 GMT,,0,LOG,00000,\"" +
          waiting + "\",,\n",
      "{\"timestamp\":\"2025-12-31 19:00:06.000 EST\",\"user\":\"\xE9\",\"message\":\"" + waiting +
          "\"}\n{\"times");
  CAPTURE(log);
  ScriptedLoad load;
  load.run(5);
  load->wait(3s);
  load.run(5);
  write_file(load.path("log"), log);
  CHECK_THAT(text_of(load.explain({load.path("log")}).episodes.at(0)),
             Contains("The log says: process 7 still waiting for ShareLock on transaction 9."));
}

TEST_CASE("the log says why a stock server's checkpoint began") {
  ScriptedLoad load;
  load.run(5);
  load.begin(ScriptedLoad::kCheckpointer, trace::Op::opendir, "pg_logical/snapshots", {});
  load.begin(ScriptedLoad::kBatch, trace::Op::write, ScriptedLoad::kWal, {0, 16 * kMiB});
  load.commit({1s});
  load.run(5);
  const auto text = [&](const std::string& time, const std::string& why) {
    write_file(load.path("log"), time + " UTC [1] LOG:  checkpoint starting: " + why + "\n");
    const stats::Explanation explanation = load.explain({load.path("log")});
    return text_of(explanation.episodes.at(0)) +
           (explanation.notes.empty() ? "" : explanation.notes[0]);
  };
  CHECK_THAT(text("2026-01-01 00:00:05", "wal"), Contains("because of that WAL. It is an effect"));
  CHECK_THAT(text("2026-01-01 00:00:05", "time"), Contains("is not the cause"));
  CHECK_THAT(text("2026-01-02 00:00:05", "wal"), Contains("no line from the time of the trace"));
}

TEST_CASE("a log that cannot be read is refused with its line") {
  ScriptedLoad load;
  load.run(1);
  const auto [server, log, complaint] = GENERATE(table<bool, std::string, const char*>({
      {false, pgbench_log(1) + "0 1 fast 0 1767225700 1\n",
       "log:1001: this is not a line of pgbench"},
      {false, "1767225600 5 10 20 1 3\n", "log:1: this sums up an interval"},
      {false, std::string("0\0 \0", 4), "log:1: this is not plain text"},
      {false, pgbench_log(1, "\r"), "log:1: its lines end in a carriage return alone"},
      {true, "\n" + pgbench_log(1), "log:2: this is not a server's log"},
      {true, "hello\n[7] LOG:  checkpoint starting: time\n", "log:2: the line has no time"},
      {true, "2026-01-01 00:00:05 XYZ LOG:  hello\n", "log:1: the time zone is not known"},
      {true, "2026-01-01 00:00:05 UTC,,,,,,,,,,,LOG,,a,\nb,c\n",
       "log:2: this is not a record of a csvlog"},
      {true, "{\"timestamp\":\"2026-01-01 00:00:05 UTC\"}\n{]\n",
       "log:2: this is not a record of a jsonlog"},
  }));
  write_file(load.path("log"), log);
  const auto logs = server ? stats::ExplainLogs{load.path("log")}
                           : stats::ExplainLogs{.latency = {load.path("log")}};
  CHECK_THROWS_WITH(load.explain(logs), Contains(complaint));
}

}  // namespace orderfs::test

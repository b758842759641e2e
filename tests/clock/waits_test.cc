// The times that the programs print are exact, and follow from their sleeps alone.
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>

#include <catch2/catch.hpp>
#include <set>

#include "tests/clock/stage.h"

namespace orderfs::test {

TEST_CASE("clock: each kind of sleep takes exactly its time") {
  CHECK(play("sleeps") ==
        "sleep 3600000000\nusleep 3600000007\npoll 3600020007\nselect 3601020307\n"
        "until 7200000000\n");
}

TEST_CASE("clock: a loop that only reads the time comes to an end") {
  CHECK(play("spin") == "spun 1000000\n");
}

TEST_CASE("clock: alarms and interval timers ring on time, and interrupt a sleep") {
  CHECK(play("timers") == "ALRM 30000000\nALRM 30000500\nALRM 32000500\nquiet 42000500\n");
}

TEST_CASE("clock: a signal is handled in the instant in which it is sent") {
  CHECK(play("signals") == "USR1 60000000\nsender 60000005\ntaken 60000005\n");
}

TEST_CASE("clock: a blocking read goes on after a handler only under SA_RESTART") {
  CHECK(play("interrupted-read", "restart") == "ALRM 10000000\ndata 60000001\n");
  CHECK(play("interrupted-read") == "ALRM 10000000\ninterrupted 10000000\n");
}

TEST_CASE("clock: a semaphore wakes another process, or times out") {
  CHECK(play("semaphores") == "timeout 10000000\nposted 60000000\n");
}

TEST_CASE("clock: data and closing end each kind of wait on each kind of descriptor") {
  const std::string wait = GENERATE("read", "poll", "select", "epoll");
  CAPTURE(wait);
  for (const char* scene : {"pipe", "socketpair", "listener"}) {
    CAPTURE(scene);
    CHECK(play(scene, wait) == "data 60000001\nclosed 120000001\n");
  }
  CHECK(play("eventfd", wait) == "data 60000001\n");
  CHECK(play("signalfd", wait) == "data 60000001\n");
}

TEST_CASE("clock: a writer to a full buffer waits for its reader") {
  CHECK(play("full-buffer", "socket") == "written 60000000\n");
  CHECK(play("full-buffer", "pipe") == "written 60000000\n");
}

TEST_CASE("clock: a parent learns of its child's end in that instant") {
  for (const char* end : {"exit", "_exit", "crash"}) {
    CHECK(play("child-ends", end) == "reaped 60000000\n");
  }
  CHECK(play("child-ends", "exec") == "reaped 65000000\n");
  CHECK(play("child-killed", "KILL") == "reaped 60000000\n");
  CHECK(play("child-killed", "TERM") == "reaped 60000000\n");
}

TEST_CASE("clock: a shell's children, pipes and background jobs are on the clock") {
  CHECK(play("shell", "sleep 100 & sleep 30 | cat; sleep 5; wait") == "shell 100000000\n");
}

TEST_CASE("clock: programs that use stdio work in a pipeline, and timeout ends one on time") {
  CHECK(play("shell", "(sleep 10; echo b; echo a) | sed s/a/c/ | sort") ==
        "b\nc\nshell 10000000\n");
  CHECK(play("shell", "seq 200000 | (sleep 10; sort -rn) | head -1") == "200000\nshell 10000000\n");
  CHECK(play("shell", "timeout 10 sleep 100; echo $?") == "124\nshell 10000000\n");
  CHECK(play("shell", "timeout 100 sleep 10; echo $?") == "0\nshell 10000000\n");
}

TEST_CASE("clock: Python's pool of processes works, by each way to start them") {
  const std::string method = GENERATE("fork", "spawn", "forkserver");
  const std::string output = play("shell",
                                  "python3 -c \"import multiprocessing, time\n"
                                  "with multiprocessing.get_context('" +
                                      method +
                                      "').Pool(2) as pool:\n"
                                      "  start = time.time(); pool.map(time.sleep, [10] * 4, 1)\n"
                                      "  print(round(time.time() - start, 1))\"");
  CHECK_THAT(output, Catch::StartsWith("20.0\nshell"));
}

TEST_CASE("clock: loopback TCP carries floods and trickles in the instant in which they are sent") {
  CHECK(play("tcp", "flood") == "all 60000000\n");
  CHECK(play("tcp", "trickle") == "all 60000000\n");
}

TEST_CASE("clock: threads wait for locks, conditions, barriers and each other") {
  CHECK(play("threads") ==
        "mutex 10000000\nrwlock 20000000\ntimeout 25000000\ncondition 30000000\n"
        "barrier 40000000\njoined 50000000\n");
  CHECK(play("cancel", "sleep") == "cancelled 60000000\n");
  CHECK(play("cancel", "condition") == "cancelled 60000000\n");
}

TEST_CASE("clock: a race between threads has one outcome") {
  const std::set<std::string> outcomes{play("race"), play("race"), play("race")};
  CHECK(outcomes.size() == 1);
  CHECK(outcomes.begin()->size() > 8);
}

TEST_CASE("clock: a server's random bytes follow from the seed, and a client's do not") {
  const auto bytes = [](std::uint64_t seed, bool server) {
    ClockStage stage({.seed = seed});
    return stage.finish(stage.start({"random"}, server));
  };
  CHECK(bytes(1, true) == bytes(1, true));
  CHECK(bytes(1, true) != bytes(2, true));
  CHECK(bytes(1, false) != bytes(1, false));
}

namespace {

// Each client asks a server of its own ten times. Returns when the last had its last answer.
double seconds_to_answer(int clients, const ModelledCpu& cpu) {
  ClockStage stage({.cpu = cpu});
  std::vector<pid_t> asking;
  for (int client = 0; client < clients; ++client) {
    int ends[2];
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const Fd server_end(ends[0]), client_end(ends[1]);
    stage.start({"serve", std::to_string(ends[0])}, true);
    asking.push_back(stage.start({"ask", std::to_string(ends[1])}));
  }
  for (const pid_t client : asking) stage.finish(client);
  const std::string output = stage.output();
  return std::stod(output.substr(output.rfind(' '))) / 1e6;
}

// Of those that have ended, as the kernel counts it.
double children_cpu_seconds() {
  rusage usage{};
  REQUIRE(::getrusage(RUSAGE_CHILDREN, &usage) == 0);
  timeval sum{};
  timeradd(&usage.ru_utime, &usage.ru_stime, &sum);
  return sum.tv_sec + sum.tv_usec / 1e6;
}

}  // namespace

TEST_CASE("clock: a statement costs its stated time on one of the modelled cores") {
  const Duration statement = std::chrono::milliseconds(1);
  CHECK(seconds_to_answer(1, {4, statement}) == 0.010);
  CHECK(seconds_to_answer(4, {4, statement}) == 0.010);
  CHECK(seconds_to_answer(4, {2, statement}) == 0.020);
  CHECK(seconds_to_answer(4, {1, statement}) == 0.040);
}

TEST_CASE("clock: a measured statement costs the CPU time that it took") {
  // At 100 it is so slow that the clock audits a sleeper during each answer.
  const double slowdown = GENERATE(1, 100);
  const double before = children_cpu_seconds();
  const double charged = seconds_to_answer(1, {.cores = 1, .slowdown = slowdown}) / slowdown;
  CHECK(charged >= 0.020);  // ten answers of 2 ms each
  CHECK(charged <= children_cpu_seconds() - before);
}

}  // namespace orderfs::test

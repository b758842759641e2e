/* Sockets, pipes and eventfds, and each way to wait for them. */
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/clock/probe/probe.h"

static int ends[2];
static char bulk[1 << 20];

static void await_input(int fd) {
  if (word_is("poll")) check(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1, "poll");
  if (word_is("select")) {
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    check(select(fd + 1, &set, NULL, NULL, NULL) == 1 && FD_ISSET(fd, &set), "select");
  }
  if (word_is("epoll")) {
    const int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(set, EPOLL_CTL_ADD, fd, &event);
    check(epoll_wait(set, &event, 1, -1) == 1, "epoll_wait");
    close(set);
  }
}

/* It lingers, since a death would wake the other side whatever it waited for. */
static void write_then_close(void) {
  const uint64_t one = 1;
  usleep(1);
  check(write(ends[1], &one, sizeof one) == sizeof one, "write");
  sleep(60);
  close(ends[1]);
  sleep(1000);
}

static void read_until_closed(int fd) {
  for (ssize_t got = 1; got > 0;) {
    await_input(fd);
    got = read(fd, bulk, sizeof bulk);
    say(got > 0 ? "data" : "closed");
  }
}

static void through_ends(void) {
  fork_after(60, write_then_close);
  close(ends[1]);
  read_until_closed(ends[0]);
}

static void through_pipe(void) {
  check(pipe(ends) == 0, "pipe");
  through_ends();
}

static void through_pair(void) {
  check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
  through_ends();
}

static struct sockaddr_un address = {AF_UNIX, ""};
static socklen_t address_length = sizeof address;

static void connect_and_write(void) {
  ends[1] = socket(AF_UNIX, SOCK_STREAM, 0);
  check(connect(ends[1], (struct sockaddr*)&address, address_length) == 0, "connect");
  write_then_close();
}

static void through_listener(void) {
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  check(bind(listener, (struct sockaddr*)&address, sizeof(sa_family_t)) == 0, "bind");
  getsockname(listener, (struct sockaddr*)&address, &address_length);
  listen(listener, 1);
  fork_after(60, connect_and_write);
  await_input(listener);
  read_until_closed(accept(listener, NULL, NULL));
}

static struct sockaddr_in port = {.sin_family = AF_INET};
enum { TCP_ROUNDS = 20, TRICKLES = 100 };

static void send_by_tcp(void) {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  check(connect(fd, (struct sockaddr*)&port, sizeof port) == 0, "connect");
  for (int round = 0; round < TCP_ROUNDS; ++round) {
    for (int i = 0; i < TRICKLES; ++i)
      send(fd, bulk, word_is("flood") ? sizeof bulk / TRICKLES : 1, 0);
    check(recv(fd, bulk, 1, 0) == 1, "recv");
  }
  sleep(1000);
}

static void through_tcp(void) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  port.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  check(bind(listener, (struct sockaddr*)&port, sizeof port) == 0, "bind");
  getsockname(listener, (struct sockaddr*)&port, &(socklen_t){sizeof port});
  listen(listener, 1);
  fork_after(60, send_by_tcp);
  const int fd = accept(listener, NULL, NULL);
  const ssize_t size = (word_is("flood") ? sizeof bulk / TRICKLES : 1) * TRICKLES;
  for (int round = 0; round < TCP_ROUNDS; ++round) {
    check(recv(fd, bulk, size, MSG_WAITALL) == size && send(fd, "x", 1, 0) == 1, "recv");
  }
  say("all");
}

static void through_eventfd(void) {
  ends[1] = eventfd(0, 0);
  fork_after(60, write_then_close);
  await_input(ends[1]);
  check(read(ends[1], bulk, 8) == 8, "read");
  say("data");
}

static void set_latch(void) {
  usleep(1);
  kill(getppid(), SIGURG);
  sleep(1000);
}

static void through_signalfd(void) {
  sigset_t latch;
  sigemptyset(&latch);
  sigaddset(&latch, SIGURG);
  sigprocmask(SIG_BLOCK, &latch, NULL);
  const int fd = signalfd(-1, &latch, 0);
  fork_after(60, set_latch);
  await_input(fd);
  check(read(fd, bulk, sizeof bulk) > 0, "read");
  say("data");
}

static void drain_and_linger(void) {
  while (read(ends[0], bulk, sizeof bulk) > 0) continue;
}

static void full_buffer(void) {
  check((word_is("pipe") ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0, "pair");
  fork_after(60, drain_and_linger);
  check(write(ends[1], bulk, sizeof bulk) == sizeof bulk, "write");
  say("written");
}

static void interrupted_read(void) {
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  fork_after(60, write_then_close);
  on_signal(SIGALRM, word_is("restart") ? SA_RESTART : 0);
  alarm(10);
  say(recv(ends[0], bulk, 8, 0) == 8 ? "data" : errno == EINTR ? "interrupted" : "failed");
}

/* Answers on the descriptor WORD. Each answer takes 2 ms of real CPU time. */
static void serve(void) {
  const int fd = atoi(word);
  for (char request = 0; recv(fd, &request, 1, 0) == 1;) {
    for (const clock_t start = clock(); clock() - start < 2000;) continue;
    send(fd, "a", 1, 0);
    send(fd, "b", 1, 0); /* the rest of one answer */
  }
}

static void ask(void) {
  const int fd = atoi(word);
  for (int request = 0; request < 10; ++request) {
    send(fd, "q", 1, 0);
    if (request % 3 != 0) poll(&(struct pollfd){fd, POLLIN | POLLERR, 0}, 1, -1); /* as libpq */
    check(recv(fd, bulk, 2, MSG_WAITALL) == 2, "recv");
  }
  say("answered");
}

const struct scene descriptor_scenes[] = {{"pipe", through_pipe},
                                          {"socketpair", through_pair},
                                          {"listener", through_listener},
                                          {"tcp", through_tcp},
                                          {"eventfd", through_eventfd},
                                          {"signalfd", through_signalfd},
                                          {"full-buffer", full_buffer},
                                          {"interrupted-read", interrupted_read},
                                          {"serve", serve},
                                          {"ask", ask},
                                          {0}};

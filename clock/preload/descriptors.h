/*
 * Which channel belongs to a descriptor, so that a send wakes only whoever is at the other end.
 *
 * The two ends of a connection are told apart by their addresses; a Unix socket is given one
 * before it connects. Both ends of a pipe have its inode. Listening sockets share one channel.
 * None of these functions changes errno.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

enum descriptor_kind { A_FILE, A_SOCKET, A_PIPE, AN_EVENT, DEV_URANDOM };

struct descriptor {
  enum descriptor_kind kind;
  uint64_t own_end; /* 0: nobody announces anything */
  uint64_t far_end;
  bool is_tcp;
};

/* The channels of all listening sockets, and of all locks on files. */
enum { UNCONNECTED = 1, FILE_LOCKS = 2 };

struct descriptor describe(int fd);
/* The number now stands for something else, or for nothing. */
void forget_descriptor(int fd);
/* The same, and it tells whoever waits for that. Nobody else may run before the real call. */
void before_closing(int fd);
/* For a socket that is about to connect, or has been accepted. */
void prepare_socket(int fd, int family);

bool is_ready(int fd, short events);
bool is_blocking(int fd);
void forget_blocking(int fd);

/*
 * A connection that had nothing to read still has nothing until its channel is woken, so a poll
 * need not ask the kernel about it. An audit always asks.
 */
void note_silent(int fd);
void note_read(int fd, size_t size, size_t room);
bool is_still_silent(int fd);
/* What has been sent to it is not to be seen yet (baton_delay). */
bool is_delayed(int fd);

/* `events` are poll's. */
void watch_descriptor(const struct descriptor* descriptor, unsigned events);
void announce_data(const struct descriptor* descriptor);
void announce_room(const struct descriptor* descriptor);

/* `fd` is being closed: an epoll set, or a member of some (epoll.c). */
void forget_epoll_interests(int fd);

/* As readv and writev (streams.c). */
ssize_t read_stream(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                    int count);
ssize_t write_stream(int fd, const struct descriptor* descriptor, const struct iovec* parts,
                     int count);

/* epoll. The kernel does not say what a set holds, so the process keeps a list. */
#ifndef ORDERFS_CLOCK_EPOLL_H
#define ORDERFS_CLOCK_EPOLL_H

/* `fd` is being closed: a set, or a member of some. */
void forget_epoll_interests(int fd);

#endif

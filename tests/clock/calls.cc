// One row for each function that the clock's library exports, and some for what is built on them.
// `clock-calls` lists the rows, and `clock-calls NAME [FILE]` plays one and prints the microseconds
// that it took. Nearly every row takes ten seconds, which only the clock can give it exactly.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <cwchar>
#include <functional>
#include <future>
#include <semaphore>
#include <thread>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// NOLINTBEGIN(*-reserved-identifier)
extern "C" {
ssize_t __read_chk(int, void*, size_t, size_t);
ssize_t __pread_chk(int, void*, size_t, off_t, size_t);
ssize_t __pread64_chk(int, void*, size_t, off_t, size_t);
ssize_t __recv_chk(int, void*, size_t, size_t, int);
ssize_t __recvfrom_chk(int, void*, size_t, size_t, int, sockaddr*, socklen_t*);
int __poll_chk(pollfd*, nfds_t, int, size_t);
int __ppoll_chk(pollfd*, nfds_t, const timespec*, const sigset_t*, size_t);
}
// NOLINTEND(*-reserved-identifier)

namespace {

// What a row has to play with.
const char* path = "";
int ends[2];  // of a socket pair
int tube[2];  // a pipe
char bytes[4096];
iovec part{bytes, sizeof bytes};
msghdr message{.msg_iov = &part, .msg_iovlen = 1};
const timespec kTen{10, 0};
const itimerspec kOnce{{}, kTen};
sigset_t none;
sigset_t user;  // SIGUSR2, which is blocked
pthread_t main_thread;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
pthread_spinlock_t spinlock;
pthread_barrier_t barrier;
sem_t semaphore;
sem_t started;
mtx_t mtx;
cnd_t cnd;
std::uint32_t word = 0;
useconds_t delay = 10'000'000;  // of what others do
char* const kSleep[] = {const_cast<char*>("sleep"), const_cast<char*>("10"), nullptr};

const timespec* in_ten(clockid_t clock = CLOCK_REALTIME) {
  static timespec time;
  clock_gettime(clock, &time);
  time.tv_sec += 10;
  return &time;
}

// Another thread does `first` at once, and `then` in ten seconds. It lingers, as an end wakes some.
bool later(const std::function<void()>& then, const std::function<void()>& first = {}) {
  std::thread([=] {
    if (first) first();
    sem_post(&started);
    usleep(delay);
    then();
    sleep(1000);
  }).detach();
  return sem_wait(&started) == 0;
}
#define LATER(...) later([=] { __VA_ARGS__; })
#define HELD(take, give) later([] { give; }, [] { take; })

bool data() { return LATER(write(ends[1], "x", 1)); }
bool is_read() { return read(ends[0], bytes, 1) == 1; }
bool is_closed() { return read(ends[0], bytes, 1) == 0; }
bool is_signalled() { return sigwaitinfo(&user, nullptr) == SIGUSR2; }
bool is_interrupted() { return sleep(100) != 0; }
bool user_signal() { return LATER(kill(getpid(), SIGUSR2)); }

template <class Read>
bool moves_by(long amount, Read read_time) {
  const long before = read_time();
  return sleep(10) == 0 && read_time() - before == amount;
}
#define MOVES_BY(amount, type, ...) \
  moves_by(amount, [] {             \
    type t{};                       \
    return __VA_ARGS__;             \
  })

bool spun = false;
template <class Try>
bool spins_until(Try attempt) {
  while (!attempt()) continue;
  return spun = true;
}
#define SPIN(...) spins_until([&] { return __VA_ARGS__; })

pid_t child(
    const std::function<void()>& life = [] { usleep(delay); }, pid_t (*make)() = fork) {
  const pid_t pid = make();
  if (pid != 0) return pid;
  life();
  _exit(0);
}
bool is_reaped() {
  int status = 1;
  return wait(&status) > 0 && status == 0;
}
#define CHILD(...) (child([] { __VA_ARGS__; }) > 0 && is_reaped())

pthread_t sleeper() {
  pthread_t thread;
  pthread_create(
      &thread, nullptr, [](void* none_) { return usleep(delay), none_; }, nullptr);
  return thread;
}

pollfd* entry() {
  static pollfd one;
  one = {ends[0], POLLIN, 0};
  return &one;
}

fd_set* set() {
  static fd_set one;
  FD_SET(ends[0], &one);
  return &one;
}

epoll_event event{.events = EPOLLIN};
int epoll() {
  const int fd = epoll_create1(0);
  epoll_ctl(fd, EPOLL_CTL_ADD, ends[0], &event);
  return fd;
}

sockaddr_un address{AF_UNIX, ""};
socklen_t address_size = sizeof address;
int listener() {
  const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(fd, reinterpret_cast<sockaddr*>(&address), sizeof(sa_family_t)) != 0) return -1;
  getsockname(fd, reinterpret_cast<sockaddr*>(&address), &address_size);
  listen(fd, 1);
  LATER((void)connect(socket(AF_UNIX, SOCK_STREAM, 0), reinterpret_cast<sockaddr*>(&address),
                      address_size));
  return fd;
}

timer_t timer() {
  timer_t id{};
  timer_create(CLOCK_MONOTONIC, nullptr, &id);
  timer_settime(id, 0, &kOnce, nullptr);
  return id;
}

int timerfd() {
  const int fd = timerfd_create(CLOCK_REALTIME, 0);
  timerfd_settime(fd, 0, &kOnce, nullptr);
  return fd;
}

int file(int flags = 0) { return open(path, O_RDWR | flags); }
int dirty() {
  const int fd = file();
  return pwrite(fd, bytes, sizeof bytes, 0) > 0 ? fd : -1;
}

struct flock exclusive {
  .l_type = F_WRLCK
};
// Another process has a lock on the file, and closes the file in ten seconds.
int locked(int (*lock)(int fd)) {
  child([=] {
    const int fd = file();
    lock(fd);
    sleep(10);
    close(fd);
    sleep(1000);
  });
  LATER();
  return file();
}
int by_flock(int fd) { return flock(fd, LOCK_EX); }
int by_fcntl(int fd) { return fcntl(fd, F_SETLKW, &exclusive); }

// Two processes map it at different addresses.
template <class Object>
std::pair<Object*, Object*> shared() {
  const int fd = memfd_create("shared", 0);
  ftruncate(fd, 4096);
  const auto map = [&] { return mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0); };
  return {static_cast<Object*>(map()), static_cast<Object*>(map())};
}

bool shared_condition() {
  const auto [own, other] = shared<pthread_cond_t>();
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_cond_init(own, &attributes);
  child([theirs = other] { sleep(10), pthread_cond_signal(theirs), sleep(1000); });
  return pthread_cond_wait(own, &mutex) == 0;
}

bool shared_semaphore() {
  const auto [own, other] = shared<sem_t>();
  sem_init(own, 1, 0);
  child([theirs = other] { sleep(10), sem_post(theirs), sleep(1000); });
  return sem_wait(own) == 0;
}

bool meet() {
  pthread_barrier_init(&barrier, nullptr, 2);
  return LATER(pthread_barrier_wait(&barrier)) && pthread_barrier_wait(&barrier) == 0;
}

bool is_notified() { return pthread_cond_wait(&condition, &mutex) == 0; }
bool is_notified_in_c() {
  return mtx_lock(&mtx) == thrd_success && cnd_wait(&cnd, &mtx) == thrd_success;
}
bool mutex_held() { return HELD(pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)); }
bool mutex_kept() { return HELD(pthread_mutex_lock(&mutex), ); }
bool rwlock_held() { return HELD(pthread_rwlock_wrlock(&rwlock), pthread_rwlock_unlock(&rwlock)); }
bool rwlock_kept() { return HELD(pthread_rwlock_wrlock(&rwlock), ); }
bool spinlock_held() { return HELD(pthread_spin_lock(&spinlock), pthread_spin_unlock(&spinlock)); }

struct Row {
  const char* name;
  const char* expected;  // microseconds, or "refused"
  bool (*play)();
};

constexpr const char* kTenSeconds = "10000000";
constexpr const char* kRead = "3000";    // of the device under the file
constexpr const char* kWrite = "10000";  // the same

#define TAKES(expected, name, ...)                 \
  Row {                                            \
#name, expected, []() -> bool { __VA_ARGS__; } \
  }
#define ROW(name, ...) TAKES(kTenSeconds, name, return __VA_ARGS__)
#define SPINNING(name, ...) TAKES("1000", name, delay = 1000; return __VA_ARGS__)
// These call the function that they are named after, with those arguments.
#define CALL(before, name, arguments, result) ROW(name, (before) && name arguments result)
#define WAKE(name, arguments, wait) ROW(name, LATER(name arguments) && wait())
#define EXEC(name, ...) ROW(name, CHILD(name(__VA_ARGS__), _exit(1)))
#define FILE_CALL(expected, name, ...) TAKES(expected, name, return name(__VA_ARGS__) >= 0)

// clang-format off
const Row kRows[] = {
    ROW(clock_gettime, MOVES_BY(10, timespec, clock_gettime(CLOCK_BOOTTIME, &t), t.tv_sec)),
    ROW(gettimeofday, MOVES_BY(10, timeval, gettimeofday(&t, nullptr), t.tv_sec)),
    ROW(time, MOVES_BY(10, time_t, time(&t))),
    ROW(timespec_get, MOVES_BY(10, timespec, timespec_get(&t, TIME_UTC), t.tv_sec)),
    ROW(ftime, MOVES_BY(10, timeb, ftime(&t), t.time)),
    ROW(times, MOVES_BY(10 * sysconf(_SC_CLK_TCK), tms, times(&t))),
    ROW(sysinfo, MOVES_BY(10, struct sysinfo, sysinfo(&t), t.uptime)),
    ROW(syscall, MOVES_BY(10, timespec, syscall(SYS_clock_gettime, CLOCK_REALTIME, &t), t.tv_sec)),

    CALL(true, sleep, (10), == 0),
    CALL(true, usleep, (10'000'000), == 0),
    CALL(true, nanosleep, (&kTen, nullptr), == 0),
    CALL(true, clock_nanosleep, (CLOCK_REALTIME, TIMER_ABSTIME, in_ten(), nullptr), == 0),
    CALL(true, thrd_sleep, (&kTen, nullptr), == 0),
    TAKES("1", sched_yield, return sched_yield() == 0),
    TAKES("1", thrd_yield, thrd_yield(); return true),

    ROW(alarm, alarm(10) == 0 && is_interrupted()),
    TAKES("1000", ualarm, return ualarm(1000, 0) == 0 && is_interrupted()),
    TAKES(kTenSeconds, setitimer, itimerval t{{}, {10, 0}}; return setitimer(ITIMER_REAL, &t, nullptr) == 0 && is_interrupted()),
    ROW(getitimer, alarm(60) == 0 && MOVES_BY(-10, itimerval, getitimer(ITIMER_REAL, &t), t.it_value.tv_sec)),
    ROW(timer_create, (timer(), is_interrupted())),
    TAKES(kTenSeconds, timer_settime, itimerspec t{{}, *in_ten(CLOCK_MONOTONIC)}; return timer_settime(timer(), TIMER_ABSTIME, &t, nullptr) == 0 && is_interrupted()),
    TAKES("0", timer_gettime, itimerspec t; return timer_gettime(timer(), &t) == 0 && t.it_value.tv_sec == 10),
    TAKES("100000000", timer_delete, return timer_delete(timer()) == 0 && !is_interrupted()),
    ROW(timerfd_create, read(timerfd(), bytes, 8) == 8 && bytes[0] == 1),
    TAKES(kTenSeconds, timerfd_settime, const int fd = timerfd(); itimerspec t{{1, 0}, {4, 0}}; timerfd_settime(fd, 0, &t, nullptr); sleep(10); return read(fd, bytes, 8) == 8 && bytes[0] == 7),
    TAKES("0", timerfd_gettime, itimerspec t; return timerfd_gettime(timerfd(), &t) == 0 && t.it_value.tv_sec == 10),

    WAKE(kill, (getpid(), SIGUSR2), is_signalled),
    WAKE(killpg, (getpgrp(), SIGUSR2), is_signalled),
    WAKE(sigqueue, (getpid(), SIGUSR2, {}), is_signalled),
    WAKE(pthread_kill, (main_thread, SIGUSR2), is_signalled),
    WAKE(tgkill, (getpid(), getpid(), SIGUSR2), is_signalled),
    ROW(raise, CHILD(sleep(10), raise(SIGUSR2), _exit(!is_signalled()))),
    CALL(alarm(10) == 0, pause, (), == -1),
    CALL(alarm(10) == 0, sigsuspend, (&none), == -1),
    CALL(true, sigtimedwait, (&user, nullptr, &kTen), == -1),
    CALL(user_signal(), sigwaitinfo, (&user, nullptr), == SIGUSR2),
    CALL(user_signal(), sigwait, (&user, &tube[0]), == 0),

    CALL(data(), read, (ends[0], bytes, 1), == 1),
    CALL(data(), __read_chk, (ends[0], bytes, 1, 1), == 1),
    CALL(data(), readv, (ends[0], &part, 1), == 1),
    CALL(data(), recv, (ends[0], bytes, 1, 0), == 1),
    CALL(data(), __recv_chk, (ends[0], bytes, 1, 1, 0), == 1),
    CALL(data(), recvfrom, (ends[0], bytes, 1, 0, nullptr, nullptr), == 1),
    CALL(data(), __recvfrom_chk, (ends[0], bytes, 1, 1, 0, nullptr, nullptr), == 1),
    CALL(data(), recvmsg, (ends[0], &message, 0), == 1),
    CALL(data(), poll, (entry(), 1, -1), == 1),
    CALL(data(), __poll_chk, (entry(), 1, -1, sizeof(pollfd)), == 1),
    CALL(data(), ppoll, (entry(), 1, nullptr, &none), == 1),
    CALL(data(), __ppoll_chk, (entry(), 1, nullptr, &none, sizeof(pollfd)), == 1),
    CALL(data(), select, (ends[0] + 1, set(), nullptr, nullptr, nullptr), == 1),
    CALL(data(), pselect, (ends[0] + 1, set(), nullptr, nullptr, nullptr, &none), == 1),
    CALL(data(), epoll_wait, (epoll(), &event, 1, -1), == 1),
    CALL(data(), epoll_pwait, (epoll(), &event, 1, -1, &none), == 1),
    CALL(true, epoll_pwait2, (epoll(), &event, 1, &kTen, &none), == 0),
    TAKES(kTenSeconds, epoll_ctl, const int fd = epoll(); epoll_event room{.events = EPOLLOUT}; return LATER(epoll_ctl(fd, EPOLL_CTL_ADD, tube[1], const_cast<epoll_event*>(&room))) && epoll_wait(fd, &event, 1, -1) == 1),
    WAKE(write, (ends[1], "x", 1), is_read),
    WAKE(writev, (ends[1], &part, 1), is_read),
    WAKE(send, (ends[1], "x", 1, 0), is_read),
    WAKE(sendto, (ends[1], "x", 1, 0, nullptr, 0), is_read),
    WAKE(sendmsg, (ends[1], &message, 0), is_read),
    WAKE(close, (ends[1]), is_closed),
    WAKE(close_range, (ends[1], ends[1], 0), is_closed),
    WAKE(closefrom, (ends[1]), is_closed),
    WAKE(dup2, (tube[0], ends[1]), is_closed),
    WAKE(dup3, (tube[0], ends[1], 0), is_closed),
    WAKE(shutdown, (ends[1], SHUT_WR), is_closed),
    CALL(true, accept, (listener(), nullptr, nullptr), > 0),
    CALL(true, accept4, (listener(), nullptr, nullptr, 0), > 0),
    ROW(connect, (ends[0] = listener()) > 0 && poll(entry(), 1, -1) == 1),
    ROW(socketpair, socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && data() && is_read()),
    TAKES(kTenSeconds, ioctl, int on = 1; int off = 0; ioctl(ends[0], FIONBIO, &on); return data() && !is_read() && ioctl(ends[0], FIONBIO, &off) == 0 && is_read()),
    TAKES("0", inotify_init, return inotify_init() == -1 && errno == ENOSYS),
    TAKES("0", inotify_init1, return inotify_init1(0) == -1 && errno == ENOSYS),
    TAKES("0", splice, return splice(tube[0], nullptr, ends[1], nullptr, 1, 0) == -1 && errno == EINVAL),
    TAKES("0", sendfile, return sendfile(ends[1], file(), nullptr, 1) == -1 && errno == EINVAL),
    TAKES("0", sendfile64, return sendfile64(ends[1], file(), nullptr, 1) == -1 && errno == EINVAL),

    ROW(fork, child() > 0 && is_reaped()),
    ROW(vfork, child([] { sleep(10); }, vfork) > 0 && is_reaped()),
    ROW(_exit, CHILD(sleep(10), _exit(0))),
    EXEC(execl, "/bin/sleep", "sleep", "10", nullptr),
    EXEC(execle, "/bin/sleep", "sleep", "10", nullptr, environ),
    EXEC(execlp, "sleep", "sleep", "4", "6", nullptr),
    EXEC(execv, "/bin/sleep", kSleep),
    EXEC(execve, "/bin/sleep", kSleep, environ),
    EXEC(execvp, "sleep", kSleep),
    EXEC(execvpe, "sleep", kSleep, environ),
    EXEC(fexecve, open("/bin/sleep", O_RDONLY), kSleep, environ),
    CALL(true, posix_spawn, (nullptr, "/bin/sleep", nullptr, nullptr, kSleep, environ), == 0 && is_reaped()),
    CALL(true, posix_spawnp, (nullptr, "sleep", nullptr, nullptr, kSleep, environ), == 0 && is_reaped()),
    CALL(true, system, ("sleep 10; exit 3"), == W_EXITCODE(3, 0)),
    ROW(popen, fgetc(popen("sleep 10; echo x; sleep 1000", "r")) == 'x'),
    CALL(true, pclose, (popen("cat; sleep 10; exit 3", "w")), == W_EXITCODE(3, 0)),
    CALL(child() > 0, wait, (nullptr), > 0),
    CALL(child() > 0, wait3, (nullptr, 0, nullptr), > 0),
    CALL(true, wait4, (child(), nullptr, 0, nullptr), > 0),
    CALL(true, waitpid, (child(), nullptr, 0), > 0),
    CALL(true, waitid, (P_PID, child(), nullptr, WEXITED), == 0),

    ROW(pthread_create, pthread_join(sleeper(), nullptr) == 0),
    CALL(true, pthread_join, (sleeper(), nullptr), == 0),
    SPINNING(pthread_tryjoin_np, (main_thread = sleeper()) != 0 && SPIN(pthread_tryjoin_np(main_thread, nullptr) == 0)),
    ROW(pthread_timedjoin_np, HELD(main_thread = pthread_self(), ) && pthread_timedjoin_np(main_thread, nullptr, in_ten()) == ETIMEDOUT),
    ROW(pthread_clockjoin_np, HELD(main_thread = pthread_self(), ) && pthread_clockjoin_np(main_thread, nullptr, CLOCK_MONOTONIC, in_ten(CLOCK_MONOTONIC)) == ETIMEDOUT),
    TAKES("1000000", pthread_cancel, const pthread_t thread = sleeper(); sleep(1); return pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0),
    TAKES(kTenSeconds, thrd_create, thrd_t thread; return thrd_create(&thread, [](void*) { return int(sleep(10)) + 7; }, nullptr) == thrd_success && thrd_join(thread, tube) == thrd_success && tube[0] == 7),
    CALL(true, thrd_join, (sleeper(), nullptr), == thrd_success),

    ROW(sem_init, shared_semaphore()),
    ROW(sem_post, LATER(sem_post(&semaphore)) && sem_wait(&semaphore) == 0),
    CALL(LATER(sem_post(&semaphore)), sem_wait, (&semaphore), == 0),
    SPINNING(sem_trywait, LATER(sem_post(&semaphore)) && SPIN(sem_trywait(&semaphore) == 0)),
    CALL(true, sem_timedwait, (&semaphore, in_ten()), == -1),
    CALL(true, sem_clockwait, (&semaphore, CLOCK_MONOTONIC, in_ten(CLOCK_MONOTONIC)), == -1),
    CALL(mutex_held(), pthread_mutex_lock, (&mutex), == 0),
    ROW(pthread_mutex_unlock, mutex_held() && pthread_mutex_lock(&mutex) == 0),
    SPINNING(pthread_mutex_trylock, mutex_held() && SPIN(pthread_mutex_trylock(&mutex) == 0)),
    CALL(mutex_kept(), pthread_mutex_timedlock, (&mutex, in_ten()), == ETIMEDOUT),
    CALL(mutex_kept(), pthread_mutex_clocklock, (&mutex, CLOCK_MONOTONIC, in_ten(CLOCK_MONOTONIC)), == ETIMEDOUT),
    CALL(spinlock_held(), pthread_spin_lock, (&spinlock), == 0),
    ROW(pthread_spin_unlock, spinlock_held() && pthread_spin_lock(&spinlock) == 0),
    CALL(rwlock_held(), pthread_rwlock_rdlock, (&rwlock), == 0),
    CALL(rwlock_held(), pthread_rwlock_wrlock, (&rwlock), == 0),
    ROW(pthread_rwlock_unlock, rwlock_held() && pthread_rwlock_rdlock(&rwlock) == 0),
    CALL(rwlock_kept(), pthread_rwlock_timedrdlock, (&rwlock, in_ten()), == ETIMEDOUT),
    CALL(rwlock_kept(), pthread_rwlock_timedwrlock, (&rwlock, in_ten()), == ETIMEDOUT),
    CALL(rwlock_kept(), pthread_rwlock_clockrdlock, (&rwlock, CLOCK_MONOTONIC, in_ten(CLOCK_MONOTONIC)), == ETIMEDOUT),
    CALL(rwlock_kept(), pthread_rwlock_clockwrlock, (&rwlock, CLOCK_MONOTONIC, in_ten(CLOCK_MONOTONIC)), == ETIMEDOUT),
    ROW(pthread_cond_wait, shared_condition()),
    WAKE(pthread_cond_signal, (&condition), is_notified),
    WAKE(pthread_cond_broadcast, (&condition), is_notified),
    CALL(true, pthread_cond_timedwait, (&condition, &mutex, in_ten()), == ETIMEDOUT),
    CALL(true, pthread_cond_clockwait, (&condition, &mutex, CLOCK_MONOTONIC, in_ten(CLOCK_MONOTONIC)), == ETIMEDOUT),
    ROW(pthread_barrier_init, meet()),
    ROW(pthread_barrier_wait, meet()),
    CALL(meet(), pthread_barrier_destroy, (&barrier), == 0),
    CALL(HELD(mtx_lock(&mtx), mtx_unlock(&mtx)), mtx_lock, (&mtx), == thrd_success),
    ROW(mtx_unlock, HELD(mtx_lock(&mtx), mtx_unlock(&mtx)) && mtx_lock(&mtx) == thrd_success),
    CALL(HELD(mtx_lock(&mtx), ), mtx_timedlock, (&mtx, in_ten()), == thrd_timedout),
    CALL(LATER(cnd_signal(&cnd)), cnd_wait, (&cnd, &mtx), == thrd_success),
    CALL(true, cnd_timedwait, (&cnd, &mtx, in_ten()), == thrd_timedout),
    WAKE(cnd_signal, (&cnd), is_notified_in_c),
    WAKE(cnd_broadcast, (&cnd), is_notified_in_c),
    CALL(true, flock, (locked(by_flock), LOCK_SH), == 0),
    CALL(true, fcntl, (locked(by_fcntl), F_SETLKW, &exclusive), == 0),
    CALL(true, fcntl64, (locked(by_fcntl), F_OFD_SETLKW, &exclusive), == 0),
    FILE_CALL("refused", mq_timedreceive, -1, bytes, 1, nullptr, in_ten()),
    FILE_CALL("refused", mq_timedsend, -1, bytes, 1, 0, in_ten()),

    FILE_CALL(kRead, pread, file(), bytes, 1, 0),
    FILE_CALL(kRead, pread64, file(), bytes, 1, 0),
    FILE_CALL(kRead, __pread_chk, file(), bytes, 1, 0, 1),
    FILE_CALL(kRead, __pread64_chk, file(), bytes, 1, 0, 1),
    FILE_CALL(kRead, preadv, file(), &part, 1, 0),
    FILE_CALL(kRead, preadv64, file(), &part, 1, 0),
    FILE_CALL(kRead, preadv2, file(), &part, 1, 0, 0),
    FILE_CALL(kRead, preadv64v2, file(), &part, 1, 0, 0),
    FILE_CALL(kWrite, pwrite, file(O_DSYNC), bytes, sizeof bytes, 0),
    FILE_CALL(kWrite, pwrite64, file(O_DSYNC), bytes, sizeof bytes, 0),
    FILE_CALL(kWrite, pwritev, file(O_DSYNC), &part, 1, 0),
    FILE_CALL(kWrite, pwritev64, file(O_DSYNC), &part, 1, 0),
    FILE_CALL(kWrite, pwritev2, file(), &part, 1, 0, RWF_DSYNC),
    FILE_CALL(kWrite, pwritev64v2, file(), &part, 1, 0, RWF_DSYNC),
    FILE_CALL(kWrite, fdatasync, dirty()),
    FILE_CALL(kWrite, fsync, dirty()),
    FILE_CALL(kWrite, syncfs, dirty()),
    FILE_CALL(kWrite, sync_file_range, dirty(), 0, 0, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER),
    TAKES("0", posix_fadvise, return posix_fadvise(file(), 0, 0, POSIX_FADV_WILLNEED) == 0),
    TAKES("0", posix_fadvise64, return posix_fadvise64(file(), 0, 0, POSIX_FADV_WILLNEED) == 0),
    TAKES("0", RAND_bytes, return reinterpret_cast<int (*)(char*, int)>(dlsym(RTLD_DEFAULT, "RAND_bytes"))(bytes, 8) == 1 && std::memcmp(bytes, bytes + 8, 8) != 0),

    TAKES(kTenSeconds, std::future, std::promise<int> promise; return promise.get_future().wait_for(std::chrono::seconds(10)) == std::future_status::timeout),
    ROW(std::async, std::async(std::launch::async, sleep, 10).get() == 0),
    TAKES(kTenSeconds, std::semaphore, static std::binary_semaphore one(0); LATER(one.release()); return one.try_acquire_for(std::chrono::hours(1))),
    ROW(futex-wait, syscall(SYS_futex, &word, FUTEX_WAIT, 0, &kTen) == -1 && errno == ETIMEDOUT),
    ROW(futex-wake, LATER(syscall(SYS_futex, &word, FUTEX_WAKE, 1)) && syscall(SYS_futex, &word, FUTEX_WAIT, 0, nullptr) == 0),
    ROW(stdio-read, data() && fgetc(fdopen(ends[0], "r")) == 'x'),
    ROW(stdio-wide, data() && fgetwc(fdopen(ends[0], "r")) == L'x'),
    ROW(stdio-write, LATER(FILE* out = fdopen(ends[1], "w"); fputc('x', out); fflush(out)) && is_read()),
    ROW(stdio-close, LATER(fclose(fdopen(ends[1], "w"))) && is_closed()),
    SPINNING(polling-a-child, child() > 0 && SPIN(waitpid(-1, nullptr, WNOHANG) > 0)),
    SPINNING(polling-what-is-ready, write(ends[1], "x", 1) == 1 && LATER(is_read()) && SPIN(poll(entry(), 1, 0) == 0)),
    TAKES("refused", daemon, return daemon(1, 1) == 0),
};
// clang-format on

long long microseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000LL + now.tv_nsec / 1000;
}

}  // namespace

int main(int count, char** words) {
  for (const Row& row : kRows) {
    if (count == 1) std::printf("%s %s\n", row.name, row.expected);
    if (count == 1 || std::strcmp(row.name, words[1]) != 0) continue;
    path = words[count - 1];
    main_thread = pthread_self();
    if (pipe(tube) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return 1;
    sem_init(&semaphore, 0, 0);
    sem_init(&started, 0, 0);
    pthread_spin_init(&spinlock, 0);
    sigaddset(&user, SIGUSR2);
    sigprocmask(SIG_BLOCK, &user, nullptr);
    std::signal(SIGALRM, [](int) {});
    const long long start = microseconds();
    const bool worked = row.play();
    // A loop naps for 50 us at a time, and may lose the tie at its end.
    const long long taken = (microseconds() - start) / (spun ? 100 : 1) * (spun ? 100 : 1);
    dprintf(1, "%s %lld%s\n", row.name, taken, worked ? "" : " FAILED");
    _exit(0);
  }
}

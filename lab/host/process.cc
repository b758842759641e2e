#include "lab/host/process.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "base/processes.h"
#include "base/text.h"

namespace orderfs::lab {
namespace {

constexpr rlim_t kMostDescriptors = 16384;

std::vector<std::string> child_environment(const Launch& launch) {
  std::vector<std::string> entries = launch.environment;
  entries.emplace_back("LC_ALL=C");
  if (!launch.preload.empty()) entries.push_back("LD_PRELOAD=" + launch.preload);
  const std::size_t given = entries.size();
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    const auto same = [&](const std::string& other) { return other.starts_with(name); };
    if (entry.starts_with("PG") || std::any_of(entries.begin(), entries.begin() + given, same)) {
      continue;
    }
    entries.emplace_back(entry);
  }
  return entries;
}

// Between fork and exec.
bool become(const Launch& launch, pid_t runner, std::array<int, 3> standard) {
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int number = 1; number < SIGRTMIN; ++number) std::signal(number, SIG_DFL);
  ::setsid();
  if (::dup2(standard[0], 0) < 0 || ::dup2(standard[1], 1) < 0 || ::dup2(standard[2], 2) < 0)
    return false;
  // A load needs a descriptor for each client.
  if (rlimit files{}; launch.part == Part::client && ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, kMostDescriptors));
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  if (launch.enter && !launch.enter()) return false;
  if (launch.account && (::setgroups(0, nullptr) != 0 || ::setgid(launch.account->gid) != 0 ||
                         ::setuid(launch.account->uid) != 0 || ::chdir("/") != 0)) {
    return false;
  }
  if (!launch.directory.empty() && ::chdir(launch.directory.c_str()) != 0) return false;
  // PostgreSQL's programs re-enter their directory by name, and complain in their output if they
  // cannot, as after `sudo -u USER` in root's home.
  char here[PATH_MAX];
  if ((::getcwd(here, sizeof here) == nullptr || ::chdir(here) != 0) && ::chdir("/") != 0)
    return false;
  // This comes after setuid, which would clear the request.
  return ::prctl(PR_SET_PDEATHSIG, launch.stop_signal) == 0 && ::getppid() == runner;
}

}  // namespace

std::optional<Account> server_account() {
  if (::geteuid() != 0) return std::nullopt;
  const passwd* entry = ::getpwnam("nobody");
  if (entry == nullptr) throw Error("there is no user 'nobody' to run the server as; add one");
  return Account{entry->pw_name, entry->pw_uid, entry->pw_gid};
}

Process::Process(Launch launch)
    : clock_(*launch.clock),
      name_(launch.name()),
      stop_signal_(launch.stop_signal),
      output_(launch.log, launch.secrets) {
  if (launch.log.empty()) messages_.emplace("", launch.secrets);
  const auto refuse = [&](int error) {
    return Error("cannot run {}{}: {}", launch.argv.front(),
                 launch.account ? " as " + launch.account->name : "", errno_text(error));
  };
  const Fd input(::memfd_create("input", MFD_CLOEXEC));
  if (!input || write_all(input.get(), launch.input) != 0 ||
      ::lseek(input.get(), 0, SEEK_SET) != 0) {
    throw refuse(errno);
  }
  clock_.equip(launch);
  const pid_t runner = ::getpid();
  const std::array standard{input.get(), output_.descriptor(),
                            (messages_ ? *messages_ : output_).descriptor()};
  pid_ = start_program(
      launch.argv, [&] { return become(launch, runner, standard); }, child_environment(launch));
  if (pid_ < 0) throw refuse(-pid_);
  clock_.started(pid_, launch);
}

Process::~Process() {
  stop();
  try {
    output_.keep(true);
  } catch (const Error&) {  // no figure comes from the lines that nobody waited for
  }
}

bool Process::reap() {
  int status = 0;
  if (status_ || ::waitpid(pid_, &status, WNOHANG | WUNTRACED) == 0) return status_.has_value();
  if (WIFSTOPPED(status)) {
    suspended_ = true;
    return false;
  }
  if (WIFSIGNALED(status)) fatal_signal_ = ::strsignal(WTERMSIG(status));
  status_ = suspended_          ? 128 + SIGSTOP
            : WIFEXITED(status) ? WEXITSTATUS(status)
                                : 128 + WTERMSIG(status);
  return true;
}

bool Process::running() {
  if (!reap() && suspended_) stop();
  output_.keep(status_.has_value());
  return !status_;
}

void Process::signal(int number) {
  if (reap()) return;
  ::kill(pid_, number);
  clock_.signalled(pid_, number);
}

void Process::stop() {
  for (const int number : {stop_signal_, SIGKILL}) {
    signal(number);
    signal(SIGCONT);
    clock_.wait_uninterrupted([this] { return reap(); }, kQuickAnswer);
  }
}

int Process::wait(Duration limit) {
  if (!clock_.wait_until([this] { return !running(); }, limit)) throw TimedOut(name_, limit);
  return status_.value_or(0);
}

std::string Process::complaint() const {
  if (suspended_) return "it was suspended by a signal";
  if (killed()) return fmt::format("a signal ended it ({})", fatal_signal_);
  return cause_in(output_.without_secrets(trim(messages()).empty() ? output() : messages()));
}

std::string capture(const Launch& launch, Duration limit) {
  Process process(launch);
  if (process.wait(limit) != 0) {
    throw Error("{} failed: {}", launch.name(), process.complaint());
  }
  return std::string(trim(process.output()));
}

}  // namespace orderfs::lab

#include "lab/crash/subject.h"

#include <unistd.h>

#include "lab/crash/directory.h"

namespace orderfs::lab::crash {
namespace {

// With the environment that the user gave us, and by a name that holds in its own directory.
Launch users_launch(const Subject& subject, std::vector<std::string> words) {
  if (!words.empty() && words[0].find('/') != std::string::npos &&
      ::access(words[0].c_str(), F_OK) == 0) {
    words[0] = std::filesystem::absolute(words[0]);
  }
  const std::string place = subject.mountpoint;
  Launch launch{std::move(words), {"ORDERFS_MOUNT=" + place, "PWD=" + place}};
  launch.directory = place;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("PG")) launch.environment.emplace_back(*variable);
  }
  return launch;
}

}  // namespace

void Subject::run(Launch launch) const {
  launch.log = "/dev/null";  // so only the end of its messages is kept
  launch.enter = [this, enter = launch.enter] {
    return ::dup2(output, STDOUT_FILENO) >= 0 && (!enter || enter());
  };
  Process process(launch);
  if (process.wait(Duration::max()) == 0) return;
  const std::string cause = process.complaint();
  const bool astray = !launch.directory.empty() && cause.find("No such file") != std::string::npos;
  throw Error("{} failed: {}{}", launch.name(), cause,
              astray ? "; it starts in a new directory, so give it whole paths" : "");
}

void prepare(Subject& subject, const Options& options) {
  std::filesystem::create_directories(subject.mountpoint);
  std::filesystem::permissions(subject.folder, std::filesystem::perms(0755));
  subject.program = users_launch(subject, options.program);
  const std::string& check = options.check;
  const bool is_file = ::access(check.c_str(), F_OK) == 0;
  subject.checker =
      users_launch(subject, {is_file ? std::filesystem::absolute(check).string() : check});
  if (!is_file && check.find_first_of(" \n") != std::string::npos)
    subject.checker.argv = {"sh", "-c", check};
  if (check == "postgres") return prepare_postgres(subject, options);
  std::filesystem::create_directory(subject.data);
  if (!options.from.empty())
    subject.read_only = copy_directory(options.from, subject.data, subject.mountpoint);
}

}  // namespace orderfs::lab::crash

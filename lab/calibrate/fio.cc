#include <nlohmann/json.hpp>

#include "lab/calibrate/io_job.h"
#include "lab/host/process.h"

namespace orderfs::lab {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> fio_command(std::span<const std::filesystem::path> files,
                                     const IoJob& job) {
  const auto millis = [](Duration duration) { return duration / 1ms; };
  const char* direction = job.read_share == 0 ? "write" : job.read_share == 1 ? "read" : "rw";
  const bool asynchronous = !job.file_each && job.depth > 1;
  std::vector<std::string> words{"fio",
                                 "--output-format=json",
                                 "--thread",
                                 "--group_reporting",
                                 "--time_based",
                                 "--norandommap",
                                 "--randrepeat=0",
                                 "--allow_file_create=0",
                                 "--fallocate=none",
                                 "--fadvise_hint=0",
                                 "--invalidate=0",
                                 fmt::format("--rw={}{}", job.sequential ? "" : "rand", direction),
                                 fmt::format("--bs={}", job.block),
                                 fmt::format("--size={}", job.file_size),
                                 fmt::format("--direct={:d}", job.direct),
                                 fmt::format("--fdatasync={}", job.sync_every),
                                 fmt::format("--ioengine={}", asynchronous ? "libaio" : "psync"),
                                 fmt::format("--iodepth={}", asynchronous ? job.depth : 1),
                                 fmt::format("--ramp_time={}ms", millis(job.warm_up)),
                                 fmt::format("--runtime={}ms", millis(job.length))};
  if (job.read_share > 0 && job.read_share < 1) {
    words.push_back(fmt::format("--rwmixread={:.0f}", 100 * job.read_share));
  }
  for (const std::filesystem::path& file : files) {
    std::string name;
    for (const char letter : file.string()) name += letter == ':' ? "\\:" : std::string(1, letter);
    words.insert(words.end(), {"--name=job", "--filename=" + name});
  }
  return words;
}

}  // namespace

double run_fio(std::span<const std::filesystem::path> files, const IoJob& job) {
  const std::string output =
      capture({.argv = fio_command(files, job)}, job.warm_up + job.length + 5min);
  try {
    // Notes may come before the report.
    const auto report = nlohmann::json::parse(output.substr(output.find('{'))).at("jobs").at(0);
    const double rate =
        report.at("read").at("iops").get<double>() + report.at("write").at("iops").get<double>();
    if (rate > 0) return rate;
  } catch (const std::exception&) {
    throw Error("cannot read fio's report: {}", cause_in(output));
  }
  throw Error("fio finished no operation in {}; give it more time", human_duration(job.length));
}

}  // namespace orderfs::lab

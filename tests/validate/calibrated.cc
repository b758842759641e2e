// A profile fitted to this machine's disk, on a job that it was not fitted on.
#include "lab/calibrate/calibrate.h"
#include "tests/validate/validate.h"

namespace orderfs::validate {

bool calibrated(const Arguments& directory) {
  const lab::CalibrationPlan plan{.length = std::chrono::seconds(1), .rounds = 5};
  const lab::ScratchFile scratch(directory.at(0), plan.file_size);
  const std::filesystem::path file = scratch.path();
  const auto meter = [&](const lab::IoJob& job, std::string_view /*description*/) {
    return lab::run_fio({&file, 1}, job);
  };
  const lab::Calibration result = lab::calibrate(meter, plan, directory.at(0));
  std::fputs(result.profile.c_str(), stderr);

  Comparison table("Job", "This disk", "The disk's own spread");
  table.add("random 16 kB, 70% reads, depth 8, IOPS", result.mixed.median, result.predicted,
            kPredictionLimit,
            fmt::format("{:.0f} to {:.0f} in {} runs ({:.0f}%)", result.mixed.least,
                        result.mixed.most, plan.rounds, 100 * result.mixed.spread()));
  return table.passed();
}

}  // namespace orderfs::validate

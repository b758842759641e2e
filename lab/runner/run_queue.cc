#include "lab/runner/run_queue.h"

#include <algorithm>

#include "lab/host/process.h"
#include "stats/results/full_size.h"
#include "stats/verdict/change_text.h"

namespace orderfs::lab {
namespace {

std::string outcome_line(const RunSpec& spec, const stats::RunResult& result) {
  if (!result.ok()) {
    return fmt::format("FAILED: {} (logs in {})", result.failure, result.folder.string());
  }
  const stats::Metric metric = stats::metric_named(spec.measure.metrics.front());
  const std::optional<double> figure = stats::full_size_figure(result, metric.name);
  std::string line =
      fmt::format("{} {} over {:.1f} s", metric.label, figure ? value_text(metric, *figure) : "-",
                  result.end_s - result.begin_s);
  if (result.virtual_clock)
    line += fmt::format(" of modelled time, in {:.1f} s", result.figure("wall_s"));
  for (const stats::RunFlag& flag : result.flags) line += ", " + word_for(flag.kind);
  return line;
}

}  // namespace

RunQueue::RunQueue(Runners& runners, const ResultsFolder& folder, int ended, int runs)
    : setups_(runners.setups),
      host_(runners.host),
      bar_(runners.bar),
      folder_(folder),
      ended_(ended),
      runs_(runs) {}

// All at once, so that they clean up side by side.
RunQueue::~RunQueue() {
  for (Job& job : jobs_) {
    if (job.worker) job.worker->interrupt();
  }
}

void RunQueue::wait_for_room(const RunSpec& spec) {
  wait_until_jobs([&] { return host_.fits(spec); });
}

int RunQueue::wait_for_all() {
  wait_until_jobs([this] { return jobs_.empty(); });
  return failed_;
}

void RunQueue::start(const RunSpec& spec, const PlannedRun& run, const std::string& arm,
                     const stats::Guesses& machine, std::vector<const RunSpec*> upcoming) {
  const int number = ++started_;
  upcoming.push_back(&spec);
  for (const Job& job : jobs_) upcoming.push_back(&job.spec);
  setups_.keep_clusters_of(upcoming);
  const RunSetup setup = setups_.prepare(spec, [&] { draw("making the cluster"); });
  // A file that the first repeat changes is the runs' own output.
  if (number == 1) first_repeat_ = run.repeat;
  const bool learning =
      run.repeat == first_repeat_ ||
      std::ranges::any_of(jobs_, [&](const Job& job) { return job.blank.repeat == first_repeat_; });
  check_identity(learning);
  host_.take(number, spec);
  Job& job = jobs_.emplace_back();
  job.number = number;
  job.spec = spec;
  job.blank = {.id = run.id,
               .arm = arm,
               .point = run.point,
               .repeat = run.repeat,
               .seed = run.seed,
               .assumed = machine,
               .shrink_size = spec.shrink.size,
               .shrink_time = spec.shrink.time,
               .virtual_clock = spec.clock == ClockKind::virtual_time,
               .statement_s = spec.stated_cost(),
               .folder = folder_.clear_run(run.id)};
  job.worker.emplace([&] { work(setup, job, learning); });
}

void RunQueue::check_identity(bool learning) const {
  const Identity& identity = setups_.identity();
  for (const auto& entry : stats::read_manifest(folder_.path()).identity) {
    if (!identity.changed(entry.first)) continue;
    if (!learning || !identity.may_be_output(entry.first)) {
      throw Error("{} has changed since the experiment began; put it back, and resume",
                  entry.first);
    }
    folder_.amend([&](stats::Results& manifest) { manifest.identity.erase(entry.first); });
  }
}

// In the worker. An interrupted run leaves no record, so that the next command repeats it.
void RunQueue::work(const RunSetup& setup, Job& job, bool learning) {
  const RunSpec& spec = job.spec;
  const auto began = std::chrono::steady_clock::now();
  stats::RunResult result = job.blank;
  try {
    const RunDirectory directory(setups_.workspace(), job.number);
    carry_out(spec, setup, directory, result, job.progress);
    check_identity(learning);
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    stats::RunResult partial = std::exchange(result, job.blank);
    result.failure = failure_text(error, spec);
    result.environment = std::move(partial.environment);
    result.server = std::move(partial.server);
    result.machine = std::move(partial.machine);
  }
  result.figures["wall_s"] = to_seconds(std::chrono::steady_clock::now() - began);
  folder_.add(result);
}

// No limit is needed here, since each of a worker's waits has its own.
void RunQueue::wait_until_jobs(const std::function<bool()>& allow) {
  const auto allowed = [&] {
    jobs_.remove_if([this](Job& job) {
      if (job.worker->running()) return false;
      conclude(job);
      return true;
    });
    draw("");
    return allow();
  };
  wall_clock().wait_until(allowed, Duration::max());
}

void RunQueue::conclude(Job& job) {
  // Ctrl-C reaches the workers too, and is no failure of theirs.
  throw_if_interrupted();
  stats::RunResult result = job.blank;
  if (stats::is_finished_run(result.folder)) {
    result = stats::read_run(result.folder);
  } else {
    result.failure = job.worker->failure();
    if (result.failure.empty()) result.failure = "the run's process ended without a result";
    folder_.add(result);
  }
  host_.give_back(job.number);
  modelled_ += job.progress.modelled();
  if (!result.ok()) ++failed_;
  bar_.say(fmt::format("run {} of {}, {}: {}", ++ended_, runs_, result.id,
                       outcome_line(job.spec, result)));
  if (const std::string remark = on_end ? on_end(result) : ""; !remark.empty()) bar_.say(remark);
  // Publishing reads all the runs, so it waits until there are a tenth more.
  if (10 * ended_ < 11 * published_) return;
  folder_.publish();
  published_ = ended_;
}

void RunQueue::draw(const std::string& own_activity) {
  double done = ended_;
  Duration modelled = modelled_;
  std::string activities = own_activity;
  for (const Job& job : jobs_) {
    done += job.progress.share();
    modelled += job.progress.modelled();
    activities += fmt::format("{}{}: {}", activities.empty() ? "" : "; ", job.blank.id,
                              job.progress.activity());
  }
  bar_.show(done / std::max(runs_, 1), modelled, activities);
}

}  // namespace orderfs::lab

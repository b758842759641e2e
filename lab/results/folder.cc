#include "lab/results/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "lab/experiment/rerun.h"
#include "lab/host/process.h"
#include "lab/host/workspace.h"
#include "stats/summary/render.h"
#include "stats/verdict/compare.h"

namespace orderfs::lab {
namespace {

constexpr const char* kLockFile = ".lock";

// Byte 0 of the lock file guards the derived files, and byte N job N. `length` 0 is all from
// `start`.
Fd lock_bytes(const std::filesystem::path& folder, int start, int length, Duration limit) {
  Fd file(::open((folder / kLockFile).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_start = start;
  range.l_len = length;
  const auto locked = [&] {
    if (file && ::fcntl(file.get(), F_OFD_SETLK, &range) == 0) return true;
    if (file && errno == EAGAIN) return false;
    throw Error("cannot write in {}: {}", folder.string(), errno_text(errno));
  };
  if (locked() || wall_clock().wait_until(locked, limit)) return file;
  throw Error("another orderfs run is at work in {}; wait for it", folder.string());
}

Fd lock_derived_files(const std::filesystem::path& folder) {
  return lock_bytes(folder, 0, 1, std::chrono::minutes(5));
}

Fd lock_jobs(const std::filesystem::path& folder, std::optional<int> job) {
  return lock_bytes(folder, job.value_or(1), job ? 1 : 0, Duration::zero());
}

void check_writable(const std::filesystem::path& folder) {
  std::filesystem::path existing = std::filesystem::absolute(folder);
  std::error_code ignored;
  while (!std::filesystem::exists(std::filesystem::symlink_status(existing, ignored))) {
    existing = existing.parent_path();
  }
  if (!std::filesystem::is_directory(existing, ignored)) {
    throw Error("{} is a file; results go into a folder", existing.string());
  }
  if (::access(existing.c_str(), W_OK | X_OK) != 0) {
    throw Error("cannot write in {}: {}", existing.string(), errno_text(errno));
  }
}

void replace_whole(const std::filesystem::path& path, std::string_view content) {
  Output output(path);
  output.write(content);
  output.commit();
}

// What makes them different experiments, or "".
std::string first_difference(const stats::Results& a, const stats::Results& b) {
  if (a.arms != b.arms) return "the arms";
  stats::TextMap keys = a.definition;
  keys.insert(b.definition.begin(), b.definition.end());
  for (const auto& entry : keys) {
    const std::string& key = entry.first;
    if (key == "repeats" || key == "title" || key == "note" || key == "measure.metrics") continue;
    if (a.searched.empty() && (key == "require" || key.starts_with("goal."))) continue;
    if (!a.definition.contains(key) || !b.definition.contains(key) ||
        a.definition.at(key) != b.definition.at(key)) {
      return key;
    }
  }
  return a.swept == b.swept ? "" : "the order of the sweep";
}

// What keeps the runs of `held` from joining those of `other`, or "". A file that only one of them
// knows is an output of their runs.
std::string first_difference_in_identity(const stats::Results& held, const stats::Results& other) {
  if (std::ranges::none_of(held.runs, &stats::RunResult::ok)) return "";
  if (held.identity.empty() != other.identity.empty()) return "the version of orderfs";
  for (const auto& [name, value] : held.identity) {
    if (other.identity.contains(name) && other.identity.at(name) != value) return name;
  }
  // Results without an identity know their programs only by their runs.
  const bool known =
      held.identity.empty() && std::ranges::any_of(other.runs, &stats::RunResult::ok);
  return known && held.versions() != other.versions() ? "a version" : "";
}

void check_locked(const std::filesystem::path& folder, const stats::Results& outline) {
  if (stats::is_results_folder(folder)) {
    const stats::Results held = stats::read_results(folder);
    if (const std::string key = first_difference(held, outline); !key.empty()) {
      throw Error("{} holds another experiment ({} differs); choose another folder, or remove it",
                  folder.string(), key);
    }
    const std::string name = first_difference_in_identity(held, outline);
    if (name.empty()) return;
    throw Error(
        "{} has changed since the runs in {} were made; choose another folder, and compare "
        "the two with orderfs diff",
        name, folder.string());
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename() == kLockFile) continue;
    throw Error("{} is not empty and holds no results; choose another folder", folder.string());
  }
}

}  // namespace

void ResultsFolder::check(const std::filesystem::path& folder, const stats::Results& outline,
                          std::optional<int> job) {
  check_writable(folder);
  if (!std::filesystem::exists(folder)) return;
  // Another job may be half-way through making the folder.
  const bool used = std::filesystem::exists(folder / kLockFile);
  const Fd lock = used ? lock_derived_files(folder) : Fd();
  check_locked(folder, outline);
  if (used) lock_jobs(folder, job);
}

ResultsFolder::ResultsFolder(std::filesystem::path folder, const stats::Results& outline,
                             const std::string& source)
    : path_(std::move(folder)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw Error("cannot make {}: {}", path_.string(), error.message());
  const Fd lock = lock_derived_files(path_);
  check_locked(path_, outline);
  stats::Results manifest = outline;
  bool anew = false;  // files may have been mended since all the runs failed
  if (stats::is_results_folder(path_)) {
    const stats::Results before = stats::read_results(path_);
    manifest.repeats = std::max(manifest.repeats, before.repeats);
    manifest.runs = before.runs;
    manifest.search = before.search;
    if (before.match.runs > 0)
      std::tie(manifest.match, manifest.observed) = std::tie(before.match, before.observed);
    if (outline.trials) manifest.points = before.points;
    manifest.verdicts = before.verdicts;
    manifest.warnings = before.warnings;
    if (std::ranges::any_of(before.runs, &stats::RunResult::ok)) {
      manifest.identity = before.identity;
      manifest.recipe.mentioned = before.recipe.mentioned;
    } else {
      anew = !std::filesystem::equivalent(outline.recipe.copies, path_ / "files", error);
    }
  }
  replace_whole(path_ / "results.json", stats::manifest_json(manifest));
  replace_whole(path_ / "experiment.toml", source);
  std::filesystem::create_directory(path_ / "runs");
  keep_named_files(manifest, path_ / "files", anew);
  if (std::filesystem::exists(path_ / "files")) sync_tree(path_ / "files");
}

Fd ResultsFolder::claim(std::optional<int> job) const { return lock_jobs(path_, job); }

void ResultsFolder::amend(const std::function<void(stats::Results&)>& change) const {
  const Fd lock = lock_derived_files(path_);
  stats::Results manifest = stats::read_manifest(path_);
  change(manifest);
  replace_whole(path_ / "results.json", stats::manifest_json(manifest));
}

bool ResultsFolder::succeeded(const std::string& id) const {
  const std::filesystem::path run = path_ / "runs" / id;
  return stats::is_finished_run(run) && stats::read_run(run).ok();
}

std::filesystem::path ResultsFolder::clear_run(const std::string& id) const {
  const Fd lock = lock_derived_files(path_);
  std::filesystem::path run = path_ / "runs" / id;
  if (stats::is_finished_run(run)) {
    std::filesystem::create_directory(path_ / "failed");
    const auto place = [&](int n) { return path_ / "failed" / fmt::format("{}.{}", id, n); };
    int attempt = 1;
    while (std::filesystem::exists(place(attempt))) ++attempt;
    std::filesystem::rename(run, place(attempt));
  }
  std::filesystem::remove_all(run);
  std::filesystem::create_directory(run);
  return run;
}

void ResultsFolder::add(const stats::RunResult& run) const {
  sync_tree(path_ / "runs" / run.id);
  replace_whole(path_ / "runs" / run.id / "run.json", stats::run_json(run));
}

stats::Results ResultsFolder::publish() const {
  const Fd lock = lock_derived_files(path_);
  stats::Results results = stats::read_results(path_);
  judge_results(results);
  std::error_code none_failed;
  const auto retried =
      std::distance(std::filesystem::directory_iterator(path_ / "failed", none_failed), {});
  if (retried > 0) {
    results.warnings.push_back(fmt::format(
        "{} earlier attempts failed and were tried again; their logs are in failed/", retried));
  }
  results.summary = summary_text(results);
  replace_whole(path_ / "results.json", stats::manifest_json(results));
  replace_whole(path_ / "runs.csv", runs_csv(results));
  replace_whole(path_ / "summary.txt", results.summary);
  return results;
}

stats::Results merge_results(const std::vector<std::filesystem::path>& parts,
                             const std::filesystem::path& folder) {
  stats::Results outline = stats::read_results(parts.front());
  std::vector<std::filesystem::path> sources = parts;
  ResultsFolder::check(folder, outline);
  if (stats::is_results_folder(folder)) sources.insert(sources.begin(), folder);

  std::map<std::string, stats::RunResult> chosen;
  for (const std::filesystem::path& source : sources) {
    const stats::Results part = stats::read_results(source);
    std::string difference = first_difference(outline, part);
    if (difference.empty()) difference = first_difference_in_identity(part, outline);
    if (!difference.empty()) {
      throw Error("{} and {} hold different experiments ({} differs)", parts.front().string(),
                  source.string(), difference);
    }
    outline.repeats = std::max(outline.repeats, part.repeats);
    for (const stats::RunResult& run : part.runs) {
      stats::RunResult& kept = chosen.try_emplace(run.id, run).first->second;
      if (!run.ok()) continue;
      if (!kept.ok()) kept = run;
      if (stats::run_json(kept) != stats::run_json(run)) {
        throw Error("{} and {} are two measurements of one run; merge only one of them",
                    kept.folder.string(), run.folder.string());
      }
    }
  }

  const ResultsFolder target(folder, outline, read_file(parts.front() / "experiment.toml"));
  const Fd claim = target.claim(std::nullopt);
  for (const auto& [id, run] : chosen) {
    if (run.folder == folder / "runs" / id) continue;
    const std::filesystem::path copy = target.clear_run(id);
    for (const auto& entry : std::filesystem::directory_iterator(run.folder)) {
      if (entry.path().filename() == "run.json") continue;
      std::filesystem::copy(entry.path(), copy / entry.path().filename());
    }
    sync_tree(copy);
    replace_whole(copy / "run.json", read_file(run.folder / "run.json", kGiB));
  }
  return target.publish();
}

}  // namespace orderfs::lab

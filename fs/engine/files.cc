#include "fs/engine/files.h"

#include <algorithm>
#include <utility>

namespace orderfs::fs {

FileId Files::name(FileId file, const std::string& path, Bytes size) {
  const Core::Turn turn(core_);
  if (file == 0) file = ++last_id_;
  core_.perform({.op = trace::Op::file, .file = file, .length = size, .text = path});
  const Lock lock(paths_mutex_);
  paths_[file] = path;
  return file;
}

std::string Files::path_of(FileId file) {
  const Lock lock(paths_mutex_);
  return paths_.at(file);
}

void Files::remove(FileId file) {
  const Core::Turn turn(core_);
  if (core_.crashed()) return;
  core_.store.remove(file);
  core_.perform({.op = trace::Op::remove, .file = file});
  const Lock lock(paths_mutex_);
  paths_.erase(file);
}

void Files::note(pid_t thread, trace::Event event) {
  const Core::Turn turn(core_, thread);
  event.process = turn.process;
  core_.perform(event);
}

int Files::truncate(pid_t thread, OpenFile& file, Bytes size) {
  const Clock& clock = core_.surroundings.clock;
  const Time began = clock.now();
  const Lock io(file.io);
  if (core_.crashed()) return EIO;
  if (const int error = file.backing->truncate(size)) return error;
  const Core::Turn turn(core_, thread);
  core_.store.clip(file, size, clock.date());
  core_.perform({.op = trace::Op::truncate,
                 .process = turn.process,
                 .file = file.id,
                 .offset = size,
                 .outcome = {.duration = clock.now() - began}});
  return 0;
}

int Files::fallocate(pid_t thread, OpenFile& file, int mode, Range range) {
  const Clock& clock = core_.surroundings.clock;
  const Time began = clock.now();
  // As on ext4, dirty bytes are written before a mode that changes the content.
  const bool changes_content = (mode & ~FALLOC_FL_KEEP_SIZE) != 0;
  if (const int error = changes_content ? land(file) : 0) return error;
  const Lock io(file.io);
  if (core_.crashed()) return EIO;
  const int error = file.backing->fallocate(mode, range);
  struct stat status {};  // a failure may have grown the file too
  if (file.backing->stat(status) == 0) file.grow_to(status.st_size);
  if (error != 0) return error;

  const Core::Turn turn(core_, thread);
  if (mode != FALLOC_FL_KEEP_SIZE) core_.store.set_mtime(file.id, status.st_mtim);
  // A mapping may have dirtied the range since it landed, and the model is about to forget it.
  if (changes_content && core_.store.find(file.id) != nullptr) core_.land_early(file.id);
  core_.perform({.op = trace::Op::fallocate,
                 .detail = static_cast<std::uint8_t>(mode),
                 .process = turn.process,
                 .file = file.id,
                 .offset = range.offset,
                 .length = range.length,
                 .outcome = {.duration = clock.now() - began}});
  return 0;
}

int Files::set_times(OpenFile& file, const timespec (&times)[2]) {
  const Lock io(file.io);
  struct stat status {};
  if (const int error = file.backing->set_times(times)) return error;
  if (const int error = file.backing->stat(status)) return error;
  const Lock lock(core_.mutex);
  if (times[1].tv_nsec != UTIME_OMIT) core_.store.set_mtime(file.id, status.st_mtim);
  return 0;
}

int Files::stat(OpenFile& file, struct stat& status) {
  // The store is asked first: what it does not hold now is in the backing file by the time we look.
  struct Newer {
    Bytes size;
    timespec mtime;
    timespec ctime;
  };
  std::optional<Newer> newer;
  {
    const Lock lock(core_.mutex);
    const HeldFile* held = core_.store.find(file.id);
    if (held != nullptr) newer = {file.size, held->mtime, held->ctime};
  }
  if (const int error = file.backing->stat(status)) return error;
  if (newer) {
    status.st_size = static_cast<off_t>(newer->size);
    status.st_mtim = newer->mtime;
    const auto rank = [](timespec time) { return std::pair(time.tv_sec, time.tv_nsec); };
    if (rank(newer->ctime) > rank(status.st_ctim)) status.st_ctim = newer->ctime;
  }
  return 0;
}

int Files::land(OpenFile& file) {
  {
    const Core::Turn turn(core_);
    if (core_.store.find(file.id) == nullptr) return 0;
    core_.land_early(file.id);
  }
  core_.lander.await();
  if (core_.crashed()) return EIO;
  const Lock lock(core_.mutex);
  const HeldFile* held = core_.store.find(file.id);
  return held == nullptr || held->failed.empty() ? 0 : held->error;
}

void Files::land_closed() {
  {
    const Core::Turn turn(core_);
    std::vector<FileId> closed;
    for (const auto& [id, held] : core_.store.files()) {
      if (held.file->handles == 0 && !held.removed) closed.push_back(id);
    }
    std::sort(closed.begin(), closed.end());
    for (const FileId id : closed) core_.land_early(id);
  }
  core_.lander.await();
}

}  // namespace orderfs::fs

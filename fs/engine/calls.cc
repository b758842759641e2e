#include "fs/engine/calls.h"

#include "fs/store/page.h"
#include "scheduler/ranges.h"

namespace orderfs::fs {
namespace {

using trace::Op;

constexpr std::uint8_t flag_if(bool condition, trace::Flag flag) { return condition ? flag : 0; }

void remember_advice(Handle& handle, unsigned advice) {
  Access access = advice == POSIX_FADV_NORMAL ? Access{} : handle.advice.load();
  if (advice == POSIX_FADV_NOREUSE) {
    access.no_reuse = true;
  } else {
    access.pattern = advice;
  }
  handle.advice = access;
}

}  // namespace

Call& Calls::admit(const Core::Turn& turn, Request request, Handle& handle,
                   const trace::Event& event) {
  Call& call = core_.answers.new_call();
  call.request = request;
  call.handle = &handle;
  call.arrived = call.due = core_.driver.now();
  call.event = event;
  call.event.process = turn.process;
  call.event.file = handle.file->id;
  call.event.flags |=
      flag_if(request.by_shim, trace::kShim) | flag_if(handle.file->directory, trace::kDirectory);
  if (core_.crashed()) {
    call.fail(EIO);
  } else if (scheduler::Driver::can_wait(event.op)) {
    call.record = core_.driver.begin(call.event);
    ++counts_.recorded;
    if (request.by_shim) ++counts_.by_shim;
  }
  return call;
}

Calls::Paths Calls::paths_for_faults(const Handle& handle) const {
  return faults_were_set_ && handle.paths ? handle.paths() : Paths{};
}

void Calls::inject(Call& call, Fault::On on, const Paths& paths) {
  if (faults_.all().empty() || call.error != 0) return;
  const bool every_file = call.sync == SyncScope::filesystem;
  const auto hits = [&](const Fault& fault, FileId file) {
    const auto matches = [&](const std::string& path) { return fault.matches(path); };
    return matches(files_.path_of(file)) ||
           (file == call.event.file && std::any_of(paths.begin(), paths.end(), matches));
  };
  const std::optional<Fault> fault = faults_.fire(
      on, [&](const Fault& candidate) { return every_file || hits(candidate, call.event.file); });
  if (!fault) return;
  core_.perform({.op = Op::fault,
                 .process = call.event.process,
                 .file = call.event.file,
                 .text = fault->describe()});
  call.error = fault->error;
  call.fault_delay += fault->delay;
  if (!fault->drop_dirty) return;
  for (const auto& [file, held] : core_.store.files()) {
    if (held.removed || (!every_file && file != call.event.file) || !hits(*fault, file)) continue;
    core_.driver.drop_dirty(file);
    core_.store.drop_dirty(file);
  }
}

// The application's hints and flags reach the host only where its disk is the one under test.
bool Calls::on_real_device(FileId file) {
  const scheduler::Settings& settings = core_.driver.settings();
  if (settings.passthrough()) return true;
  for (const scheduler::Route& route : settings.routes) {
    if (route.holds(files_.path_of(file))) return route.storage.device.real();
  }
  return settings.device.real();
}

void Calls::write(Request request, Handle& handle, Bytes offset, std::span<const char> bytes,
                  WriteFlags flags) {
  OpenFile& file = *handle.file;
  const Range range{offset, bytes.size()};
  const bool synchronous = flags.sync != SyncScope::none;
  const Paths paths = paths_for_faults(handle);
  int refusal = make_room(file, range);
  KernelPages::Claim claim(file.kernel_pages, range);
  if (flags.mapped && refusal == 0) refusal = mend_stale_bytes(handle, claim, offset, bytes);
  Call* through = nullptr;
  {
    Core::Turn turn(core_, request.thread, flags.mapped);
    turn.for_sync = synchronous;
    const std::uint8_t event_flags = flag_if(flags.direct, trace::kDirect) |
                                     flag_if(synchronous, trace::kSynchronous) |
                                     flag_if(flags.mapped, trace::kMapped);
    Call& call =
        admit(turn, request, handle,
              {.op = Op::write, .flags = event_flags, .offset = offset, .length = range.length});
    call.sync = flags.sync;
    inject(call, Fault::On::write, paths);
    if (synchronous) inject(call, Fault::On::sync, paths);
    // After a switch to passthrough, a write must not pass the file's older bytes.
    const bool hold =
        !core_.driver.settings().passthrough() || core_.store.find(file.id) != nullptr;
    if (call.error == 0) call.error = refusal;
    if (call.error == 0 && hold) call.error = refusal_to_hold();
    if (call.error != 0) {
      claim.end();
      return core_.release(call);
    }

    if (flags.past_cache) {
      claim.note_bypassed();
    } else if (!flags.mapped) {
      claim.note_cached();
    }
    count_write(file, range);
    call.bytes = range.length;
    if (hold) {
      core_.store.accept(handle.file, offset, bytes, core_.surroundings.clock.date());
      claim.end();
      return core_.park(call);
    }
    core_.driver.submit(call.event, 0);
    through = &call;
  }
  write_through(*through, bytes, claim);
}

// If a mapping's pages have stale bytes, points `bytes` at a copy that has the newest.
int Calls::mend_stale_bytes(Handle& handle, const KernelPages::Claim& claim, Bytes offset,
                            std::span<const char>& bytes) {
  const std::vector<Range> stale = claim.stale();
  if (stale.empty()) return 0;
  thread_local std::vector<char> mended;
  mended.assign(bytes.begin(), bytes.end());
  bytes = mended;
  for (const Range part : stale) {
    const std::span out = std::span(mended).subspan(part.offset - offset, part.length);
    if (const int error = fetch(handle, part.offset, out, {}).error) return error;
  }
  return 0;
}

// Finds memory and disk space for bytes that are going to be held. A full disk has to show at the
// write, as it does on ext4, and not when the bytes land.
int Calls::make_room(OpenFile& file, Range range) {
  for (;; core_.lander.await()) {
    if (core_.passthrough()) return 0;
    {
      const Lock lock(core_.mutex);
      if (core_.store.make_room(range)) break;
    }
    const Core::Turn turn(core_);
    if (core_.store.make_room(range)) break;
    if (core_.store.held_bytes() == core_.store.failed_bytes() || core_.crashed()) return ENOMEM;
    ++counts_.memory_shortages;
    core_.land_early(0);
  }
  return file.backing->reserve(scheduler::pages_touched(range));
}

// Failed pages are outside the model's limits, so it cannot throttle them away.
int Calls::refusal_to_hold() {
  Store& store = core_.store;
  if (store.failed_bytes() == 0 || store.held_bytes() < core_.driver.settings().cache.dirty_limit) {
    return 0;
  }
  store.retry(0);
  return store.last_error();
}

void Calls::count_write(OpenFile& file, Range range) {
  ++counts_.writes;
  counts_.written += range.length;
  if (const Bytes previous_end = file.last_write_end.exchange(range.end())) {
    ++counts_.compared_writes;
    if (ascends(previous_end, range.offset)) ++counts_.ascending_writes;
  }
}

void Calls::write_through(Call& call, std::span<const char> bytes, KernelPages::Claim& claim) {
  OpenFile& file = *call.handle->file;
  const bool direct = call.has(trace::kDirect);
  if (direct) core_.surroundings.workers.step_aside();
  const Transfer written = file.backing->write(call.event.offset, bytes, direct);
  if (written.bytes > 0) file.grow_to(call.event.offset + written.bytes);
  claim.end();
  const bool synchronous = call.sync != SyncScope::none;
  call.bytes = written.bytes;
  call.error = written.error;
  // A short count would acknowledge bytes that were never synced.
  if (synchronous && written.error != 0) call.fail(written.error);
  if (!synchronous && call.fault_delay == Duration::zero()) return core_.answers.finish(call);
  const Core::Turn turn(core_);
  core_.release(call);
}

// The bytes are those of the moment of the call. Only the reply waits for the model.
void Calls::read(Request request, Handle& handle, Range range, ReadFlags flags) {
  thread_local std::vector<char> buffer;
  // Any number of large reads can wait at once, each with its bytes.
  const bool affordable =
      range.length <= buffer.capacity() || range.length <= 32 * kKiB || can_allocate(16 * kMiB);
  buffer.resize(affordable ? range.length : 0);
  const Paths paths = paths_for_faults(handle);
  const Time began = core_.surroundings.clock.now();
  std::optional<KernelPages::Claim> claim;
  if (flags.for_cache) claim.emplace(handle.file->kernel_pages, range).note_cached();
  const Transfer got =
      affordable ? fetch(handle, range.offset, buffer, flags) : Transfer{0, ENOMEM};
  claim.reset();

  const Core::Turn turn(core_, request.thread, flags.for_cache);
  Call& call = admit(turn, request, handle,
                     {.op = Op::read,
                      .flags = flag_if(flags.direct, trace::kDirect),
                      .offset = range.offset,
                      .length = got.bytes});
  call.arrived = began;
  call.data.swap(buffer);
  call.bytes = got.bytes;
  inject(call, Fault::On::read, paths);
  if (call.error == 0) call.error = got.error;
  if (call.error != 0 || got.bytes == 0) return core_.release(call);
  core_.park(call);
}

// Reads the held bytes, and the rest from the backing file.
Transfer Calls::fetch(Handle& handle, Bytes offset, std::span<char> out, ReadFlags flags) {
  OpenFile& file = *handle.file;
  Access access = handle.advice;
  access.direct = flags.direct;
  std::optional<std::vector<Range>> gaps;
  {
    const Lock lock(core_.mutex);
    if (access != Access{} && !on_real_device(file.id)) access = {};
    if (const HeldFile* held = core_.store.find(file.id)) {
      out = out.first(std::min<Bytes>(out.size(), std::max(file.size.load(), offset) - offset));
      gaps = held->pages.read(offset, out);
    }
  }
  access.no_atime = flags.no_atime;
  const std::function<void()> step_aside = [this] { core_.surroundings.workers.step_aside(); };
  if (!gaps) return file.backing->read(offset, out, access, step_aside);

  Transfer whole{out.size()};
  for (const Range gap : *gaps) {
    const std::span part = out.subspan(gap.offset - offset, gap.length);
    const Transfer got = file.backing->read(gap.offset, part, access, step_aside);
    std::fill(part.begin() + got.bytes, part.end(), 0);  // a hole before the held bytes
    if (got.error != 0) whole.error = got.error;
  }
  return whole;
}

void Calls::sync(Request request, Handle& handle, SyncScope scope) {
  const Op op = scope == SyncScope::data   ? Op::fdatasync
                : scope == SyncScope::file ? Op::fsync
                                           : Op::syncfs;
  const Paths paths = paths_for_faults(handle);
  Core::Turn turn(core_, request.thread);
  turn.for_sync = true;
  Call& call = admit(turn, request, handle, {.op = op});
  call.sync = scope;
  ++counts_.syncs;
  inject(call, Fault::On::sync, paths);
  if (call.error != 0) return core_.release(call);
  core_.park(call);
}

void Calls::hint(Request request, Handle& handle, const Hint& hint) {
  const Core::Turn turn(core_, request.thread);
  Call& call = admit(turn, request, handle,
                     {.op = Op::hint,
                      .flags = flag_if(hint.fadvise, trace::kFadvise),
                      .detail = static_cast<std::uint8_t>(hint.argument),
                      .offset = hint.range.offset,
                      .length = hint.range.length});
  if (call.error != 0) return core_.release(call);
  const bool about_handle = hint.fadvise && is_about_handle(hint.argument);
  if (about_handle) remember_advice(handle, hint.argument);
  if (!about_handle && on_real_device(handle.file->id)) call.host_step = Call::HostStep::hint;
  core_.park(call);
}

// The model never delays it, but it needs space as a write does, so faults on writes apply.
void Calls::fallocate(Request request, Handle& handle, int mode, Range range,
                      const std::function<void()>& done) {
  const Paths paths = paths_for_faults(handle);
  Call* call = nullptr;
  {
    const Core::Turn turn(core_, request.thread);
    call = &admit(turn, request, handle, {.op = Op::fallocate});
    inject(*call, Fault::On::write, paths);
  }
  if (call->error == 0) call->error = files_.fallocate(request.thread, *handle.file, mode, range);
  if (call->error == 0) done();
  const Core::Turn turn(core_);
  core_.release(*call);
}

void Calls::note_short_cut(OpenFile& file, const trace::Event& call) {
  core_.mutex.assume_held();
  core_.driver.advance(call.time);
  // A thread that was stopped in its call may show it after a switch, and none of it is held.
  if (core_.passthrough()) core_.driver.submit(call, 0);
  ++counts_.recorded;
  ++counts_.by_short_cut;
  if (call.op == Op::write) count_write(file, {call.offset, call.length});
  if (trace::is_sync(call.op)) ++counts_.syncs;
  if ((call.flags & trace::kShim) != 0) ++counts_.by_shim;
}

std::vector<Fault> Calls::edit_faults(bool clear, const std::optional<Fault>& add) {
  const Core::Turn turn(core_);
  Faults edited = clear ? Faults() : faults_;
  if (add) edited.add(*add);
  faults_ = edited;
  faults_were_set_ = !faults_.all().empty();
  if (clear) core_.cancel_delays();
  return faults_.all();
}

std::vector<Fault> Calls::faults() {
  const Lock lock(core_.mutex);
  return faults_.all();
}

bool Calls::has_faults() const {
  core_.mutex.assume_held();
  return !faults_.all().empty();
}

CallCounts Calls::counts() {
  const Core::Turn turn(core_);  // it brings in the calls that took the short cut
  return counts_;
}

}  // namespace orderfs::fs

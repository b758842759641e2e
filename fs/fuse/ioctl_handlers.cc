// The side channel's entry point: the shim's calls, marks and commands.
#include <cstddef>

#include "control/messages.h"
#include "fs/fuse/handlers.h"

namespace orderfs::fs {
namespace {

void serve_call(fuse_req_t fuse, Filesystem& fs, OpenHandle& handle, const orderfs_call& call) {
  const Request request{fuse, caller_of(fuse).thread, true};
  const bool is_syncfs = call.kind == ORDERFS_CALL_SYNCFS;
  const bool is_repeat = is_syncfs && call.argument == ORDERFS_AFTER_SYSTEM_CALL &&
                         fs.session->has_synced_for_kernel();
  if (call.kind == ORDERFS_CALL_PROBE || is_repeat) {
    fuse_reply_ioctl(fuse, ORDERFS_CALL_ANSWERED, nullptr, 0);
  } else if (is_syncfs) {
    fs.session->sync_all(request, handle);
  } else if (call.kind == ORDERFS_CALL_SYNC_FILE_RANGE || call.kind == ORDERFS_CALL_FADVISE) {
    // A lease's descriptor has the advice that the handle had when it was opened.
    if (call.kind == ORDERFS_CALL_FADVISE && is_about_handle(call.argument)) {
      fs.short_cut.end_lease(request.thread, handle);
    }
    fs.engine.calls.hint(
        request, handle,
        {{call.offset, call.length}, call.kind == ORDERFS_CALL_FADVISE, call.argument});
  } else {
    fs.workers.await_mapped_writes();
    fs.tree.recorder.sync(request.thread, inode_of(handle), call.kind != ORDERFS_CALL_FSYNC);
    fs.engine.calls.sync(request, handle,
                         call.kind == ORDERFS_CALL_FSYNC ? SyncScope::file : SyncScope::data);
  }
}

void serve_short_cut(fuse_req_t request, Filesystem& fs, fuse_ino_t node, OpenHandle& handle,
                     orderfs_short_cut message) {
  if (message.clearing != 0) fs.workers.await_mapped_writes();
  const int error = fs.short_cut.serve(
      caller_of(request).thread, handle, message,
      [&](Bytes offset) { return fs.session->flush_kernel_cache(node, offset); });
  fuse_reply_ioctl(request, ORDERFS_CALL_ANSWERED + error, &message, sizeof message);
}

void reply_text(fuse_req_t request, CommandStatus status, std::string_view text) {
  if (text.size() > ORDERFS_CONTROL_TEXT_MAX && status == CommandStatus::done) {
    return reply_text(request, CommandStatus::failed, "the reply is too long to send");
  }
  orderfs_control reply{ORDERFS_PROTOCOL_VERSION, 0, static_cast<std::uint32_t>(status)};
  reply.length = text.copy(reply.text, sizeof reply.text);
  fuse_reply_ioctl(request, 0, &reply, offsetof(orderfs_control, text) + reply.length);
}

void serve_command(fuse_req_t request, Filesystem& fs, const control::CommandMessage& command) {
  // Ctrl-C in a crash command that waits for its mark takes the command back.
  if (command.command == ORDERFS_COMMAND_CRASH) {
    const auto withdraw = [](fuse_req_t waiting, void* commands) {
      static_cast<Commands*>(commands)->withdraw_crash(waiting);
    };
    fuse_req_interrupt_func(request, withdraw, &fs.commands);
  }
  const Caller caller = caller_of(request);
  fs.commands.run({request, caller.thread, caller.user, std::bind_front(reply_text, request),
                   [request] { return fuse_req_interrupted(request) != 0; }},
                  command);
}

void on_ioctl(fuse_req_t request, fuse_ino_t node, unsigned number, void*, fuse_file_info* info,
              unsigned, const void* input, std::size_t input_size, std::size_t) noexcept {
  Filesystem& fs = filesystem_of(request);
  const control::Message message =
      control::decode_message(number, {static_cast<const char*>(input), input_size});
  if (const auto* call = std::get_if<orderfs_call>(&message)) {
    serve_call(request, fs, handle_of(info), *call);
  } else if (const auto* step = std::get_if<orderfs_short_cut>(&message)) {
    serve_short_cut(request, fs, node, handle_of(info), *step);
  } else if (const auto* mark = std::get_if<control::MarkMessage>(&message)) {
    fs.commands.mark(caller_of(request).thread, *mark);
    fuse_reply_ioctl(request, 0, nullptr, 0);
  } else if (const auto* command = std::get_if<control::CommandMessage>(&message)) {
    serve_command(request, fs, *command);
  } else if (const auto* refusal = std::get_if<control::Refusal>(&message)) {
    fuse_reply_err(request, refusal->error);
  }
}

}  // namespace

void add_ioctl_handler(fuse_lowlevel_ops& handlers) { handlers.ioctl = on_ioctl; }

}  // namespace orderfs::fs

#include "fs/commands/commands.h"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/escape.h"

namespace orderfs::fs {
namespace {

// Runs `body`, and replies if it throws.
template <typename Body>
void reply_on_failure(const Asker& asker, Body body) {
  try {
    body();
  } catch (const UsageError& error) {
    asker.reply(CommandStatus::wrong_usage, error.what());
  } catch (const std::exception& error) {
    asker.reply(CommandStatus::failed, error.what());
  }
}

}  // namespace

void Commands::mark(pid_t thread, const control::MarkMessage& mark) {
  engine_.files.note(
      thread,
      {.op = trace::Op::mark, .detail = static_cast<std::uint8_t>(mark.kind), .text = mark.text});
  cut_power_if_awaited(mark);
}

void Commands::cut_power_if_awaited(const control::MarkMessage& mark) {
  std::optional<ArmedCrash> due;
  {
    const Lock lock(mutex_);
    const control::MarkMessage* awaited = armed_ ? &*armed_->request.at : nullptr;
    if (awaited != nullptr && awaited->kind == mark.kind &&
        (mark.kind != ORDERFS_MARK_USER || awaited->text == mark.text)) {
      due = std::exchange(armed_, std::nullopt);
    }
  }
  if (due) cut_power(due->asker, due->request.cut);
}

void Commands::run(const Asker& asker, const control::CommandMessage& message) {
  reply_on_failure(asker, [&] {
    if (message.command != ORDERFS_COMMAND_STATUS && asker.user != 0 && asker.user != ::geteuid()) {
      throw Error("permission denied: only root and the user who mounted may do that");
    }
    if (message.command == ORDERFS_COMMAND_SET) {
      const control::SetRequest request = control::decode_set(message.text);
      asker.reply(CommandStatus::done, change_settings(request));
      if (request.mark) cut_power_if_awaited({ORDERFS_MARK_USER, *request.mark});
      return;
    }
    if (message.command != ORDERFS_COMMAND_CRASH) {
      return asker.reply(CommandStatus::done, answer(message, asker.thread));
    }
    const control::CrashRequest request = control::decode_crash(message.text);
    if (request.at) return arm(asker, request);
    cut_power(asker, request.cut);
  });
}

std::string Commands::answer(const control::CommandMessage& message, pid_t thread) {
  switch (message.command) {
    case ORDERFS_COMMAND_FAULT: {
      const control::FaultRequest request = control::decode_fault(message.text);
      const ShortCut::Pause pause(short_cut_);
      const std::vector<Fault> faults = engine_.calls.edit_faults(request.clear, request.add);
      return nlohmann::json{{"faults", describe_faults(faults)}}.dump();
    }
    case ORDERFS_COMMAND_FLUSH_TRACE:
      engine_.panel.sample();
      engine_.core.surroundings.workers.step_aside();
      trace_.flush();
      return nlohmann::json{{"path_hex", control::to_hex(options_.trace.native())}}.dump();
    case ORDERFS_COMMAND_DRAIN: {
      nlohmann::json reply = describe_unlanded(engine_.panel.drain());
      reply["trace_hex"] = control::to_hex(options_.trace.native());
      return reply.dump();
    }
    case ORDERFS_COMMAND_IDENTIFY:
      return nlohmann::json{{"daemon_pid", ::getpid()}, {"caller_tid", thread}}.dump();
    default:
      return describe_status(options_, engine_.panel.status(), trace_.totals(), crash_is_armed());
  }
}

std::string Commands::change_settings(const control::SetRequest& request) {
  const std::vector<std::string> given_before = warnings_about(engine_.panel.status().settings);
  std::vector<std::string> warnings;
  const auto check = [&](const scheduler::Settings& settings) {
    if (settings.cache.size != 0 && !options_.trace_reads) {
      throw UsageError(
          "a limited cache.size, which machine.ram sets too, needs every read to reach orderfs; "
          "add cache.size=0, or mount again with --reads traced");
    }
    warnings = warnings_about(settings);
  };
  const ShortCut::Pause pause(short_cut_);
  auto changes = nlohmann::json::array();
  for (const Panel::Change& change :
       engine_.panel.change_settings(request.assignments, check, request.mark)) {
    changes.push_back({valid_utf8(change.key), valid_utf8(change.from), valid_utf8(change.to)});
  }
  std::erase_if(warnings, [&](const std::string& warning) {
    return std::ranges::count(given_before, warning) != 0;
  });
  return nlohmann::json{{"changes", changes}, {"warnings", warnings}}.dump();
}

void Commands::arm(const Asker& asker, const control::CrashRequest& request) {
  engine_.panel.check_can_cut_power();
  const Lock lock(mutex_);
  if (armed_) throw Error("another crash command is already waiting for its mark");
  if (asker.was_interrupted()) throw Error("interrupted; the power stays on");
  armed_ = {asker, request};
}

void Commands::withdraw_crash(const void* id) {
  const Lock lock(mutex_);
  if (!armed_ || (id != nullptr && armed_->asker.id != id)) return;
  armed_->asker.reply(CommandStatus::failed, "the mark did not come; the power was not cut");
  armed_.reset();
}

bool Commands::crash_is_armed() {
  const Lock lock(mutex_);
  return armed_.has_value();
}

void Commands::cut_power(const Asker& asker, const control::PowerCut& cut) {
  reply_on_failure(asker, [&] {
    asker.reply(CommandStatus::done, describe_unlanded(engine_.panel.cut_power(cut)).dump());
  });
  if (engine_.core.crashed()) go_down_();
}

}  // namespace orderfs::fs

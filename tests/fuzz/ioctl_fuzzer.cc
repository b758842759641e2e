// Any bytes in the side channel are refused, or decode to something inside its limits.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/io.h"
#include "control/messages.h"
#include "fs/engine/faults.h"
#include "scheduler/settings/settings.h"

namespace {

using namespace orderfs;

void require(bool condition) {
  if (!condition) std::abort();
}

// A refusal is a UsageError; any other exception ends the run.
template <typename Decode>
void attempt(Decode decode) {
  try {
    decode();
  } catch (const UsageError&) {
  }
}

void decode_texts(const std::string& text) {
  attempt([&] { scheduler::with({}, control::decode_set(text).assignments); });
  attempt([&] { control::decode_crash(text); });
  attempt([&] {
    if (const auto fault = control::decode_fault(text).add) {
      fs::Faults faults;
      faults.add(*fault);
      faults.fire(fault->on,
                  [](const control::Fault& added) { return added.matches("base/5/16384"); });
    }
  });
}

}  // namespace

// The input is tried as each kind of message, and as the text of each command.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  for (const unsigned number :
       {ORDERFS_IOC_CALL, ORDERFS_IOC_MARK, ORDERFS_IOC_CONTROL, ORDERFS_IOC_SHORT_CUT}) {
    control::decode_message(number, input);
    std::string fitted = input;
    fitted.resize(_IOC_SIZE(number));
    const control::Message message = control::decode_message(number, fitted);
    if (const auto* call = std::get_if<orderfs_call>(&message)) {
      require(Range::of_hint(call->offset, call->length).end() <= kEndOfFile &&
              call->kind <= ORDERFS_CALL_FADVISE);
    } else if (const auto* step = std::get_if<orderfs_short_cut>(&message)) {
      require(step->step <= ORDERFS_STEP_END);
    } else if (const auto* mark = std::get_if<control::MarkMessage>(&message)) {
      require(mark->text.size() <= ORDERFS_MARK_TEXT_MAX);
    } else if (const auto* command = std::get_if<control::CommandMessage>(&message)) {
      decode_texts(command->text);
    }
  }
  decode_texts(input);
  return 0;
}

#include <memory>

#include "cli/command.h"
#include "control/client.h"

namespace orderfs::cli {
namespace {

const Registration kSync([] {
  const auto mountpoint = std::make_shared<std::string>();
  return Command{"sync",
                 "Make all that has been written durable, as syncfs does",
                 "orderfs sync pgdata",
                 {{"MOUNTPOINT", mountpoint.get(), "The mount", "", true}},
                 [mountpoint] {
                   control::Client(*mountpoint).sync();
                   return 0;
                 }};
});

}  // namespace
}  // namespace orderfs::cli

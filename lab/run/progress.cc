#include "lab/run/progress.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "base/error.h"

namespace orderfs::lab {

struct Progress::Shared {
  std::atomic<double> share;
  std::atomic<Duration> modelled;
  char activity[80];  // a torn read spoils one frame of the bar, and the last byte stays 0
};

Progress::Progress() {
  void* memory =
      ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw Error("cannot map memory: {}", errno_text(errno));
  shared_ = new (memory) Shared{};
}

Progress::~Progress() { ::munmap(shared_, sizeof(Shared)); }

void Progress::show(const std::string& activity, double share) {
  shared_->activity[activity.copy(shared_->activity, sizeof shared_->activity - 1)] = '\0';
  shared_->share = std::clamp(share, 0.0, 1.0);
}

void Progress::show_modelled(Duration passed) { shared_->modelled = passed; }

std::string Progress::activity() const { return shared_->activity; }

double Progress::share() const { return shared_->share; }

Duration Progress::modelled() const { return shared_->modelled; }

}  // namespace orderfs::lab

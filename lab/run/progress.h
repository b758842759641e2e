// How far a run has come. The run's own process writes it, and the runner draws it.
#pragma once

#include <memory>
#include <string>

#include "base/units.h"

namespace orderfs::lab {

class Progress {
 public:
  // It lives in memory that stays shared across fork. Throws Error.
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // `share` of the run is done. Cheap enough to call in a polling loop.
  void show(const std::string& activity, double share);
  void show_modelled(Duration passed);

  std::string activity() const;
  double share() const;
  // The time that has passed on the run's virtual clock, if it has one.
  Duration modelled() const;

 private:
  struct Shared;
  Shared* shared_;
};

}  // namespace orderfs::lab

// Progress on standard error: a bar on a terminal, and otherwise only the lines that stay.
#pragma once

#include <chrono>
#include <string>

namespace orderfs::lab {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { draw(""); }

  // `number` counts from 1.
  void begin_run(int number, int runs, const std::string& id);
  // `share` of the current run is done. Cheap enough to call in a polling loop.
  void show(const std::string& activity, double share);
  void say(const std::string& line);

 private:
  void draw(const std::string& line) const;

  bool terminal_;
  int number_ = 1;
  int runs_ = 1;
  std::string id_;
  std::string activity_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point drawn_;
};

}  // namespace orderfs::lab

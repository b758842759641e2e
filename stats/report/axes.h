// The two vertical axes of the central picture. All runs share them, so that arms can be compared
// by eye. A position is a number of 4 kB pages.
//
// The file axis lays the files end to end: at the bottom the WAL, then other files by path, then
// relations in the order in which PostgreSQL sorts a checkpoint. The device axis lays the used part
// of each device end to end.
#pragma once

#include <array>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "stats/report/subject.h"

namespace orderfs::stats::report {

struct Axis {
  struct Stretch {
    std::string label;
    std::uint64_t start = 0;
    std::uint64_t pages = 0;
    std::uint64_t first_page = 0;  // of a device: the address at `start`
    double share = 0;              // of a zone: its part of the plot's height
  };

  std::vector<Stretch> zones;  // from the bottom; each has a scale of its own
  std::vector<Stretch> files;  // by start

  // From 0 at the bottom to 1 at the top, of the place `pages` above a position, in its zone.
  double height_of(std::uint64_t position, std::uint64_t pages = 0) const;
};

class Axes {
 public:
  explicit Axes(const std::vector<Subject>& subjects);

  const Axis& files() const { return files_; }
  const Axis& devices() const { return devices_; }

  // Of the points of a recording that the constructor saw, on the axis of devices or of files.
  std::vector<std::int64_t> positions(const Recording& recording, const Cloud& cloud,
                                      bool on_device) const;

 private:
  enum class Zone : std::uint8_t { wal, other, relations };
  // Zone; tablespace, filenode, fork and segment, or a WAL file's number; path; label. Traces of
  // different databases may use one path for different tables.
  using Key = std::tuple<Zone, std::array<std::uint32_t, 4>, std::string, std::string>;

  static std::map<FileId, Key> keys_of(const Recording& recording);
  void measure(const Recording& recording);
  void lay_out_files();
  void lay_out_devices();

  std::map<Key, Axis::Stretch> by_key_;
  std::map<std::uint8_t, Axis::Stretch> by_device_;
  Axis files_;
  Axis devices_;
};

}  // namespace orderfs::stats::report

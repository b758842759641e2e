#include "stats/report/axes.h"

#include <fmt/core.h>

#include <algorithm>

namespace orderfs::stats::report {
namespace {

// Positions must stay exact in JavaScript, whatever offset a sparse file was written at.
constexpr std::uint64_t kMostFilePages = 16 * kTiB / kPageSize;
constexpr std::uint64_t kMostDevicePages = 4096 * kTiB / kPageSize;

std::uint64_t file_page(const Cloud::Point& point) {
  return std::min(point.offset / kPageSize, kMostFilePages);
}
std::uint64_t device_page(const Cloud::Point& point) {
  return std::min(point.address / kPageSize, kMostDevicePages);
}

void normalise_shares(std::vector<Axis::Stretch>& zones) {
  double total = 0;
  for (const Axis::Stretch& zone : zones) total += zone.share;
  for (Axis::Stretch& zone : zones) zone.share /= total;
}

}  // namespace

double Axis::height_of(std::uint64_t position, std::uint64_t pages) const {
  double below = 0;
  for (const Stretch& zone : zones) {
    if (position < zone.start + zone.pages) {
      return below + zone.share * (position + pages - zone.start) / zone.pages;
    }
    below += zone.share;
  }
  return 1;
}

Axes::Axes(const std::vector<Subject>& subjects) {
  for (const Subject& subject : subjects) {
    if (subject.recording) measure(*subject.recording);
  }
  lay_out_files();
  lay_out_devices();
}

// Recycling renames WAL files, so they go by order of first use and not by name.
std::map<FileId, Axes::Key> Axes::keys_of(const Recording& recording) {
  std::map<FileId, Key> keys;
  std::uint32_t wal_files = 0;
  for (const auto& [id, entry] : recording.files) {
    const postgres::PathInfo& info = entry.file.info;
    if (info.kind == postgres::FileKind::wal) {
      keys[id] = {Zone::wal, {++wal_files}, "", "a WAL segment"};
    } else if (info.kind == postgres::FileKind::relation) {
      keys[id] = {Zone::relations,
                  {info.relation.tablespace, info.relation.filenode,
                   static_cast<std::uint32_t>(info.fork), info.segment},
                  entry.file.path,
                  entry.label};
    } else {
      keys[id] = {Zone::other, {}, entry.file.path, entry.label.empty() ? "no file" : entry.label};
    }
  }
  return keys;
}

void Axes::measure(const Recording& recording) {
  std::map<FileId, Axis::Stretch*> stretches;
  for (const auto& [id, key] : keys_of(recording)) stretches[id] = &by_key_[key];
  for (const Cloud& cloud : recording.clouds.all()) {
    for (const Cloud::Point& point : cloud.points) {
      std::uint64_t& pages = stretches.at(point.file)->pages;
      pages = std::max(pages, file_page(point) + point.pages);
      if (!cloud.issued()) continue;
      const std::uint64_t page = device_page(point);
      Axis::Stretch& used =
          by_device_.try_emplace(point.device, Axis::Stretch{.first_page = page}).first->second;
      const std::uint64_t end = std::max(used.first_page + used.pages, page + point.pages);
      used.first_page = std::min(used.first_page, page);
      used.pages = end - used.first_page;
    }
  }
}

void Axes::lay_out_files() {
  const bool has_relations =
      !by_key_.empty() && std::get<Zone>(by_key_.rbegin()->first) == Zone::relations;
  const Axis::Stretch kinds[] = {{.label = "WAL", .share = 0.09},
                                 {.label = "other files", .share = has_relations ? 0.05 : 1},
                                 {.label = "relations", .share = 0.86}};
  std::uint64_t position = 0;
  for (auto& [key, file] : by_key_) {
    const Axis::Stretch& kind = kinds[static_cast<int>(std::get<Zone>(key))];
    if (files_.zones.empty() || files_.zones.back().label != kind.label) {
      files_.zones.emplace_back(kind).start = position;
    }
    file.label = std::get<3>(key);
    file.start = position;
    position += file.pages;
    files_.zones.back().pages += file.pages;
    files_.files.push_back(file);
  }
  normalise_shares(files_.zones);
}

void Axes::lay_out_devices() {
  std::uint64_t position = 0;
  for (auto entry = by_device_.rbegin(); entry != by_device_.rend(); ++entry) {
    auto& [device, used] = *entry;
    used.label = fmt::format("device {}", device);
    used.share = device == 0 ? 0.9 : 0.1;
    used.start = position;
    position += used.pages;
    devices_.zones.push_back(used);
  }
  normalise_shares(devices_.zones);
}

std::vector<std::int64_t> Axes::positions(const Recording& recording, const Cloud& cloud,
                                          bool on_device) const {
  std::map<FileId, std::uint64_t> starts;
  for (const auto& [id, key] : keys_of(recording)) starts[id] = by_key_.at(key).start;
  std::vector<std::int64_t> all(cloud.points.size());
  std::ranges::transform(cloud.points, all.begin(), [&](const Cloud::Point& point) {
    if (!on_device) return starts.at(point.file) + file_page(point);
    const Axis::Stretch& used = by_device_.at(point.device);
    return used.start + device_page(point) - used.first_page;
  });
  return all;
}

}  // namespace orderfs::stats::report

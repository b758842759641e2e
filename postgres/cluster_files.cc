#include "postgres/cluster_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace orderfs::postgres {
namespace {

constexpr int kDeepestInCluster = 16;  // the server's own files lie at most five deep

constexpr std::string_view kLeftBehind[] = {"postgresql.conf",
                                            "postgresql.auto.conf",
                                            "pg_hba.conf",
                                            "pg_ident.conf",
                                            "standby.signal",
                                            "recovery.signal",
                                            "recovery.conf",
                                            "tablespace_map",
                                            "postmaster.pid",
                                            "postmaster.opts",
                                            "backup_manifest",
                                            "current_logfiles",
                                            "log",
                                            "pg_log"};

bool is_left_behind(const std::filesystem::path& path, const std::string& version) {
  const std::filesystem::path parent = path.parent_path();
  const std::string name = path.filename();
  if (name == "lost+found" || parent == "pg_replslot") return true;
  // Clusters of several versions may share a tablespace's directory.
  if (parent.parent_path() == "pg_tblspc") return !name.starts_with("PG_" + version + "_");
  return parent.empty() && std::ranges::count(kLeftBehind, name) != 0;
}

void add_cluster_files(const std::filesystem::path& cluster, const std::filesystem::path& directory,
                       const std::string& version, std::vector<ClusterFile>& files) {
  if (std::distance(directory.begin(), directory.end()) > kDeepestInCluster) {
    throw Error("{} is nested too deeply; do its links form a loop?",
                (cluster / directory).string());
  }
  std::error_code error;
  for (std::filesystem::directory_iterator entry(cluster / directory, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::filesystem::path path = directory / entry->path().filename();
    if (is_left_behind(path, version)) continue;
    struct stat status {};
    if (::stat(entry->path().c_str(), &status) != 0) {
      // A link to a certificate, say, that this host lacks.
      if (directory.empty() && path.has_extension()) continue;
      throw Error("cannot read {}: {}", entry->path().string(), errno_text(errno));
    }
    if (S_ISDIR(status.st_mode)) {
      files.push_back({.path = path, .directory = true});
      add_cluster_files(cluster, path, version, files);
    } else if (S_ISREG(status.st_mode)) {
      files.push_back(
          {.path = path,
           .size = static_cast<Bytes>(status.st_size),
           .changed_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
    }
  }
  if (error) throw Error("cannot read {}: {}", (cluster / directory).string(), error.message());
}

// A backup that came as tar files has no links, only a map of where the original's tablespaces are.
void check_tablespace_map(const std::filesystem::path& cluster) {
  if (!std::filesystem::exists(cluster / "tablespace_map")) return;
  const std::string map = read_file(cluster / "tablespace_map");
  for (const std::string_view line : split(map, '\n')) {
    const std::filesystem::path link = cluster / "pg_tblspc" / line.substr(0, line.find(' '));
    if (std::filesystem::exists(link)) continue;
    throw Error("{} is missing; unpack that tablespace's archive there", link.string());
  }
}

template <typename T>
T field_at(const std::string& bytes, std::size_t offset) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// Finds the headers of records. Each page says where its first record starts, so a gap or a
// recycled segment costs nothing. The layouts are XLogPageHeaderData and XLogRecord.
class TablespaceFinder {
 public:
  static constexpr std::size_t kLongPageHeader = 40;
  static constexpr std::size_t kPageSizeAt = 36;

  explicit TablespaceFinder(std::uint64_t start) : start_(start) {}

  bool found_in(const std::string& page) {
    const auto address = field_at<std::uint64_t>(page, 8);
    const bool long_header = (field_at<std::uint16_t>(page, 2) & 2) != 0;
    std::size_t at = long_header ? kLongPageHeader : kShortPageHeader;
    const auto continued = field_at<std::uint32_t>(page, 16);
    const std::string begun = std::exchange(split_header_, "");
    if (!begun.empty() && continued != 0 && creates(begun + page.substr(at, kRecordHeader))) {
      return true;
    }
    for (at += aligned(continued); at < page.size();) {
      const auto length = field_at<std::uint32_t>(page, at);
      if (length < kRecordHeader) break;
      if (address + at >= start_) {
        const std::string header = page.substr(at, kRecordHeader);
        if (header.size() < kRecordHeader) {
          split_header_ = header;
        } else if (creates(header)) {
          return true;
        }
      }
      at += aligned(length);
    }
    return false;
  }

 private:
  static constexpr std::size_t kShortPageHeader = 24;
  static constexpr std::size_t kRecordHeader = 24;

  static std::size_t aligned(std::size_t length) { return (length + 7) / 8 * 8; }
  // RM_TBLSPC_ID, and XLOG_TBLSPC_CREATE.
  static bool creates(const std::string& header) {
    return header[17] == 5 && (header[16] & 0xf0) == 0;
  }

  std::uint64_t start_;
  std::string split_header_;  // the part that the last page had room for
};

}  // namespace

std::string major_version_of(const std::filesystem::path& cluster) {
  std::error_code error;
  if (std::filesystem::exists(cluster / "global/pg_control", error)) {
    return std::string(trim(read_file(cluster / "PG_VERSION", kKiB)));
  }
  const std::filesystem::directory_iterator entries(cluster, error);
  if (error) throw Error("cannot read {}: {}", cluster.string(), error.message());
  for (const auto& entry : entries) {
    if (!entry.path().filename().string().starts_with("base.tar")) continue;
    throw Error("{} is a backup in tar format; unpack it, with its WAL in pg_wal",
                cluster.string());
  }
  throw Error("{} is no PostgreSQL cluster: it has no global/pg_control", cluster.string());
}

std::string state_of_cluster(const std::filesystem::path& cluster) {
  constexpr std::size_t kCheckpointAt = 32;  // in ControlFileData
  std::string control = read_file(cluster / "global/pg_control", kMiB);
  control.resize(kCheckpointAt + sizeof(std::uint64_t));
  const auto checkpoint = field_at<std::uint64_t>(control, kCheckpointAt);
  return fmt::format("system {} at checkpoint {:X}/{:X}", field_at<std::uint64_t>(control, 0),
                     checkpoint >> 32, checkpoint & 0xffffffff);
}

std::vector<ClusterFile> files_to_copy(const std::filesystem::path& cluster) {
  std::vector<ClusterFile> files;
  add_cluster_files(cluster, "", major_version_of(cluster), files);
  check_tablespace_map(cluster);
  std::ranges::sort(files, {}, &ClusterFile::path);
  return files;
}

bool is_wal_segment(const ClusterFile& file) {
  const std::string name = file.path.filename();
  return file.path.parent_path() == "pg_wal" && name.size() == 24 &&
         name.find_first_not_of("0123456789ABCDEF") == std::string::npos;
}

bool wal_creates_tablespace(const std::filesystem::path& cluster, std::uint64_t start) {
  TablespaceFinder finder(start);
  for (const ClusterFile& file : files_to_copy(cluster)) {
    if (!is_wal_segment(file)) continue;
    std::ifstream segment(cluster / file.path, std::ios::binary);
    if (!segment) throw Error("cannot read {}", (cluster / file.path).string());
    std::string page(TablespaceFinder::kLongPageHeader, '\0');
    segment.read(page.data(), std::ssize(page));
    const auto page_size = field_at<std::uint32_t>(page, TablespaceFinder::kPageSizeAt);
    if (page_size < kKiB || page_size > 64 * kKiB || page_size % 8 != 0) continue;  // never used
    page.resize(page_size);
    for (segment.seekg(0); segment.read(page.data(), page_size);) {
      if (finder.found_in(page)) return true;
    }
  }
  return false;
}

std::string labelled_value(std::string_view text, std::string_view label) {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(label)) return std::string(trim(line.substr(label.size())));
  }
  throw Error("found no line '{}'", label);
}

std::uint64_t parse_wal_position(const std::string& text) {
  unsigned high = 0;
  unsigned low = 0;
  if (std::sscanf(text.c_str(), "%X/%X", &high, &low) != 2) {
    throw Error("'{}' is not a position in the WAL", printable(text));
  }
  return std::uint64_t{high} << 32 | low;
}

}  // namespace orderfs::postgres

#include "stats/explain/wording.h"

#include <fmt/core.h>

#include "stats/format/numbers.h"

namespace orderfs::stats::explain {
namespace {

using postgres::Role;

struct CauseWords {
  std::string_view name;
  std::string_view work;    // {0} is who, and {1} the checkpoint's number
  std::string_view nobody;  // who, if it was no single process
};
constexpr std::array<CauseWords, kStallCauses> kCauseWords{{
    {"checkpoint-write", "the pages that checkpoint {1} was writing", "the checkpointer"},
    {"checkpoint-sync", "the pages that checkpoint {1} was syncing", "the checkpointer"},
    {"full-page-writes", "WAL, swollen by the full pages that follow the start of checkpoint {1}",
     "all backends"},
    {"bulk-wal", "WAL from {0}", "a backend that the trace does not show"},
    {"bulk-data", "writes of {0}", "several processes"},
    {"vacuum", "the work of {0}", "several vacuums"},
    {"temp-files", "temporary files of {0}", "several backends"},
    {"read-misses", "reads that missed the caches, by {0}", "many processes"},
    {"wal-segments", "new WAL segments, filled with zeros by {0}", "whoever needed the next one"},
    {"writeback", "the kernel's writeback of what {0} had written", "many processes"},
    {"device", "", "the device"},
    {"not-io", "", "unknown"},
    {"host", "", "the host"},
}};

std::string process_phrase(const Finding& finding, const Catalog& catalog) {
  const Catalog::Process& process = catalog.process(finding.process);
  if (finding.cause == StallCause::vacuum && process.role == Role::backend) {
    return fmt::format("a VACUUM in backend {}", process.pid);
  }
  if (process.role != Role::other)
    return fmt::format("{} {}", postgres::role_name(process.role), process.pid);
  const std::string program =
      fmt::format("{} {}", postgres::program_of(process.title), process.pid);
  const std::string_view role = catalog.role_name(process, catalog.file(finding.file));
  return role == "other" ? program : fmt::format("the role {} of {}", role, program);
}

// "the table report", or "" if it is not known.
std::string file_phrase(const Finding& finding, const Circumstances& known) {
  if (finding.cause == StallCause::vacuum && !known.testimony.vacuumed.empty()) {
    return "the table " + known.testimony.vacuumed;
  }
  if (finding.file == 0 || finding.cause == StallCause::temp_files) return "";
  const Catalog::File& file = known.catalog.file(finding.file);
  const bool relation = file.info.kind == postgres::FileKind::relation;
  const std::string_view name = relation ? known.names.find(file.info.relation) : "";
  return name.empty() ? "the file " + file.path : fmt::format("the table {}", name);
}

// The limit's name, and the sentence about it.
std::pair<std::string, std::string> limit_words(const Finding& finding) {
  const RecordedDevice& device = finding.device;
  const std::string subject =
      device.route.empty() ? "The " + device.noun
                           : fmt::format("The {} of the route {}", device.noun, device.route);
  const std::string rate = mean_size(device.rate / device.slowdown) + "/s";
  const std::string iops = grouped(std::llround(device.iops / device.slowdown)) + " IOPS";
  switch (finding.limit) {
    case Limit::throughput:
      return {"throughput, " + rate,
              fmt::format(
                  fmt::runtime(device.rotates ? "{} was transferring all that it can, {} at best."
                                              : "{} was at its limit of {}."),
                  subject, rate)};
    case Limit::iops:
      return {"iops, " + iops, fmt::format("{} was at its limit of {}.", subject, iops)};
    case Limit::seeks:
      return {"seeks", subject + " was busy with seeks."};
    case Limit::dirty:
      return {"dirty-limit",
              "The kernel held writers back, as the page cache was near its dirty limit."};
    case Limit::journal:
      return {"journal", "The calls waited for a commit of the filesystem's journal."};
    default:
      return {"unknown", ""};
  }
}

std::string work_sentence(const Finding& finding, const std::string& work,
                          const std::string& file) {
  const char* link =
      finding.cause == StallCause::bulk_wal ? ", which was also writing " : ", mostly in ";
  const std::string what = work + (file.empty() ? "" : link + file);
  if (finding.device.modelled) {
    return fmt::format("{:.0f}% of the work in the way was {}.", 100 * finding.share, what);
  }
  return fmt::format(
      fmt::runtime(finding.unforced
                       ? "No sync or read accounts for it, but {} were dirty, which the kernel may "
                         "have been writing: {}."
                       : "{} went to or from the disk meanwhile, more than for anything else: {}."),
      human_size(finding.bytes), what);
}

std::string device_sentence(const Finding& finding) {
  if (finding.fault) return "An injected fault delayed the calls.";
  if (finding.slowdown >= 2) {
    return fmt::format(
        "The {}'s settings had changed, and made it about {:.0f} times as slow as before.",
        finding.device.noun, finding.slowdown);
  }
  return finding.device.modelled
             ? "The device had no work but the load's own, which was more than it can do."
             : "The disk was slow with no unusual work from this mount. It may be out of credits, "
               "or busy for others.";
}

std::string not_io_sentence(const Finding& finding, const Testimony& testimony) {
  const std::string start = "No call on the mount waited long enough to account for it. ";
  if (!testimony.lock.empty()) return fmt::format("{}The log says: {}.", start, testimony.lock);
  if (finding.period.worst.kind == WaitKind::silence) {
    return start + "It may be a lock or the CPU, or the clients paused; --latency tells which.";
  }
  return start + "Look for a lock (log_lock_waits), the CPU or the network.";
}

// About a checkpoint that was under way, whether or not it was to blame.
std::string checkpoint_sentence(const Finding& finding, const Circumstances& known) {
  const std::uint64_t number = finding.slice->checkpoint;
  const std::string& why = known.testimony.checkpoint_cause;
  if (finding.cause <= StallCause::full_page_writes) {
    if (why.empty()) return "";
    return fmt::format("Checkpoint {} began because {}.", number,
                       why == "time"  ? "checkpoint_timeout had passed"
                       : why == "wal" ? "the WAL neared max_wal_size"
                                      : "it was asked for");
  }
  if (number == 0 || finding.slice->checkpoint_seen < finding.period.from) return "";
  if (finding.cause == StallCause::bulk_wal && why == "wal" &&
      finding.slice->checkpoint_began >= finding.period.from - kLeadUp) {
    return fmt::format("Checkpoint {} began meanwhile, because of that WAL. It is an effect.",
                       number);
  }
  if (finding.checkpoint_share >= 0.2) {
    return fmt::format("Checkpoint {} added to it, with {:.0f}% of the work.", number,
                       100 * finding.checkpoint_share);
  }
  return fmt::format("Checkpoint {} was under way, but is not the cause.", number);
}

}  // namespace

void describe(const Finding& finding, const Circumstances& known, Episode& episode) {
  using enum StallCause;
  const CauseWords& words = kCauseWords[static_cast<std::size_t>(finding.cause)];
  const auto say = [&episode](const std::string& sentence) {
    if (!sentence.empty()) episode.sentences.push_back(sentence);
  };
  const auto doubt = [&](bool holds, std::string_view why) {
    if (holds && !std::exchange(episode.thin, true))
      say(fmt::format("The evidence is thin: {}.", why));
  };
  const bool named =
      finding.process != 0 && finding.cause > full_page_writes && finding.cause < device;
  const std::string who =
      named ? process_phrase(finding, known.catalog) : std::string(words.nobody);
  const std::string file = finding.cause < device ? file_phrase(finding, known) : "";
  const auto [limit, limit_sentence] = limit_words(finding);
  episode.cause = words.name;
  episode.who = file.empty() ? who : fmt::format("{}, in {}", who, file);
  episode.limit = finding.cause > device ? "none" : limit;
  say(limit_sentence);
  if (finding.cause == host) {
    say("The host held the calls, and not the modelled device. Free the host, or use the virtual "
        "clock.");
  } else if (finding.cause == not_io) {
    say(not_io_sentence(finding, known.testimony));
  } else if (finding.cause == device) {
    say(device_sentence(finding));
  } else {
    say(work_sentence(finding,
                      fmt::format(fmt::runtime(words.work), who, finding.slice->checkpoint), file));
  }
  say(checkpoint_sentence(finding, known));
  doubt(finding.unforced, "the mount cannot see the kernel's own writeback");
  doubt(finding.cause < device && finding.share < 0.5, "no single cause has half of the work");
  doubt(finding.cause == bulk_wal && !named, "the commits of others flushed all of that WAL");
  doubt(finding.cause == device && !finding.fault && finding.slowdown < 2,
        "it is only that nothing else was seen");
  doubt(finding.cause == not_io && !known.summary.header.reads_traced,
        "the trace lacks reads; mount with --reads traced");
  doubt(finding.cause == not_io && finding.period.worst.kind == WaitKind::silence &&
            known.testimony.lock.empty(),
        "a trace does not show what clients wanted");
}

}  // namespace orderfs::stats::explain

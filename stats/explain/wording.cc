// A finding in words.
#include <fmt/core.h>

#include "stats/explain/finding.h"
#include "stats/format/numbers.h"

namespace orderfs::stats::explain {
namespace {

struct CauseWords {
  std::string_view name;
  std::string_view nobody;  // who, if it was no single process
  std::string_view text;    // {0} is who, and {1} the checkpoint's number
};
constexpr ByCause<CauseWords> kCauseWords{{{
    {"checkpoint-write", "the checkpointer", "the pages that checkpoint {1} was writing"},
    {"checkpoint-sync", "the checkpointer", "the pages that checkpoint {1} was syncing"},
    {"full-page-writes", "all backends", "WAL, swollen by full pages since checkpoint {1} began"},
    {"bulk-wal", "a backend that the trace does not show", "WAL from {0}"},
    {"bulk-data", "several processes", "the writes of {0}"},
    {"vacuum", "several vacuums", "that of {0}"},
    {"temp-files", "several backends", "the temporary files of {0}"},
    {"read-misses", "many processes", "reads that missed the caches, by {0}"},
    {"wal-segments", "several backends", "WAL in new segments, which {0} first zeroed"},
    {"writeback", "many processes", "the kernel's writeback of what {0} had written"},
    {"device", "the device", "The device was slow under its usual load"},
    {"not-io", "unknown", "No call on the mount waited long enough to account for it"},
    {"host", "the host", "The host held the calls, and not the modelled device"},
}}};

std::string process_phrase(const Finding& finding, const Catalog& catalog) {
  const Catalog::Process& process = catalog.process(finding.process);
  const std::string_view role = catalog.role_name(process, catalog.file(finding.file));
  if (process.role != postgres::Role::other) {
    const bool by_hand = finding.cause == StallCause::vacuum && finding.by_backend;
    return fmt::format("{}{} {}", by_hand ? "a VACUUM in " : "", role, process.pid);
  }
  const std::string program =
      fmt::format("{} {}", postgres::program_of(process.title), process.pid);
  return role == "other" ? program : fmt::format("the role {} of {}", role, program);
}

// "the table report", or "" if it is not known.
std::string file_phrase(const Finding& finding, const Catalog::File& file,
                        const postgres::RelationNames& names) {
  const bool relation = file.info.kind == postgres::FileKind::relation;
  std::string_view name = relation ? names.find(file.info.relation) : "";
  if (name.empty() && finding.cause == StallCause::vacuum) name = finding.vacuumed;
  if (!name.empty()) return fmt::format("the table {}", name);
  const bool fleeting =
      finding.cause == StallCause::temp_files || file.info.kind == postgres::FileKind::wal;
  return file.path.empty() || fleeting ? "" : "the file " + file.path;
}

void describe_limit(const Finding& finding, Episode& episode) {
  const RecordedDevice& device = finding.device;
  const auto reached = [&](const std::string& limit, const std::string& sentence) {
    episode.limit = limit;
    episode.sentences.push_back(sentence + ".");
  };
  const std::string subject =
      "The " + device.noun + (device.route.empty() ? "" : " of the route " + device.route);
  const std::string rate = mean_size(device.rate / device.slowdown) + "/s";
  const std::string iops = grouped(std::llround(device.iops / device.slowdown)) + " IOPS";
  episode.limit = finding.cause > StallCause::device ? "none" : "unknown";
  if (finding.cause > StallCause::device) return;
  if (finding.limit == Limit::throughput)
    reached("throughput, " + rate, subject + " was at its limit of " + rate);
  if (finding.limit == Limit::iops)
    reached("iops, " + iops, subject + " was at its limit of " + iops);
  if (finding.limit == Limit::seeks) reached("seeks", subject + " was busy with seeks");
  if (finding.throttled) reached("dirty-limit", "The kernel held writers back at the dirty limit");
  if (finding.call->stage == Stage::journal) reached("journal", "The calls waited for the journal");
}

// What follows the cause's text, if that is a sentence.
std::string remark(const Finding& finding) {
  if (finding.cause == StallCause::host) return "Free the host, or use the virtual clock.";
  if (finding.cause == StallCause::not_io) {
    if (!finding.lock.empty()) return fmt::format("The log says: {}.", finding.lock);
    return "Look for a lock (log_lock_waits), the CPU or the network.";
  }
  if (finding.fault) return "An injected fault delayed the calls.";
  if (finding.slowdown >= 2)
    return fmt::format("A change of settings had made it about {:.0f} times as slow.",
                       finding.slowdown);
  return finding.device.modelled ? "That load is more than it can carry."
                                 : "It may be out of credits, or busy for others.";
}

// About a checkpoint that was under way, whether or not it was to blame.
std::string checkpoint_remark(const Finding& finding) {
  const std::string& why = finding.checkpoint_cause;
  if (finding.cause <= StallCause::full_page_writes) {
    if (why == "time") return "began because checkpoint_timeout had passed";
    if (why == "wal") return "began because the WAL neared max_wal_size";
    return why.empty() ? "" : "was asked for";
  }
  if (finding.checkpoint.number == 0 || finding.checkpoint.seen < finding.from) return "";
  if (finding.checkpoint_follows) {
    return fmt::format("began meanwhile, {}because of that WAL. It is an effect{}",
                       why.empty() ? "probably " : "",
                       finding.checkpoint_share < 0.05
                           ? ""
                           : fmt::format(", and added {:.0f}%", 100 * finding.checkpoint_share));
  }
  if (finding.checkpoint_share < 0.2) return "was under way, but is not the cause";
  return fmt::format("added to it, with {:.0f}% of the work", 100 * finding.checkpoint_share);
}

// Why the evidence is thin, or "".
std::string_view doubt(const Finding& finding) {
  using enum StallCause;
  if (finding.unforced) return "a mount cannot see when the kernel writes dirty pages";
  if (finding.cause < device && finding.share < 0.5) return "no cause has half of the work";
  if (finding.cause == bulk_wal && finding.process == 0) return "commits flushed all of that WAL";
  if (finding.cause == device && !finding.fault && finding.slowdown < 2)
    return "it is only that nothing else was seen";
  const bool silent = finding.cause == not_io && finding.worst.kind == WaitKind::silence;
  return silent && finding.lock.empty() ? "the clients may have paused, which --latency would show"
                                        : "";
}

}  // namespace

void describe(const Finding& finding, const Catalog& catalog, const postgres::RelationNames& names,
              Episode& episode) {
  using enum StallCause;
  const CauseWords& words = kCauseWords[finding.cause];
  const bool named =
      finding.process != 0 && finding.cause > full_page_writes && finding.cause < device;
  const std::string who = named ? process_phrase(finding, catalog) : std::string(words.nobody);
  const std::string file = file_phrase(finding, catalog.file(finding.file), names);
  episode.cause = words.name;
  episode.who = file.empty() ? who : fmt::format("{}, in {}", who, file);
  episode.thin = !doubt(finding).empty();
  describe_limit(finding, episode);

  std::vector<std::string>& sentences = episode.sentences;
  std::string text = fmt::format(fmt::runtime(words.text), who, finding.checkpoint.number);
  if (!file.empty())
    text += (finding.cause == bulk_wal ? ", with its writes to " : ", mostly in ") + file;
  if (finding.cause >= device) {
    sentences.push_back(fmt::format("{}. {}", text, remark(finding)));
  } else if (finding.device.modelled) {
    sentences.push_back(fmt::format(
        "{:.0f}% of the work in the way was {}.",
        100 * (finding.share - (finding.checkpoint_follows ? finding.checkpoint_share : 0)), text));
  } else {
    const char* seen = finding.unforced ? "was dirty" : "was synced, hinted or read";
    sentences.push_back(fmt::format("Most of what {} meanwhile was {}.", seen, text));
  }
  if (const std::string more = checkpoint_remark(finding); !more.empty()) {
    sentences.push_back(fmt::format("Checkpoint {} {}.", finding.checkpoint.number, more));
  }
  if (episode.thin) sentences.push_back(fmt::format("The evidence is thin: {}.", doubt(finding)));
}

}  // namespace orderfs::stats::explain

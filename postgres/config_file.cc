#include "postgres/config_file.h"

#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <optional>
#include <regex>
#include <set>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace orderfs::postgres {
namespace {

constexpr int kDeepestInclude = 10;  // as in the server
constexpr int kMostIncludes = 1000;
constexpr std::size_t kMostSettings = 1000;

constexpr std::string_view kOutwardNames =
    "config_file data_directory external_pid_file hba_file ident_file archive_* restore_command "
    "recovery_target* recovery_end_command primary_* promote_* synchronous_standby_names ssl* "
    "krb_* synchronized_standby_slots bonjour* log_directory stats_temp_directory huge_page*";

constexpr std::string_view kHarmlessNames =
    "*_preload_libraries dynamic_library_path extension_control_path jit_provider datestyle "
    "intervalstyle timezone log_timezone timezone_abbreviations lc_* client_encoding search_path "
    "default_text_search_config default_tablespace temp_tablespaces default_table_access_method "
    "default_transaction_isolation wal_consistency_checking debug_io_direct log_filename "
    "log_connections log_error_verbosity *_min_messages log_min_error_statement "
    "password_encryption "
    "wal_sync_method flush_method flush_range checkpoint_* plan_cache_mode *shared_memory_type "
    "pg_stat_statements.* auto_explain.* pg_prewarm.* plpgsql.* pgaudit.* cron.*";

constexpr std::string_view kHarmlessWords =
    "on off true false yes no none all auto try ddl mod pl top local remote_write remote_apply "
    "minimal replica logical pglz lz4 zstd sync worker io_uring fsync syncfs partition hex escape";

bool matches_any(std::string_view patterns, const std::string& text) {
  return std::ranges::any_of(split(patterns, ' '), [&](std::string_view pattern) {
    return ::fnmatch(std::string(pattern).c_str(), text.c_str(), 0) == 0;
  });
}

// Takes the value from the front of `rest`.
std::optional<std::string> take_value(std::string_view& rest) {
  if (!rest.starts_with('\'')) {
    const std::string word(rest.substr(0, rest.find_first_of(" \t#'\"=,;")));
    rest.remove_prefix(word.size());
    return word.empty() ? std::nullopt : std::optional(word);
  }
  std::string value;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == '\'' && rest.substr(++at, 1) != "'") {
      rest.remove_prefix(at);
      return value;
    }
    if (rest[at] != '\\' || ++at == rest.size()) {
      value += rest.substr(at, 1);
    } else if (const std::string octal(rest.substr(at, 3)); octal[0] >= '0' && octal[0] <= '7') {
      std::size_t digits = 0;
      value += static_cast<char>(std::stoi(octal, &digits, 8));
      at += digits - 1;
    } else {
      const std::size_t letter = std::string_view("bfnrt").find(rest[at]);
      value += letter == std::string_view::npos ? rest[at] : "\b\f\n\r\t"[letter];
    }
  }
  return std::nullopt;
}

std::set<std::filesystem::path> included_by(const std::string& directive,
                                            const std::filesystem::path& path) {
  if (directive == "include_if_exists" && !std::filesystem::exists(path)) return {};
  if (directive != "include_dir") return {path};
  std::set<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".conf" && !entry.is_directory() &&
        !entry.path().filename().string().starts_with('.')) {
      found.insert(entry.path());
    }
  }
  return found;
}

void gather(const std::filesystem::path& path, int depth, int& includes, Config& config) {
  std::string content = boost::replace_all_copy(read_file(path, kMiB), "\r\n", "\n");
  std::ranges::replace(content, '\r', '\n');
  std::string_view text = content;
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.find('\0') != std::string::npos) {
    throw Error("{} is not text; save it as UTF-8", path.string());
  }
  int number = 0;
  for (std::string_view rest : split(text, '\n')) {
    const std::string origin = fmt::format("{}:{}", path.string(), ++number);
    rest = trim(rest);
    if (rest.empty() || rest.starts_with('#')) continue;
    const std::string name = lower(rest.substr(0, rest.find_first_of(" \t='#")));
    rest = trim(rest.substr(name.size()));
    if (rest.starts_with('=')) rest = trim(rest.substr(1));
    const std::optional<std::string> value = take_value(rest);
    if (name.empty() || !value || !(trim(rest).empty() || trim(rest).starts_with('#'))) {
      throw Error("{}: syntax error; write NAME = 'VALUE'", origin);
    }
    if (name != "include" && name != "include_if_exists" && name != "include_dir") {
      config[name] = {*value, origin};
      if (config.size() > kMostSettings) throw Error("it has over {} settings", kMostSettings);
      continue;
    }
    if (depth == kDeepestInclude) throw Error("{}: the files include each other", origin);
    const std::set<std::filesystem::path> inner = included_by(name, path.parent_path() / *value);
    includes += std::max(1, static_cast<int>(inner.size()));
    if (includes > kMostIncludes) {
      throw Error("{}: the files make over {} includes", origin, kMostIncludes);
    }
    for (const std::filesystem::path& file : inner) {
      if (!std::filesystem::is_regular_file(file)) {
        throw Error("{}: there is no file {}", origin, file.string());
      }
      gather(file, depth + 1, includes, config);
    }
  }
}

}  // namespace

Config read_config(const std::filesystem::path& path) {
  Config config;
  int includes = 0;
  gather(path, 0, includes, config);
  return config;
}

std::string quoted_value(std::string_view value) {
  std::string quoted = "'";
  for (const unsigned char c : value) {
    quoted += c == '\'' || c == '\\' || c < ' ' ? fmt::format("\\{:03o}", c) : std::string(1, c);
  }
  return quoted + "'";
}

std::string config_line(std::string_view name, std::string_view value) {
  return fmt::format("{} = {}\n", name, quoted_value(value));
}

// A bare number of an application's own may be a PIN.
bool is_harmless(const std::string& name, const std::string& value) {
  static const std::regex quantity(R"(\d{0,3}|[\d.]+ *([kMGT]?B|[mu]?s|min|h|d))");
  static const std::regex number(R"([-+]?(0x[\da-fA-F]+|[\d.]+([eE][-+]?\d+)?) *[a-zA-Z]{0,3})");
  const bool servers_own = name.find('.') == std::string::npos;
  return matches_any(kHarmlessNames, name) || matches_any(kHarmlessWords, lower(value)) ||
         (value.size() <= 20 &&
          (std::regex_match(value, quantity) || (servers_own && std::regex_match(value, number))));
}

bool leads_outside(const std::string& name) { return matches_any(kOutwardNames, name); }

}  // namespace orderfs::postgres

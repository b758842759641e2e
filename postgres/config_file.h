// A postgresql.conf, read as the server reads it, and which of its values are safe to show.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace orderfs::postgres {

// Stands wherever a value that may be a secret would be printed or stored.
inline constexpr std::string_view kNotKept = "(not kept)";

struct ConfigValue {
  std::string value;
  std::string origin;  // "FILE:LINE"
};
using Config = std::map<std::string, ConfigValue>;  // by name, in lower case

// Follows its includes. The last value of a setting counts. Throws Error, which quotes no value.
Config read_config(const std::filesystem::path& path);

// "NAME = 'VALUE'", and a newline.
std::string config_line(std::string_view name, std::string_view value);
// As such a line has it, and as psql takes an argument.
std::string quoted_value(std::string_view value);

// Whether it is known to be no secret, by its name or by its value.
bool is_harmless(const std::string& name, const std::string& value);

// Whether it names another place, program or server, or needs something of its own host.
bool leads_outside(const std::string& name);

}  // namespace orderfs::postgres

#include "lab/experiment/rerun.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/escape.h"
#include "base/fd.h"
#include "base/text.h"
#include "postgres/cluster_files.h"

namespace orderfs::lab {
namespace {

// Results::definition has a file's text under this and its name.
constexpr std::string_view kFileKey = "file ";
// And the state of a cluster of data.from under this and its path.
constexpr std::string_view kClusterKey = "cluster ";
// A larger file, such as a dump, is linked to and not copied.
constexpr Bytes kLargestCopy = 256 * kMiB;

stats::TextMap files_read(const stats::Results& results) {
  stats::TextMap files;
  for (const auto& [key, text] : results.definition) {
    if (key.starts_with(kFileKey)) files[key.substr(kFileKey.size())] = text;
  }
  return files;
}

std::filesystem::path original_of(const stats::Recipe& recipe, const std::string& name) {
  return std::filesystem::path(recipe.directory) / name;
}

std::string changes_text(const stats::Recipe& recipe, const std::vector<std::string>& arms) {
  std::string text;
  for (const std::string& set : recipe.sets) text += "#   --set " + shell_word(set) + "\n";
  if (recipe.arms_chosen) text += fmt::format("#   --arms {}\n", fmt::join(arms, ","));
  return text;
}

// Somebody who is sent only experiment.toml must see that it is not the whole story.
std::string annotated_source(const stats::Recipe& recipe, const std::vector<std::string>& arms) {
  const std::string changes = changes_text(recipe, arms);
  if (changes.empty()) return recipe.source;
  return recipe.source + "\n# The command line added:\n" + changes;
}

void check_copies(const stats::Results& results, const std::filesystem::path& folder,
                  Definition& definition) {
  const stats::Recipe& recipe = results.recipe;
  const auto copy_of = [&](const std::string& name) {
    std::filesystem::path copy = copy_in(recipe.copies, original_of(recipe, name));
    if (std::filesystem::is_regular_file(copy)) return copy;
    throw UsageError("{} cannot be rerun without {}, which is missing", folder.string(),
                     copy.string());
  };
  for (const auto& [name, text] : files_read(results)) {
    if (valid_utf8(read_file(copy_of(name))) == text) continue;
    throw UsageError("{} cannot be rerun faithfully, because {} has changed since", folder.string(),
                     copy_of(name).string());
  }
  for (const std::string& name : recipe.mentioned) {
    const std::filesystem::path copy = copy_of(name);
    if (std::filesystem::is_symlink(copy)) {
      definition.warnings.push_back(name + " was not kept, so it is read as it is now");
    } else if (std::filesystem::path(name).is_absolute() &&
               std::filesystem::is_regular_file(name) &&
               read_file(name, kLargestCopy) != read_file(copy, kLargestCopy)) {
      // Whatever names a file by its absolute path reads it there, and not the copy.
      throw UsageError("{} cannot be rerun faithfully until {} is put back as it was; a copy is {}",
                       folder.string(), name, copy.string());
    }
  }
}

void check_clusters(const stats::Results& results, Definition& definition) {
  for (const auto& [key, before] : results.definition) {
    if (!key.starts_with(kClusterKey)) continue;
    const std::filesystem::path cluster = key.substr(kClusterKey.size());
    std::error_code ignored;
    if (!std::filesystem::exists(cluster / "global/pg_control", ignored)) continue;
    if (const std::string now = postgres::state_of_cluster(cluster); now != before) {
      definition.warnings.push_back(
          fmt::format("{} has changed since the first run: it was {}, and is {}", cluster.string(),
                      before, now));
    }
  }
}

Definition from_recipe(const stats::Results& results, const std::filesystem::path& folder) {
  const stats::Recipe& recipe = results.recipe;
  Definition definition = parse_definition(recipe.source, folder / "experiment.toml");
  check_copies(results, folder, definition);
  check_clusters(results, definition);
  for (const std::string& set : recipe.sets) definition.set(set);
  if (recipe.arms_chosen) definition.keep_arms(results.arms);
  definition.recipe = recipe;
  // Commands start in this directory. Only the original has the files that no text names.
  std::error_code ignored;
  const auto unchanged = [&](const std::string& name) {
    const std::filesystem::path original = original_of(recipe, name);
    const std::filesystem::path copy = copy_in(recipe.copies, original);
    return std::filesystem::is_symlink(copy) ||
           (std::filesystem::file_size(original, ignored) == std::filesystem::file_size(copy) &&
            read_file(original, kLargestCopy) == read_file(copy, kLargestCopy));
  };
  definition.directory.clear();
  for (const auto& place : {original_of(recipe, ""), copy_in(recipe.copies, recipe.directory)}) {
    if (!std::filesystem::is_directory(place, ignored)) continue;
    definition.directory = place;
    if (std::ranges::all_of(recipe.mentioned, unchanged)) break;
  }
  return definition;
}

// A script may name the file that holds its passwords, and results get posted.
bool may_travel(const std::filesystem::path& file) {
  static const std::regex secret(
      R"(^\.|\.(env|key|pem)$|passw|pgpass|secret|credential|token|^(postgresql|pg_service).*\.conf$)",
      std::regex::icase);
  return std::filesystem::file_size(file) <= kLargestCopy &&
         !std::regex_search(file.filename().native(), secret);
}

void keep_copy(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::filesystem::path partial = to.native() + ".partial";
  std::filesystem::copy_file(from, partial, std::filesystem::copy_options::overwrite_existing);
  std::filesystem::rename(partial, to);
}

}  // namespace

void record_recipe(const Definition& definition, const NamedFiles& files, Plan& plan) {
  stats::Results& outline = plan.outline;
  // JSON holds only UTF-8, and a resumed run compares these with what it reads back.
  for (const DefinedKey& key : definition.keys)
    outline.definition[key.key] = valid_utf8(key.text());
  for (const auto& [name, text] : files.content) {
    outline.definition[fmt::format("{}{}", kFileKey, name)] = valid_utf8(text);
  }
  for (const auto& source : files.sources) {
    outline.definition[valid_utf8(std::string(kClusterKey) + source.first.native())] =
        postgres::state_of_cluster(source.first);
  }
  outline.recipe = definition.recipe;
  outline.recipe.mentioned.assign(files.mentioned.begin(), files.mentioned.end());
  for (const std::string& name : files.mentioned) plan.inputs[name] = files.path(name);
  for (const std::filesystem::path& path : files.outside) plan.inputs[path] = path;
  plan.warnings.insert(plan.warnings.end(), files.warnings.begin(), files.warnings.end());
  plan.source = annotated_source(outline.recipe, outline.arms);
  plan.warnings.insert(plan.warnings.end(), definition.warnings.begin(), definition.warnings.end());
}

void keep_named_files(const stats::Results& outline, const std::filesystem::path& copies,
                      bool anew) try {
  const stats::Recipe& recipe = outline.recipe;
  const NamedFiles sources{.origin = recipe.directory, .copies = recipe.copies};
  const auto vacant = [&](const std::string& name) -> std::optional<std::filesystem::path> {
    const std::filesystem::path copy = copy_in(copies, original_of(recipe, name));
    if (anew) std::filesystem::remove(copy);
    if (std::filesystem::exists(std::filesystem::symlink_status(copy))) return std::nullopt;
    std::filesystem::create_directories(copy_in(copies, recipe.directory));
    std::filesystem::create_directories(copy.parent_path());
    return copy;
  };
  const auto source_of = [&](const std::string& name) {
    return recipe.copies.empty() ? sources.locate(name) : sources.path(name);
  };
  for (const auto& [name, text] : files_read(outline)) {
    const auto copy = vacant(name);
    if (!copy) continue;
    // What was read counts, and may leave out a password. Only the file has bytes past UTF-8.
    std::error_code gone;
    if (std::filesystem::is_regular_file(source_of(name), gone) &&
        valid_utf8(read_file(source_of(name))) == text) {
      keep_copy(source_of(name), *copy);
    } else {
      write_file(*copy, text);
    }
  }
  for (const std::string& name : recipe.mentioned) {
    const auto copy = vacant(name);
    if (copy && may_travel(source_of(name))) {
      keep_copy(source_of(name), *copy);
    } else if (copy) {
      std::filesystem::create_symlink(std::filesystem::canonical(source_of(name)), *copy);
    }
  }
} catch (const std::filesystem::filesystem_error& error) {
  throw Error("cannot keep {} with the results: {}", error.path1().string(),
              error.code().message());
}

std::optional<Definition> load_rerun(const std::filesystem::path& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  const std::filesystem::path folder =
      is_folder ? path : (path.has_parent_path() ? path.parent_path() : ".");
  if (!is_folder && (path.filename() != "experiment.toml" || !stats::is_results_folder(folder))) {
    return std::nullopt;
  }
  if (!stats::is_results_folder(folder)) {
    throw UsageError("{} is a folder without results.json; give an experiment's file, or results",
                     path.string());
  }
  const stats::Results results = stats::read_results(folder);
  if (!is_folder && read_file(path) != annotated_source(results.recipe, results.arms)) {
    return std::nullopt;
  }
  Definition definition = from_recipe(results, folder);
  definition.name = results.name;
  definition.recipe.versions_before = results.versions();
  // A merge, or a resumed run, keeps the largest number of repeats.
  const auto repeats = results.definition.find("repeats");
  const std::string stated = repeats == results.definition.end() ? "3" : repeats->second;
  if (stated != std::to_string(results.repeats)) {
    definition.set(fmt::format("repeats={}", results.repeats));
  }
  return definition;
}

}  // namespace orderfs::lab

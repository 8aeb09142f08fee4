#include "table/hive/update.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/strings.h"
#include "table/hive/registration.h"
#include "table/model/json.h"

namespace cleave {
namespace {

constexpr const char* kScriptFile = "hive.sql";
constexpr const char* kScriptSourceFile = "hive.json";

// The partitions of a local table, each named as its folder.
std::set<std::string> partitions_on_disk(const HiveTable& table) {
  namespace fs = std::filesystem;
  std::set<std::string> found;
  if (table.versions || table.shape.format == kDeltaFormat || table.shape.partition_by.empty() ||
      !fs::exists(table.folder)) {
    return found;
  }
  found.emplace("");
  for (std::size_t depth = 0; depth < table.shape.partition_by.size(); ++depth) {
    for (const fs::path above : std::exchange(found, {})) {
      for (const fs::directory_entry& entry : fs::directory_iterator(table.folder / above)) {
        const std::string name = entry.path().filename();
        if (entry.is_directory() && name.find('=') != std::string::npos) found.insert(above / name);
      }
    }
  }
  return found;
}

// Fills in what a command without a contract, or a table without rows, cannot know.
void recall(const Json& last, HiveTable& table) {
  if (!table.metastore) table.metastore = last.value("metastore", "");
  if (table.shape.columns.empty() && last.contains("state"))
    table.shape = shape_in_state(last.at("state"));
  if (!table.table.empty()) return;
  table.database = last.value("database", "");
  table.table = last.value("table", "");
  if (last.value("old_readers", false))
    table.is_for_old_readers = shape_in_state(last.at("state")) == table.shape;
}

// Whether the last script was for this table, whose columns have only grown since.
bool has_grown_since(const Json& last, const HiveTable& table) {
  HiveTable earlier = table;
  earlier.shape = shape_in_state(last.at("state"));
  earlier.is_for_old_readers = last.value("old_readers", false);
  return last.at("definition") == earlier.definition() && table.has_grown_from(earlier);
}

std::string advice_on_change(const HiveTable& table, const std::string& old, bool has_grown) {
  const std::string name = visible(table.quoted_name());
  const std::string addition = table.column_addition(old);
  if (!has_grown || (addition.empty() && !table.is_hive_table())) {
    return fmt::format(
        "the table's columns, format, partitioning or folder changed, and {} drops no table. If "
        "the catalog's {} is this table, drop it there before you run the script",
        kScriptFile, name);
  }
  return fmt::format(
      "the table's columns changed{}. Before you run {} in Spark, {}",
      table.is_hive_table() ? ", and Hive changes them in place when it runs the script" : "",
      kScriptFile,
      addition.empty() ? fmt::format("drop {} there if it is this table", name)
                       : "run: " + visible(addition));
}

void write_script(HiveTable& table, const Json& last, const RunFiles& files,
                  std::vector<std::string>& notes) {
  Storage& storage = files.storage();
  const auto replace_if_changed = [&](const std::string& path, const std::string& text) {
    if (storage.get(path) != text) storage.put(path, text);
  };
  const std::string name = table.quoted_name();
  const std::string definition = table.definition();
  const bool has_same_name = last.value("name", "") == name;
  const bool has_changed = has_same_name && last.at("definition") != definition;
  const bool grows = has_changed && has_grown_since(last, table);
  const bool keeps_entry = has_same_name && (!has_changed || grows);
  if (has_changed && !table.is_registered_directly && table.metastore == "")
    notes.push_back(advice_on_change(table, last.at("definition"), grows));

  // An entry that has grown still has its first mark, so a return to that definition needs another.
  const int growths = last.value("growths", 0) + (grows ? 1 : 0);
  // A catalog entry that release 0.1.0 made has no mark but the property with the fixed name.
  table.mark = keeps_entry ? last.value("mark", std::string(kDefinitionProperty))
                           : fmt::format("{}.{}{}", kDefinitionProperty, definition,
                                         growths == 0 ? "" : fmt::format(".{}", growths));
  const bool has_grown = keeps_entry && (grows || last.value("has_grown", false));

  // Earlier scripts may not have been run, so this one drops every partition that is gone.
  const std::set<std::string> present = partitions_on_disk(table);
  std::set<std::string> ever = present;
  if (keeps_entry) {
    for (const Json& one : last.value("partitions", Json::array())) ever.insert(name_from(one));
  }
  const Json source = {{"database", table.database},
                       {"table", table.table},
                       {"metastore", table.metastore.value_or("")},
                       {"name", name},
                       {"definition", definition},
                       {"mark", table.mark},
                       {"growths", growths},
                       {"has_grown", has_grown},
                       {"old_readers", table.is_for_old_readers},
                       {"partitions", json_list(ever, exact_name)},
                       {"state", state_with(table.shape)}};
  replace_if_changed(files.at(kScriptSourceFile), dump(source) + '\n');
  replace_if_changed(files.at(kScriptFile), table.script(present, ever, has_grown));
}

void withdraw_script(const RunFiles& files, const char* cause, std::vector<std::string>& notes) {
  notes.push_back(fmt::format("{} was not written: {}", kScriptFile, cause));
  try {
    files.storage().remove(files.at(kScriptFile));  // It would describe another version.
  } catch (const Error& fault) {
    notes.emplace_back(fault.what());
  }
}

}  // namespace

CatalogOutdated::CatalogOutdated(std::uint64_t version, std::string_view cause)
    : Error(ErrorKind::kIo,
            fmt::format("version {} is published, but the catalog was not updated, which the next "
                        "`cleave run` tries again: {}",
                        version, cause)) {}

// The run has committed, so the catalog must follow even if the user cancels.
void show_newest_version(Table& table, HiveTable& hive, const std::function<void()>& show) {
  constexpr int kMostAttempts = 10;
  const Storage::Uncancellable uncancellable(table.storage());
  for (int made = 0; made < kMostAttempts; ++made) {
    hive.versions = table.version_folders();
    if (!hive.versions) return show();
    hive.shape = hive.versions->shape;
    hive.version = hive.versions->version;
    show();
    if (!hive.versions->is_stale()) return;
  }
  throw Error(ErrorKind::kIo, "other runs kept changing the table");
}

void update_hive(Table& table, HiveTable& hive, std::vector<std::string>& notes) {
  const RunFiles& files = table.run_files();
  // Only a cancellation from now on stops the update, which a silent Metastore may make necessary.
  const Control* control = table.storage().control();
  if (control != nullptr && control->cancelled) control = nullptr;
  const Storage::Uncancellable uncancellable(table.storage());
  if (hive.table.empty() && !files.storage().size_of(files.at(kScriptSourceFile))) return;
  HiveTable whole = hive;
  const auto show = [&] {
    whole = hive;
    bool is_named = !whole.table.empty() && !whole.shape.columns.empty();
    try {
      const Json last =
          Json::parse(files.storage().get(files.at(kScriptSourceFile)).value_or("{}"));
      recall(last, whole);
      is_named = !whole.table.empty() && !whole.shape.columns.empty();
      if (is_named) write_script(whole, last, files, notes);
    } catch (const std::exception& fault) {
      withdraw_script(files, fault.what(), notes);
    }
    hive.mark = whole.mark;
    if (is_named && !whole.metastore.value_or("").empty())
      register_in_metastore(table, whole, control);
  };
  try {
    show_newest_version(table, hive, show);
  } catch (const std::exception& fault) {
    if (!whole.metastore.value_or("").empty()) throw CatalogOutdated(hive.version, fault.what());
    withdraw_script(files, fault.what(), notes);
  }
}

}  // namespace cleave

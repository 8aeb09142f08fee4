#include "table/hive/script.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/strings.h"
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

void write_script(HiveTable table, const RunFiles& files, std::vector<std::string>& notes) {
  Storage& storage = files.storage();
  const auto replace_if_changed = [&](const std::string& path, const std::string& text) {
    if (storage.get(path) != text) storage.put(path, text);
  };
  const Json last = Json::parse(storage.get(files.at(kScriptSourceFile)).value_or("{}"));
  const bool keeps_name = table.table.empty();
  if (keeps_name) {
    table.database = last.value("database", "");
    table.table = last.value("table", "");
  }
  if (table.shape.columns.empty() && last.contains("state")) {
    table.shape = shape_in_state(last.at("state"));
  }
  if (table.table.empty() || table.shape.columns.empty()) return;
  if (keeps_name && last.value("old_readers", false)) {
    table.is_for_old_readers = shape_in_state(last.at("state")) == table.shape;
  }
  const std::string name = table.quoted_name();
  const std::string definition = table.definition();
  const bool has_same_name = last.value("name", "") == name;
  const bool is_same = has_same_name && last.at("definition") == definition;
  if (has_same_name && !is_same && !table.is_registered_directly) {
    notes.push_back(fmt::format(
        "the table's columns, format, partitioning or folder changed, and {} drops no table. If "
        "the catalog's {} is this table, drop it there before you run the script",
        kScriptFile, visible(name)));
  }
  // A catalog entry that release 0.1.0 made has no mark but the property with the fixed name.
  const std::string mark =
      is_same ? last.value("mark", std::string(kDefinitionProperty)) : table.new_mark();
  // Earlier scripts may not have been run, so this one drops every partition that is gone.
  const std::set<std::string> present = partitions_on_disk(table);
  std::set<std::string> ever = present;
  if (is_same) {
    for (const Json& one : last.value("partitions", Json::array())) ever.insert(name_from(one));
  }
  const Json source = {{"database", table.database},
                       {"table", table.table},
                       {"name", name},
                       {"definition", definition},
                       {"mark", mark},
                       {"old_readers", table.is_for_old_readers},
                       {"partitions", json_list(ever, exact_name)},
                       {"state", state_with(table.shape)}};
  replace_if_changed(files.at(kScriptSourceFile), dump(source) + '\n');
  replace_if_changed(files.at(kScriptFile), table.script(mark, present, ever));
}

}  // namespace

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

void update_hive_script(Table& table, HiveTable& hive, std::vector<std::string>& notes) {
  const RunFiles& files = table.run_files();
  const Storage::Uncancellable uncancellable(table.storage());
  try {
    return show_newest_version(table, hive, [&] { write_script(hive, files, notes); });
  } catch (const std::exception& fault) {
    notes.push_back(fmt::format("{} was not written: {}", kScriptFile, fault.what()));
  }
  try {
    files.storage().remove(files.at(kScriptFile));  // It would describe another version.
  } catch (const Error& fault) {
    notes.emplace_back(fault.what());
  }
}

}  // namespace cleave

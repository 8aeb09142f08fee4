#include "table/hive/registration.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "table/hive/entry.h"
#include "table/hive/partition_plan.h"
#include "table/hive/statistics.h"

namespace cleave {
namespace {

using TableEntry = metastore::Table;

TableFolders folders_of(const HiveTable& hive, const TableState& state) {
  const bool is_partitioned = !hive.shape.partition_by.empty();
  TableFolders folders;
  if (hive.versions) {
    folders.replaced = hive.versions->replaced;
    for (const auto& [name, location] : hive.versions->current) {
      // A partition that others have put outside the table's folder is theirs alone.
      if (const auto path = path_below(hive.folder, location)) folders.current[name].path = *path;
    }
  } else if (!is_partitioned) {
    folders.current[""];
  }
  for (const auto& [path, file] : state.files) {
    const std::string name(is_partitioned ? partition_folder_of(path) : "");
    if (!hive.versions && !name.empty()) folders.current[name].path = name;
    const auto folder = folders.current.find(name);
    if (folder != folders.current.end()) folder->second.files.push_back(&file);
  }
  return folders;
}

bool have_same_definition(const TableEntry& one, const TableEntry& other) {
  return one.columns == other.columns && one.partition_keys == other.partition_keys &&
         one.format == other.format;
}

class Registration {
 public:
  Registration(Table& table, const HiveTable& hive, const Control* control)
      : hive_(hive), table_(table), metastore_(hive.metastore.value_or(""), control) {}

  void run() {
    std::optional<TableEntry> entry = find();
    if (hive_.shape.format == kDeltaFormat) {  // Its readers take all else from its log.
      if (!entry) create(with_definition({.location = hadoop_location(hive_.folder)}, hive_));
      return;
    }
    state_ = table_.state();
    folders_ = folders_of(hive_, state_);
    if (is_stale()) return;
    if (!entry) entry = create(wanted({}));
    if (!hive_.shape.partition_by.empty()) {
      // The columns come first, so that no reader meets a file that its partition misdescribes.
      if (const TableEntry next = redefined(*entry); !have_same_definition(*entry, next))
        entry = alter(*entry, next);
      if (!update_partitions(*entry)) return;
      entry = existing();  // That may have taken long, and others' changes must not be undone.
    }
    if (const TableEntry next = wanted(*entry); !have_same_definition(*entry, next) ||
                                                next.location != entry->location ||
                                                next.parameters != entry->parameters) {
      alter(*entry, next);
    }
    if (hive_.versions) table_.storage().put_if_absent(hive_.versions->receipt + "/_SUCCESS", "");
  }

 private:
  [[nodiscard]] bool is_stale() const { return hive_.versions && hive_.versions->is_stale(); }

  std::optional<TableEntry> find() {
    std::optional<TableEntry> entry = metastore_.find_table(hive_.database, hive_.table);
    if (entry) require_entry_of(hive_.folder, *entry);
    return entry;
  }

  TableEntry existing() {
    if (std::optional<TableEntry> entry = find()) return std::move(*entry);
    throw Error(ErrorKind::kIo, "somebody dropped its entry meanwhile");
  }

  TableEntry create(const TableEntry& entry) {
    metastore_.create_database(entry.database);
    metastore_.create_table(entry);
    return existing();
  }

  // A Metastore cannot change which columns are partition keys.
  TableEntry alter(const TableEntry& old, const TableEntry& next) {
    const auto name = &metastore::Column::name;
    const bool has_same_keys =
        std::ranges::equal(old.partition_keys, next.partition_keys, {}, name, name);
    if (has_same_keys && metastore_.alter_table(next, old.columns != next.columns))
      return existing();
    if (!is_own_entry(old)) throw Error(ErrorKind::kIo, "the Metastore refused its new columns");
    const TableEntry fresh = wanted({});
    metastore_.drop_table(old);
    return create(fresh);
  }

  // `entry` with the table's columns, format and location. One that is not stored yet is new.
  [[nodiscard]] TableEntry redefined(TableEntry entry) const {
    const auto whole = folders_.current.find("");
    const std::string path = whole == folders_.current.end() ? "" : whole->second.path;
    if (entry.stored && !is_own_entry(entry)) {
      if (path.empty()) return with_new_columns(std::move(entry), hive_);
      throw Error(ErrorKind::kUsage,
                  "the table has a new folder for each version, and cleave does not change the "
                  "location of an entry that it did not make");
    }
    entry.location = location_of(entry);
    if (!entry.stored || path_below(hive_.folder, entry.location) != path)
      entry.location = hadoop_location(path.empty() ? hive_.folder : hive_.folder + '/' + path);
    return with_definition(std::move(entry), hive_);
  }

  // The same with the table's version and statistics.
  [[nodiscard]] TableEntry wanted(TableEntry old) const {
    TableEntry entry = redefined(std::move(old));
    const bool is_own = is_own_entry(entry);
    if (is_own) entry.parameters["cleave.version"] = std::to_string(hive_.version);
    if (hive_.shape.partition_by.empty()) {
      const PartitionFolder& whole = folders_.current.at("");
      if (!describes_files(entry.parameters, whole.files)) describe(whole, entry.parameters);
    } else if (is_own) {  // Spark plans with the totals, and Hive with the partitions' figures.
      std::vector<const DataFile*> files;
      for (const auto& [path, file] : state_.files) files.push_back(&file);
      if (!describes_files(entry.parameters, files))
        set_statistics(entry.parameters, files, Coverage::kEstimate);
    }
    return entry;
  }

  // Hive's INSERT may have put files beside ours, which only a listing shows.
  void describe(const PartitionFolder& folder, metastore::Parameters& parameters) const {
    const bool is_exact = are_all_files(folder.files, table_.storage().list(folder.path, ""));
    set_statistics(parameters, folder.files, is_exact ? Coverage::kExact : Coverage::kUnknown);
  }

  [[nodiscard]] std::vector<metastore::Partition> described(
      std::vector<PartitionChange> changes) const {
    std::vector<metastore::Partition> partitions(changes.size());
    table_.storage().for_each(changes.size(), [&](std::size_t at) {
      partitions[at] = std::move(changes[at].partition);
      describe(*changes[at].folder, partitions[at].parameters);
    });
    return partitions;
  }

  // Returns false if it has left them to a later version.
  bool update_partitions(const TableEntry& entry) {
    PartitionPlan plan = plan_partitions(entry, metastore_.partitions(entry), folders_);
    const auto added = described(std::move(plan.added));
    const auto altered = described(std::move(plan.altered));
    if (is_stale()) return false;
    metastore_.add_partitions(entry, added);
    metastore_.alter_partitions(entry, altered);
    metastore_.drop_partitions(entry, plan.dropped);
    return true;
  }

  const HiveTable& hive_;
  Table& table_;
  metastore::Metastore metastore_;
  TableState state_;
  TableFolders folders_;  // It points into `state_`.
};

}  // namespace

void check_metastore_name(const HiveTable& hive, const Control* control) {
  metastore::Metastore metastore(hive.metastore.value_or(""), control);
  if (const auto entry = metastore.find_table(hive.database, hive.table))
    require_entry_of(hive.folder, *entry);
}

void register_in_metastore(Table& table, const HiveTable& hive, const Control* control) {
  Registration(table, hive, control).run();
}

}  // namespace cleave

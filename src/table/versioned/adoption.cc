#include "table/versioned/adoption.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "table/delta/encoding.h"
#include "table/versioned/layout.h"
#include "table/versioned/others_files.h"
#include "write/table_folder.h"

namespace cleave {
namespace versioned {
namespace {

constexpr const char* kMetastoreProperty = "cleave.metastore";
constexpr const char* kDatabaseProperty = "cleave.database";
constexpr const char* kTableProperty = "cleave.table";
constexpr const char* kUnlistedProperty = "cleave.unlisted";

std::vector<std::string> names_in(const Json& metadata) {
  return recorded_shape(metadata).schema()->field_names();
}

void set_shape(Json& metadata, const TableShape& shape) {
  if (metadata.contains("schemaString") && recorded_shape(metadata) == shape) return;
  metadata["schemaString"] = shape_text(shape);
  metadata["partitionColumns"] = shape.partition_by;
}

void set_unlisted(Json& metadata, const Storage& storage, const ExistingTable& table,
                  const std::set<std::string>& awaited) {
  Json unlisted = Json::array();
  for (const auto& [folder, files] : list_partitions(storage, table.partition_by)) {
    if (!folder.empty() && !table.partitions.contains(folder) && !awaited.contains(folder))
      unlisted.push_back(folder);
  }
  metadata["configuration"][kUnlistedProperty] = dump(unlisted);
}

// If another run commits first, it has asked the metastore too.
void commit_metadata(const delta::Snapshot& snapshot, const Json& metadata) {
  if (metadata == snapshot.metadata) return;
  const auto [path, text] = snapshot.metadata_commit(metadata);
  if (!snapshot.is_stale()) snapshot.storage->put_if_absent(path, text);
}

}  // namespace

std::set<std::string> unlisted_folders(const Json& metadata) {
  return Json::parse(delta::property_in(metadata, kUnlistedProperty).value_or("[]"));
}

void follow_metastore(const delta::Snapshot& snapshot, const std::set<std::string>& awaited,
                      bool awaits_columns) {
  const Storage& storage = *snapshot.storage;
  Json metadata = snapshot.metadata;
  const Json& properties = snapshot.metadata.at("configuration");
  const CatalogName name{properties.at(kMetastoreProperty), properties.at(kDatabaseProperty),
                         properties.at(kTableProperty)};
  std::optional<ExistingTable> table = find_existing_table(name, storage.root(), storage.control());
  if (!table) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' belongs to the Hive table {}.{}, which the metastore no longer "
                            "has. Create that table again, or name the one that has this folder",
                            visible(storage.root()), visible(name.database), visible(name.table)));
  }
  table->spell_as(names_in(metadata));
  if (!awaits_columns) set_shape(metadata, table->shape());
  set_unlisted(metadata, storage, *table, awaited);
  commit_metadata(snapshot, metadata);
}

}  // namespace versioned

bool holds_own_table(Storage& storage) {
  using namespace versioned;
  if (storage.is_local() && path_exists(history_folder_of(storage.root()) / "runs")) return true;
  const delta::Snapshot snapshot = delta::replay_log(storage, std::string(kPlainLogFolder));
  return snapshot.version && layout_in(snapshot.metadata) != FolderLayout::kAdopted;
}

void adopt_table(Storage& storage, ExistingTable& table, const std::vector<std::string>& names,
                 bool dry_run) {
  using namespace versioned;
  const delta::Snapshot snapshot = delta::replay_log(storage, std::string(kPlainLogFolder));
  table.spell_as(names_in(snapshot.metadata));
  table.spell_as(names);
  if (dry_run) return;
  Json metadata = snapshot.metadata;
  if (snapshot.version) {
    // The log may have columns that the metastore has yet to learn of, so it only takes spellings.
    TableShape shape = recorded_shape(metadata);
    for (TableColumn& column : shape.columns) respell(column.name, names);
    for (std::string& column : shape.partition_by) respell(column, names);
    set_shape(metadata, shape);
  } else {
    metadata = delta::blank_metadata(random_uuid());
    set_layout(metadata, FolderLayout::kAdopted);
    set_shape(metadata, table.shape());
    set_unlisted(metadata, storage, table, {});
  }
  metadata["configuration"][kMetastoreProperty] = table.name.metastore;
  metadata["configuration"][kDatabaseProperty] = table.name.database;
  metadata["configuration"][kTableProperty] = table.name.table;
  commit_metadata(snapshot, metadata);
}

}  // namespace cleave

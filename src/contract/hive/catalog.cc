#include "contract/hive/catalog.h"

#include <fmt/format.h>

#include <filesystem>

#include "contract/hive/old_readers.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/hive/script.h"

namespace cleave {
namespace {

HiveTable hive_table_of(const Contract& contract, const std::string& folder) {
  const Setting& target = contract.settings["target"];
  if (!contract.names_catalog_table()) return {.folder = folder};
  return {.database = target["database"].text, .table = target["table"].text, .folder = folder};
}

// Throws unless the table's name is free in the catalog, or is this table's.
CatalogEntry claim_name(Cluster& cluster, const HiveTable& table) {
  constexpr std::string_view kScheme = "file:";
  CatalogEntry entry = cluster.look_up(table.quoted_name());
  if (!entry.exists) return entry;
  if (is_remote(table.folder) && (entry.location + '/').starts_with(table.folder + '/'))
    return entry;
  std::error_code ignored;
  if (entry.location.starts_with(kScheme) &&
      std::filesystem::weakly_canonical(entry.location.substr(kScheme.size()), ignored) ==
          table.folder) {
    return entry;
  }
  throw Error(
      ErrorKind::kUsage,
      fmt::format("the catalog already has {} at '{}', not at '{}'; drop it there, or "
                  "choose another target.table",
                  visible(table.quoted_name()), visible(entry.location), visible(table.folder)));
}

void register_table(Cluster& cluster, Table& published, HiveTable table) {
  const auto statements = [&] {
    const CatalogEntry entry = claim_name(cluster, table);
    table.is_for_hive = entry.is_hive;
    // An entry without a definition was not made by cleave, and dropping it might delete the data.
    return table.statements(!entry.definition.empty() && entry.definition != table.definition());
  };
  if (!table.versions) return cluster.execute(statements());
  show_newest_version(published, table, [&] {
    for (const std::string& statement : statements()) {
      if (table.versions->is_stale()) return;
      cluster.execute({statement});
    }
    published.storage().put(table.versions->receipt + "/_SUCCESS", "");
  });
}

}  // namespace

void check_catalog_name(const Contract& contract, const std::string& folder, Cluster* cluster) {
  const HiveTable table = hive_table_of(contract, folder);
  if (cluster != nullptr && !table.table.empty()) claim_name(*cluster, table);
}

std::string update_catalog(const Contract& contract, Table& published, const TableShape& shape,
                           Cluster* cluster, RunRecord& record) {
  HiveTable table = hive_table_of(contract, record.table);
  table.shape = shape;
  table.version = record.version;
  table.is_for_old_readers = serves_old_readers(contract, shape);
  if (record.status == RunStatus::kPublished && contract.plan.options.old_readers &&
      !table.is_for_old_readers) {
    record.notes.emplace_back(
        "Hive 3.1 and Spark 3.1 cannot read this table, since Parquet has no zoneless timestamp "
        "for them. Load a new table as ORC or with `format.timezone`, or set "
        "`target.old_readers: false`");
  }
  table.is_registered_directly = cluster != nullptr && !table.table.empty();
  update_hive_script(published, table, record.notes);  // It may take the name from the last script.
  if (cluster == nullptr || table.table.empty() || table.shape.columns.empty()) return "";
  try {
    register_table(*cluster, published, table);
    return "";
  } catch (const Error& error) {
    return record.notes.emplace_back(fmt::format(
        "version {} is published, but the catalog was not updated, which the next run tries "
        "again: {}",
        record.version, error.what()));
  }
}

}  // namespace cleave

#include "contract/hive/catalog.h"

#include <fmt/format.h>

#include "contract/hive/old_readers.h"
#include "core/strings.h"
#include "io/url.h"
#include "table/hive/entry.h"
#include "table/hive/registration.h"
#include "table/hive/update.h"

namespace cleave {
namespace {

HiveTable hive_table_of(const Contract& contract, const std::string& folder) {
  const Setting& target = contract.settings["target"];
  if (!contract.names_catalog_table()) return {.folder = folder, .metastore = ""};
  return {.database = target["database"].text,
          .table = target["table"].text,
          .folder = folder,
          .metastore = contract.metastore};
}

// Throws unless the table's name is free in the catalog, or is this table's.
CatalogEntry claim_name(Cluster& cluster, const HiveTable& table) {
  CatalogEntry entry = cluster.look_up(table.quoted_name());
  if (!entry.exists) return entry;
  const std::optional<std::string> below = path_below(table.folder, entry.location);
  if (below && (below->empty() || is_remote(table.folder))) return entry;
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
    return table.statements(entry.definition);
  };
  if (!table.versions) return cluster.execute(statements());
  show_newest_version(published, table, [&] {
    for (const std::string& statement : statements()) {
      if (table.versions->is_stale()) return;
      cluster.execute({statement});
    }
    published.storage().put_if_absent(table.versions->receipt + "/_SUCCESS", "");
  });
}

}  // namespace

void check_catalog_name(const Contract& contract, const Table& published, Cluster* cluster) {
  const HiveTable table = hive_table_of(contract, published.path());
  if (!contract.metastore.empty()) {
    check_metastore_name(table, published.storage().control());
  } else if (cluster != nullptr && !table.table.empty()) {
    claim_name(*cluster, table);
  }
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
  table.is_registered_directly =
      cluster != nullptr && !table.table.empty() && contract.metastore.empty();
  try {
    update_hive(published, table, record.notes);
    if (table.is_registered_directly && !table.shape.columns.empty())
      register_table(*cluster, published, table);
    return "";
  } catch (const CatalogOutdated& error) {
    return record.notes.emplace_back(error.what());
  } catch (const Error& error) {
    return record.notes.emplace_back(CatalogOutdated(record.version, error.what()).what());
  }
}

}  // namespace cleave

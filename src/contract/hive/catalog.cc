#include "contract/hive/catalog.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/strings.h"
#include "io/remote/store.h"
#include "io/url.h"
#include "table/versioned/versioned.h"

namespace cleave {

HiveTable hive_table_of(const Contract& contract, const std::string& folder) {
  const Setting& target = contract.settings["target"];
  HiveTable table{.folder = folder, .url = is_remote(folder) ? contract.table_path : ""};
  if (!target["database"] || !target["table"]) return table;
  table.database = target["database"].text;
  table.table = target["table"].text;
  return table;
}

void require_atomic_target(const Contract& contract) {
  if (!is_remote(contract.table_path)) return;
  const Setting& target = contract.settings["target"];
  const LoadPlan& plan = contract.plan;
  if (!remote::is_writable(contract.table_path)) {
    target["path"].refuse("a table must be in a local folder, on S3 or on HDFS");
  }
  if (plan.options.to == kDeltaFormat) return;
  const auto refuse = [&](std::string_view why, std::string_view otherwise) {
    target["path"].refuse(fmt::format(
        "S3 and HDFS cannot swap two folders, so plain {} is atomic there only when a catalog "
        "switches to a new folder, {}. Set `storage_format: delta`, or {}",
        plan.options.to, why, otherwise));
  };
  if (plan.mode == LoadMode::kAppend) {
    refuse("for which each append would have to copy the old rows",
           plan.options.partition_by.empty() ? "mode overwrite" : "mode overwrite_partitions");
  }
  if (plan.mode == LoadMode::kOverwrite && !plan.options.partition_by.empty()) {
    refuse("and it switches partitions one by one",
           "load one partition at a time with mode overwrite_partitions");
  }
  if (!target["database"] || !target["table"]) {
    refuse("and the contract names no table in one", "give target.database and target.table");
  }
}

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

void register_table(Cluster& cluster, HiveTable table) {
  const auto statements = [&] {
    const CatalogEntry entry = claim_name(cluster, table);
    table.is_for_hive = entry.is_hive;
    // An entry without a definition is somebody's own, and dropping it might delete the data.
    return table.statements(!entry.definition.empty() && entry.definition != table.definition());
  };
  if (!table.versions) return cluster.execute(statements());
  const auto storage = open_storage(table.url, nullptr);
  delta::show_newest(*storage, table, [&](const delta::Snapshot& shown) {
    for (const std::string& statement : statements()) {
      if (delta::is_stale(shown, *storage)) return;
      cluster.execute({statement});
    }
    storage->put(table.versions->receipt + "/_SUCCESS", "");
  });
}

}  // namespace cleave

#include "contract/catalog.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/strings.h"

namespace cleave {

HiveTable hive_table_of(const Contract& contract, const std::string& folder) {
  const Setting& target = contract.settings["target"];
  if (!target["database"] || !target["table"]) return {.folder = folder};
  return {.database = target["database"].text, .table = target["table"].text, .folder = folder};
}

CatalogEntry claim_name(Cluster& cluster, const HiveTable& table) {
  constexpr std::string_view kScheme = "file:";
  CatalogEntry entry = cluster.look_up(table.quoted_name());
  if (!entry.exists) return entry;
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
  const CatalogEntry entry = claim_name(cluster, table);
  table.is_for_hive = entry.is_hive;
  // An entry without a definition is somebody's own, and dropping it might delete the data.
  cluster.execute(
      table.statements(!entry.definition.empty() && entry.definition != table.definition()));
}

}  // namespace cleave

#include "contract/hive/catalog.h"

#include <fmt/format.h>

#include <filesystem>

#include "core/strings.h"
#include "io/remote/store.h"
#include "io/url.h"
#include "table/hive/script.h"

namespace cleave {

HiveTable hive_table_of(const Contract& contract, const std::string& folder) {
  const Setting& target = contract.settings["target"];
  HiveTable table{.folder = folder};
  if (!target["database"] || !target["table"]) return table;
  table.database = target["database"].text;
  table.table = target["table"].text;
  return table;
}

void require_atomic_target(const Contract& contract) {
  if (!is_remote(contract.table_path)) return;
  const Setting& target = contract.settings["target"];
  if (!remote::is_writable(contract.table_path)) {
    target["path"].refuse("a table must be in a local folder, on S3 or on HDFS");
  }
  const std::string why =
      why_not_atomic_at_url(contract.plan, target["database"] && target["table"]);
  if (!why.empty()) target["path"].refuse(why);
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

void register_table(Cluster& cluster, Table& published, HiveTable table) {
  const auto statements = [&] {
    const CatalogEntry entry = claim_name(cluster, table);
    table.is_for_hive = entry.is_hive;
    // An entry without a definition is somebody's own, and dropping it might delete the data.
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

}  // namespace cleave

// What a metastore says of a Hive table that cleave did not create.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/control.h"
#include "table/model/state.h"

namespace cleave {

struct CatalogName {
  std::string metastore;
  std::string database;
  std::string table;
};

struct ExistingTable {
  CatalogName name;
  std::string location;  ///< A path or a URL.
  std::string format;
  std::vector<FixedColumn> columns;  ///< The partition columns are the last.
  std::vector<std::string> partition_by;
  std::set<std::string> partitions;  ///< Named as their folders.

  /// A metastore keeps names in lower case. This spells them as they are in `names`.
  void spell_as(const std::vector<std::string>& names);

  [[nodiscard]] TableShape shape() const;
};

/// Replaces `name` by the last of `spellings` that differs from it only in case, if there is one.
void respell(std::string& name, const std::vector<std::string>& spellings);

/// Nothing if the metastore lacks the table, or if cleave made it. Throws a usage error that names
/// the reason if cleave cannot write to such a table, or if it is not at `folder`, which may be
/// empty.
std::optional<ExistingTable> find_existing_table(const CatalogName& name, const std::string& folder,
                                                 const Control* control);

}  // namespace cleave

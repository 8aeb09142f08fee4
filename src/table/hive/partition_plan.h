// Which partitions a Metastore must add, alter and drop. It makes no call itself.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/metastore/metastore.h"
#include "table/model/state.h"

namespace cleave {

/// A partition of the table's current version.
struct PartitionFolder {
  std::string path;  ///< Below the table's folder.
  std::vector<const DataFile*> files;
};

struct TableFolders {
  std::map<std::string, PartitionFolder> current;  ///< By name, as in `VersionFolders`.
  /// As in `VersionFolders`. Nothing for a local table, whose folder holds only cleave's files.
  std::optional<std::set<std::string>> replaced;
};

struct PartitionChange {
  metastore::Partition partition;
  const PartitionFolder* folder = nullptr;  ///< What its statistics must describe.
};

struct PartitionPlan {
  std::vector<PartitionChange> added;
  std::vector<PartitionChange> altered;
  std::vector<metastore::Partition> dropped;
};

/// Brings the `registered` partitions of `entry` to `folders`, and leaves those of others alone.
PartitionPlan plan_partitions(const metastore::Table& entry,
                              std::vector<metastore::Partition> registered,
                              const TableFolders& folders);

}  // namespace cleave

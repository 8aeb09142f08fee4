#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cleave {

/// Each partition column's name and its value as text. Null is `nullopt`.
using Partition = std::vector<std::pair<std::string, std::optional<std::string>>>;

/// What the place where a file was found says of its rows. Only formats with types use it.
struct Origin {
  /// The folder of the file's table. Without a table, the start that all the given locations
  /// share, after which `column=value` folders count. It is absolute, or a URL.
  std::string root;
  /// Set if the file is in the current version of a table: the table's columns.
  std::shared_ptr<arrow::Schema> table;
  Partition partition;  ///< Only with `table`.
  /// For a Hive table that others write: all the columns that its files may have, in their order.
  std::vector<std::string> file_columns;
};

/// The `Origin::root` of the files at `locations`.
std::string shared_root(const std::vector<std::string>& locations);

/// What the `column=value` folders between `root` and `file` say. A wildcard ends `root`.
Partition partition_below(const std::string& root, const std::string& file);

}  // namespace cleave

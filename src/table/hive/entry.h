// A table's entry in a Metastore, as Hive and Spark both read it. Nothing here does I/O but
// `path_below`, which resolves local links.
#pragma once

#include <optional>
#include <string>

#include "io/metastore/metastore.h"
#include "table/hive/hive_table.h"

namespace cleave {

/// Whether cleave created the entry, by any of its ways.
bool is_own_entry(const metastore::Table& entry);

/// Where the entry's rows are. Spark keeps that in another place for its own tables.
std::string location_of(const metastore::Table& entry);

/// A local path or a URL, as Hadoop takes it.
std::string hadoop_location(const std::string& folder);

/// The path from `folder` to a catalog's `location`: empty for the folder itself, and nothing for
/// a place outside it. The two may spell their scheme and port differently.
std::optional<std::string> path_below(const std::string& folder, const std::string& location);

/// Throws a usage error unless `entry` is an external table, not transactional, at `folder`.
void require_entry_of(const std::string& folder, const metastore::Table& entry);

/// `entry`, which may be empty, with the name, columns, format and properties of `table`.
metastore::Table with_definition(metastore::Table entry, const HiveTable& table);

/// Somebody else's `entry` with the columns of `table` that it lacks. Throws a usage error if it
/// has another format or other partition columns.
metastore::Table with_new_columns(metastore::Table entry, const HiveTable& table);

}  // namespace cleave

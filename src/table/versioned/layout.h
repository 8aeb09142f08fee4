#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/json.h"
#include "table/model/state.h"

namespace cleave::versioned {

/// Where a table keeps its files. That is settled when cleave first writes to it.
enum class FolderLayout : std::uint8_t {
  /// A partition's files are in a version folder, `dt=1/v00000007-3f9c21aa/`, which a catalog
  /// names.
  kVersionFolders,
  kInPlace,  ///< They are in `dt=1/` itself.
  kAdopted,  ///< The same, in a Hive table whose files others may add and remove.
};

/// These take the log's `metaData` action, which is empty if there is no table.
FolderLayout layout_in(const Json& metadata);
void set_layout(Json& metadata, FolderLayout layout);
TableShape recorded_shape(const Json& metadata);

/// The `schemaString`. A shape replaces Delta's schema, so Delta's limits do not apply.
std::string shape_text(const TableShape& shape);

/// Whether the shape's zoneless times in maps really have no zone. Release 0.1.0 recorded none.
bool records_map_zones(const Json& metadata);

/// The name of the version folders that a run makes, and whether `path` is in one of them.
std::string version_folder_name(std::uint64_t run, const std::string& run_id);
bool is_in_folder_of(std::string_view path, const std::string& run_id);

/// "c" of "a/b/c".
std::string_view name_of(std::string_view path);

/// Whether cleave gave the file its name, which then no other file has ever had.
bool has_own_name(std::string_view path);

/// Others reuse names such as `000000_0`. So when a run takes such a file out of the table, the
/// log knows it from then on by the path that this returns.
std::string renamed_by(std::uint64_t run, std::string_view path);

/// What `renamed_by` was given. The run is 0 for any other path.
struct Renaming {
  std::uint64_t run = 0;
  std::string path;
};
Renaming renaming_of(std::string_view path);

}  // namespace cleave::versioned

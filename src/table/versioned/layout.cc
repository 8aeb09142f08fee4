#include "table/versioned/layout.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "io/storage/file_ops.h"
#include "table/delta/schema.h"
#include "table/delta/snapshot.h"
#include "table/model/change.h"
#include "table/model/map_zones.h"

namespace cleave::versioned {
namespace {

constexpr const char* kLayoutProperty = "cleave.layout";
constexpr const char* kHasMapZones = "has_map_zones";
constexpr std::size_t kIdCharacters = 8;

}  // namespace

FolderLayout layout_in(const Json& metadata) {
  const auto name = delta::property_in(metadata, kLayoutProperty);
  if (!name) return FolderLayout::kVersionFolders;
  return name == "adopted" ? FolderLayout::kAdopted : FolderLayout::kInPlace;
}

void set_layout(Json& metadata, FolderLayout layout) {
  if (layout == FolderLayout::kVersionFolders) return;
  metadata["configuration"][kLayoutProperty] =
      layout == FolderLayout::kAdopted ? "adopted" : "in_place";
}

TableShape recorded_shape(const Json& metadata) {
  return metadata.empty() ? TableShape() : shape_in_state(delta::parsed_schema(metadata));
}

std::string shape_text(const TableShape& shape) {
  Json schema = state_with(shape);
  if (std::ranges::any_of(shape.columns, has_zoneless_times_in_map)) schema[kHasMapZones] = true;
  return dump(schema);
}

bool records_map_zones(const Json& metadata) {
  return delta::parsed_schema(metadata).contains(kHasMapZones);
}

std::string version_folder_name(std::uint64_t run, const std::string& run_id) {
  return fmt::format("v{:08}-{}", run, run_id.substr(0, kIdCharacters));
}

bool is_in_folder_of(std::string_view path, const std::string& run_id) {
  const std::string_view folder = parent_of(path);
  return folder != partition_folder_of(path) && folder.ends_with(run_id.substr(0, kIdCharacters));
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool has_own_name(std::string_view path) {
  static const RE2 written(R"(part-\d{8,}-[0-9a-f]{8}-\d{4,}(\.\w+)+)");
  return RE2::FullMatch(name_of(path), written) || renaming_of(path).run > 0;
}

std::string renamed_by(std::uint64_t run, std::string_view path) {
  return path_in(parent_of(path), fmt::format("moved-{:08}-{}", run, name_of(path)));
}

Renaming renaming_of(std::string_view path) {
  static const RE2 renamed(R"((?s)moved-(\d{8,})-(.+))", RE2::Latin1);
  Renaming found;
  if (!RE2::FullMatch(name_of(path), renamed, &found.run, &found.path)) return {};
  found.path = path_in(parent_of(path), found.path);
  return found;
}

}  // namespace cleave::versioned

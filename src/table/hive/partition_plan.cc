#include "table/hive/partition_plan.h"

#include <algorithm>

#include "table/hive/entry.h"
#include "table/hive/statistics.h"

namespace cleave {
namespace {

// Finds partitions by their values, or else by their folder: SQL may have registered `1.50` as
// `1.5`.
class RegisteredPartitions {
 public:
  RegisteredPartitions(const std::string& top, std::vector<metastore::Partition>& all) {
    for (metastore::Partition& partition : all) {
      by_values_[partition.values] = &partition;
      if (const auto path = path_below(top, partition.location)) by_path_[*path] = &partition;
    }
  }

  [[nodiscard]] metastore::Partition* find(const std::string& name, const std::string& path) const {
    const auto named = by_values_.find(metastore::values_in_name(name));
    if (named != by_values_.end()) return named->second;
    const auto located = by_path_.find(path);
    return located == by_path_.end() ? nullptr : located->second;
  }

 private:
  std::map<std::vector<std::string>, metastore::Partition*> by_values_;
  std::map<std::string, metastore::Partition*> by_path_;
};

}  // namespace

PartitionPlan plan_partitions(const metastore::Table& entry,
                              std::vector<metastore::Partition> registered,
                              const TableFolders& folders) {
  const bool is_own = is_own_entry(entry);
  // Locations start as the Metastore spells the table's, so all its readers can resolve them.
  std::string top = location_of(entry);
  if (top.ends_with('/')) top.pop_back();
  const RegisteredPartitions index(top, registered);
  std::set<const metastore::Partition*> kept;
  PartitionPlan plan;
  for (const auto& [name, folder] : folders.current) {
    const metastore::Partition* old = index.find(name, folder.path);
    kept.insert(old);
    const bool is_ours =
        is_own || std::ranges::any_of(folder.files, [](auto* file) { return file->run != 0; }) ||
        (old != nullptr && old->parameters.contains(kFilesParameter)) ||
        (folders.replaced && folders.replaced->contains(name));
    if (!is_ours) continue;
    metastore::Partition next =
        old != nullptr ? *old : metastore::Partition{.values = metastore::values_in_name(name)};
    const bool moves = old == nullptr || path_below(top, old->location) != folder.path;
    if (moves) next.location = top + '/' + folder.path;
    if (moves || is_own) next.format = entry.format;
    if (old == nullptr) {
      plan.added.push_back({std::move(next), &folder});
    } else if (moves || next.format != old->format ||
               !describes_files(old->parameters, folder.files)) {
      plan.altered.push_back({std::move(next), &folder});
    }
  }

  std::set<const metastore::Partition*> emptied;
  for (const std::string& name : folders.replaced.value_or(std::set<std::string>()))
    emptied.insert(index.find(name, name));
  for (metastore::Partition& partition : registered) {
    if (kept.contains(&partition)) continue;
    const bool was_registered_by_us = partition.parameters.contains(kFilesParameter);
    const bool is_gone =
        folders.replaced
            ? emptied.contains(&partition) || (is_own && was_registered_by_us)
            : (is_own || was_registered_by_us) && path_below(top, partition.location).has_value();
    if (is_gone) plan.dropped.push_back(std::move(partition));
  }
  return plan;
}

}  // namespace cleave

#include "table/delta/encoding.h"

#include <arrow/util/uri.h>
#include <re2/re2.h>

#include <algorithm>

#include "table/delta/schema.h"
#include "table/delta/snapshot.h"
#include "table/delta/statistics.h"
#include "table/delta/values.h"
#include "write/table_folder.h"

namespace cleave::delta {

Encoding::Encoding(Storage& table, std::string log_folder)
    : Format(table, unreadable_file), log_folder_(std::move(log_folder)) {}

std::unique_ptr<commit_log::Snapshot> Encoding::read_snapshot() const {
  return std::make_unique<Snapshot>(replay_log(storage, log_folder_));
}

DataFile Encoding::file_of(const Json& action) const {
  return {.path = path_of(action), .size = action.at("size")};
}

std::optional<std::uint64_t> Encoding::rows_of(const Json& action) const {
  const Json text = action.value("stats", Json());
  const Json statistics = Json::parse(text.is_string() ? text.get<std::string>() : "", nullptr,
                                      /*allow_exceptions=*/false);
  if (!statistics.contains("numRecords")) return std::nullopt;
  return statistics.at("numRecords").get<std::uint64_t>();
}

void Encoding::add_files(const commit_log::Snapshot& snapshot, TableState& state) const {
  const std::optional<TimeZone> zone = partition_zone_in(snapshot.metadata);
  for (const auto& [path, add] : snapshot.files) {
    DataFile& file = state.files[path];
    file.path = path;
    file.size = add.at("size");
    file.partition = partition_of(add, state.shape, zone);
  }
}

PartitionValues Encoding::partition_in(const Json& action, const Json& metadata,
                                       const TableShape& shape) const {
  return partition_of(action, shape, partition_zone_in(metadata));
}

bool Encoding::have_same_columns(const Json& one, const Json& other) const {
  if (one.empty() || other.empty()) return one == other;
  // Writers differ in the order of keys, which `nlohmann::json` ignores.
  return one.at("partitionColumns") == other.at("partitionColumns") &&
         nlohmann::json(parsed_schema(one)) == nlohmann::json(parsed_schema(other));
}

Json Encoding::add_action(DataFile& file, const TableShape& shape) const {
  // A copy lies beside its original, in a folder that another writer may have named in any way.
  Json values = file.is_copy() ? Json::object() : partition_json(file.path, shape);
  for (std::size_t at = 0; file.is_copy() && at < shape.partition_by.size(); ++at) {
    const std::optional<std::string>& value = file.partition.at(at);
    values[shape.partition_by[at]] = value ? Json(*value) : Json();
  }
  Json add = add_action_for(file.path, file.size, std::move(values));
  file.partition = partition_of(add, shape);
  return add;
}

Json Encoding::first_metadata(const commit_log::NewFiles& load, const std::string& run_id) const {
  return with_columns(blank_metadata(run_id), load.sink);
}

void Encoding::require_distinct(const TableState& state,
                                const std::set<PartitionValues>& loaded) const {
  std::set<PartitionValues> present;
  for (const auto& [path, file] : state.files) present.insert(file.partition);
  for (const PartitionValues& one : present) require_distinct_partition(one, loaded, state.shape);
}

// A rollback may add a file again whose action came from a checkpoint or a compaction. A reader
// that streams the table skips the files of a compaction, which bring no new rows.
void Encoding::finish_plan(commit_log::RunEntry& entry) const {
  for (auto& [path, add] : entry.adds)
    add["dataChange"] = entry.change.operation != Operation::kCompact;
}

void Encoding::restore_columns(const commit_log::RunEntry& done, Json& metadata) const {
  for (const char* key : {"schemaString", "partitionColumns"}) {
    metadata[key] = done.metadata_before.at(key);
  }
  // A property may have changed with the columns. What another writer has set since then stays.
  const Json properties = done.metadata_before.value("configuration", Json());
  for (const auto& [name, value] : properties.items()) {
    if (property_in(metadata, name) == property_in(done.metadata, name)) {
      metadata["configuration"][name] = value;
    }
  }
  drop_lost_indexed_columns(metadata);
}

Json Encoding::with_columns(Json metadata, const StagedSink& sink) const {
  metadata["schemaString"] = schema_string_of(sink);
  metadata["partitionColumns"] = sink.shape().partition_by;
  drop_lost_indexed_columns(metadata);
  return metadata;
}

bool Encoding::has_content(const std::vector<std::string>& names) {
  return std::ranges::any_of(names,
                             [](const std::string& name) { return name != kDeltaLogFolder; });
}

Json blank_metadata(const std::string& table_id) {
  return {{"id", table_id},
          {"format", {{"provider", "parquet"}, {"options", Json::object()}}},
          {"configuration", Json::object()},
          {"createdTime", now_in_milliseconds()}};
}

// Looking for the checkpoint first saves listing a long log.
bool holds_log(const Storage& storage, std::string_view log_folder) {
  if (storage.is_local()) return path_exists(storage.at(log_folder));
  return storage.size_of(path_in(log_folder, kLastCheckpointFile)) ||
         !storage.list(std::string(log_folder), "").empty();
}

Json add_action_for(const std::string& path, std::uint64_t size, Json partition_values) {
  std::string uri = arrow::util::UriEscape(path);
  RE2::GlobalReplace(&uri, "%2F", "/");
  RE2::GlobalReplace(&uri, "%3D", "=");
  return {{"path", uri},
          {"partitionValues", std::move(partition_values)},
          {"size", size},
          {"modificationTime", now_in_milliseconds()},
          {"dataChange", true}};
}

}  // namespace cleave::delta

// Plain Parquet or ORC on S3 or HDFS, which cannot swap folders. Each load writes a new folder in
// its partition, and readers learn the current folders from a catalog. Only cleave reads the log.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "table/delta/encoding.h"
#include "table/delta/schema.h"
#include "table/hive/update.h"
#include "table/log/view.h"
#include "table/model/map_zones.h"

namespace cleave {
namespace {

using commit_log::NewFiles;
using commit_log::RunEntry;
using commit_log::View;

constexpr const char* kVersionedLog = "_cleave/log";

/// Has a receipt, a folder named by a run's number, for each run that the catalog was told of.
constexpr const char* kReceipts = "_cleave/shown";

/// A schema with this key says that its zoneless times in maps really have no zone.
constexpr const char* kHasMapZones = "has_map_zones";

std::string receipt_name(std::uint64_t run) { return fmt::format("{:08}", run); }

// Release 0.1.0 recorded no zones within maps, so a shape that only gains them is the same one.
bool is_same_shape(TableShape one, TableShape other) {
  for (TableShape* shape : {&one, &other}) {
    for (TableColumn& column : shape->columns)
      column.type = replace_kind(column.type, ColumnKind::kMap, with_instants);
  }
  return one == other;
}

class VersionedFormat final : public delta::Encoding {
 public:
  explicit VersionedFormat(Storage& table) : Encoding(table, kVersionedLog) {}

  [[nodiscard]] TableShape shape_in(const Json& metadata) const override {
    return metadata.empty() ? TableShape() : shape_in_state(delta::parsed_schema(metadata));
  }

  void add_files(const commit_log::Snapshot& snapshot, TableState& state) const override {
    Encoding::add_files(snapshot, state);
    if (state.files.empty() || delta::parsed_schema(snapshot.metadata).contains(kHasMapZones))
      return;
    const std::pair version(snapshot.table_id(), snapshot.version.value_or(0));
    if (!restored_shapes_.contains(version)) restore_map_zones(state, storage, &DataFile::path);
    state.shape = restored_shapes_.try_emplace(version, state.shape).first->second;
  }

  [[nodiscard]] bool has_other_writers() const override { return false; }

  [[nodiscard]] std::optional<VersionFolders> version_folders(
      const commit_log::Log& log) const override {
    const auto view = log.view();
    if (!view->snapshot().version) return std::nullopt;
    VersionFolders folders{
        .shape = view->state().shape,
        .version = view->version(),
        .receipt = fmt::format("{}/{}", kReceipts, receipt_name(view->last_change())),
        .is_stale = [view] { return view->snapshot().is_stale(); }};
    for (const auto& [path, add] : view->snapshot().files) {
      folders.current[std::string(partition_folder_of(path))] = storage.at(parent_of(path));
    }
    if (!folders.shape.partition_by.empty()) {
      for (const RunEntry* done : view->committed_entries()) {
        if (done->removes.empty() || !is_same_shape(shape_in(done->metadata_before), folders.shape))
          continue;
        for (const auto& [path, add] : done->removes)
          folders.replaced.emplace(partition_folder_of(path));
      }
    } else if (folders.current.empty()) {
      storage.put("empty/_SUCCESS", "");  // Readers fail on a folder that is missing.
      folders.current[""] = storage.at("empty");
    }
    return folders;
  }

  void require_unused_folder(const std::vector<std::string>& names) const override {
    if (has_content(names)) refuse_foreign_folder(storage.root());
  }

  void arrange_files(NewFiles& load, std::uint64_t run, const std::string& run_id) const override {
    // An unpartitioned table without rows keeps its empty file, since a catalog needs a folder to
    // point at and S3 has no empty folders.
    if (!load.sink.shape().partition_by.empty() ||
        !std::ranges::all_of(load.files, &DataFile::is_empty)) {
      std::erase_if(load.files, [](const DataFile& file) { return file.is_empty; });
    }
    for (DataFile& file : load.files) {
      file.path.insert(file.path.rfind('/') + 1,
                       fmt::format("v{:08}-{}/", run, run_id.substr(0, 8)));
    }
  }

  void plan_load(NewFiles& load, const TableState& state, RunEntry& entry) const override {
    if (!state.has_rows()) entry.change.clears = true;  // This removes the empty file.
    entry.metadata = with_columns(entry.metadata, load.sink);
  }

  // Refuses a change that a catalog cannot show in one step.
  void finish_plan(RunEntry& entry) const override {
    Encoding::finish_plan(entry);
    const bool is_rollback = entry.change.kind == Change::Kind::kRollback;
    // Going back to other columns recreates the catalog's entry in any case.
    if (is_rollback && !is_same_shape(shape_in(entry.metadata), shape_in(entry.metadata_before)))
      return;
    std::set<std::string> partitions;
    for (const auto* files : {&entry.adds, &entry.removes}) {
      for (const auto& [path, add] : *files) partitions.emplace(partition_folder_of(path));
    }
    partitions.erase("");
    if (partitions.size() <= 1) return;
    throw Error(
        ErrorKind::kRefused,
        fmt::format("this changes {} ({}), and a catalog switches them one by one, so it "
                    "would not be atomic. {}",
                    counted(partitions.size(), "partition"),
                    first_few({partitions.begin(), partitions.end()}),
                    is_rollback
                        ? "Go back one version at a time"
                        : "Load one partition in each run, or use `storage_format: delta`"));
  }

  void after_rollback(Table& table, RunRecord& record) const override {
    HiveTable hive{.folder = table.path()};
    update_hive(table, hive, record.notes);
  }

  // The catalog may still show what the last change removed, and all that left since the last
  // receipt.
  void keep_needed_files(const View& view, std::set<std::string>& unused,
                         std::vector<std::string>& notes) const override {
    const std::uint64_t in_catalog = last_receipt(view);
    std::size_t kept = 0;
    for (const RunEntry* done : view.committed_entries()) {
      if (done->run <= in_catalog && done->run != view.last_change()) continue;
      for (const auto& [path, add] : done->removes) kept += unused.erase(path);
    }
    if (kept == 0) return;
    notes.push_back(
        fmt::format("kept {} that the catalog may still show; they go once it has a later version",
                    counted(kept, "replaced file")));
  }

  // Only the last receipt is ever needed.
  void after_vacuum(const View& view) const override {
    const std::string last = receipt_name(last_receipt(view));
    for (const std::string& name : storage.list(kReceipts, "")) {
      if (is_digit(name.front()) && name < last)
        storage.remove_folder(fmt::format("{}/{}", kReceipts, name));
    }
  }

 private:
  // A shape replaces Delta's schema, so Delta's limits on names and types do not apply.
  [[nodiscard]] std::string schema_string_of(const StagedSink& sink) const override {
    Json schema = state_with(sink.shape());
    if (std::ranges::any_of(sink.shape().columns, has_zoneless_times_in_map))
      schema[kHasMapZones] = true;
    return dump(schema);
  }

  [[nodiscard]] std::uint64_t last_receipt(const View& view) const {
    const std::vector<std::string> listed = storage.list(kReceipts, "");
    const std::set<std::string> names(listed.begin(), listed.end());
    for (const commit_log::CommittedRun& done : std::views::reverse(view.committed())) {
      if (names.contains(receipt_name(done.run))) return done.run;
    }
    return 0;
  }

  // Kept for each table id and version, since restoring one may cost a download.
  mutable std::map<std::pair<std::string, std::uint64_t>, TableShape> restored_shapes_;
};

std::string why_versioned_not_atomic(const LoadPlan& plan, bool has_catalog) {
  const auto reason = [&](std::string_view why, std::string_view otherwise) {
    return fmt::format(
        "S3 and HDFS cannot swap two folders, so plain {} is atomic there only when a catalog "
        "switches to a new folder, {}. Set `storage_format: delta`, or {}",
        plan.options.to, why, otherwise);
  };
  if (adds_to_table(plan.mode)) {
    return reason(
        "for which each append would have to copy the old rows",
        plan.options.partition_by.empty() ? "mode overwrite" : "mode overwrite_partitions");
  }
  if (plan.mode == LoadMode::kOverwrite && !plan.options.partition_by.empty()) {
    return reason("and it switches partitions one by one",
                  "load one partition at a time with mode overwrite_partitions");
  }
  if (has_catalog) return "";
  return reason("and the contract names no table in one", "give target.database and target.table");
}

bool holds_versioned_table(const Storage& storage) {
  return !storage.is_local() && storage.size_of(fmt::format("{}/{:020}.json", kVersionedLog, 0));
}

}  // namespace

extern const TableFormat kVersionedTable = {
    .is_chosen = [](std::string_view name,
                    bool is_local) { return !is_local && is_plain_format(name); },
    .open = commit_log::open_as<VersionedFormat>,
    .is_in = holds_versioned_table,
    .mismatch = "is a table of plain Parquet or ORC; set that `storage_format`",
    .why_not_atomic = why_versioned_not_atomic};

}  // namespace cleave

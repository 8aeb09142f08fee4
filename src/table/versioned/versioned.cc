// Plain Parquet or ORC where folders cannot be swapped: on S3, HDFS or NFS, or in an existing Hive
// table. A log that only cleave reads says which files a version has.
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "table/delta/encoding.h"
#include "table/hive/update.h"
#include "table/model/map_zones.h"
#include "table/versioned/adoption.h"
#include "table/versioned/arrange.h"
#include "table/versioned/layout.h"
#include "table/versioned/others_files.h"
#include "table/versioned/placement.h"
#include "table/versioned/receipts.h"
#include "write/table_folder.h"

namespace cleave {
namespace versioned {
namespace {

using commit_log::NewFiles;
using commit_log::RunEntry;
using commit_log::View;

class VersionedFormat final : public delta::Encoding {
 public:
  explicit VersionedFormat(Storage& table) : Encoding(table, std::string(kPlainLogFolder)) {}

  [[nodiscard]] std::unique_ptr<commit_log::Snapshot> read_snapshot() const override {
    while (true) {
      auto snapshot = Encoding::read_snapshot();
      if (!is_adopted(snapshot->metadata)) return snapshot;
      take_listed_files(static_cast<delta::Snapshot&>(*snapshot),
                        unlisted_folders(snapshot->metadata), run_files);
      if (!snapshot->is_stale()) return snapshot;  // Otherwise the listing may be of two versions.
    }
  }

  [[nodiscard]] TableShape shape_in(const Json& metadata) const override {
    return recorded_shape(metadata);
  }

  void add_files(const commit_log::Snapshot& snapshot, TableState& state) const override {
    Encoding::add_files(snapshot, state);
    state.has_foreign_shape = is_adopted(snapshot.metadata);
    if (state.files.empty() || records_map_zones(snapshot.metadata)) return;
    const std::pair version(snapshot.table_id(), snapshot.version.value_or(0));
    if (!restored_shapes_.contains(version)) restore_map_zones(state, storage, &DataFile::path);
    state.shape = restored_shapes_.try_emplace(version, state.shape).first->second;
  }

  // A catalog's readers give null for a column that a file lacks. Some match columns by position.
  [[nodiscard]] bool keeps_files(const Json& metadata, const TableShape& old,
                                 const TableShape& next) const override {
    const std::vector<TableColumn> were = old.columns_in_files();
    const std::vector<TableColumn> are = next.columns_in_files();
    return is_adopted(metadata) ||  // It only ever gains columns, and at its end.
           (switches_folders(metadata) && std::ranges::mismatch(were, are).in1 == were.end());
  }

  [[nodiscard]] bool switches_folders(const Json& metadata) const override {
    return layout_in(metadata) == FolderLayout::kVersionFolders;
  }
  [[nodiscard]] bool is_adopted(const Json& metadata) const override {
    return layout_in(metadata) == FolderLayout::kAdopted;
  }
  [[nodiscard]] bool has_other_writers() const override { return false; }

  [[nodiscard]] std::vector<std::string> places_of(const std::string& path) const override {
    return {path, aside_path(path)};
  }
  [[nodiscard]] bool is_placed(const View& view) const override {
    return has_placed_files(run_files, view.last_change());
  }
  void place_files(const commit_log::Log& log) const override { place_last_change(log); }

  // The newest version may be another run's, and a catalog must not show it before its files.
  [[nodiscard]] std::optional<VersionFolders> version_folders(
      const commit_log::Log& log) const override {
    auto view = log.view();
    for (; !is_placed(*view); view = log.view()) place_last_change(log);
    if (!view->snapshot().version) return std::nullopt;
    return folders_for_catalog(storage, view);
  }

  void require_unused_folder(const std::vector<std::string>& names) const override {
    if (has_content(names)) refuse_foreign_folder(storage.root());
  }

  void before_writing(const commit_log::Log& log) const override {
    // Without this folder, the records of refused runs would pass for those of a Delta table.
    if (storage.is_local()) storage.local_files().make_folder(storage.at(kPlainLogFolder));
    place_last_change(log);
    const auto view = log.view();
    if (!is_adopted(view->snapshot().metadata)) return;
    const std::vector<const RunEntry*> unshown = unshown_runs(storage, *view);
    const bool changed_columns = std::ranges::any_of(unshown, [&](const RunEntry* done) {
      return !have_same_columns(done->metadata, done->metadata_before);
    });
    follow_metastore(static_cast<const delta::Snapshot&>(view->snapshot()),
                     partitions_changed_by(unshown), changed_columns);
  }

  void arrange_files(NewFiles& load, std::uint64_t run, const std::string& run_id) const override {
    arrange_load(storage, load, version_folder_name(run, run_id));
  }

  // Nobody reads a new version folder before the catalog names it.
  [[nodiscard]] std::string upload_path(const std::string& path,
                                        const std::string& run_id) const override {
    return is_in_folder_of(path, run_id) ? path : aside_path(path);
  }

  [[nodiscard]] Json first_metadata(const NewFiles& load,
                                    const std::string& run_id) const override {
    Json metadata = Encoding::first_metadata(load, run_id);
    set_layout(metadata, layout_for(load));
    return metadata;
  }

  void plan_load(NewFiles& load, const TableState& /*state*/, RunEntry& entry) const override {
    entry.metadata = with_columns(entry.metadata, load.sink);
  }

  void finish_plan(RunEntry& entry) const override {
    Encoding::finish_plan(entry);
    if (is_adopted(entry.metadata)) rename_others_files(entry);
  }

  void after_rollback(Table& table, RunRecord& record) const override {
    HiveTable hive{.folder = table.path()};
    update_hive(table, hive, record.notes);
  }

  void keep_needed_files(const View& view, std::set<std::string>& unused,
                         std::vector<std::string>& notes) const override {
    if (switches_folders(view.snapshot().metadata)) keep_shown_files(storage, view, unused, notes);
  }

  void after_vacuum(const View& view) const override { drop_old_receipts(storage, view); }

 private:
  [[nodiscard]] std::string schema_string_of(const StagedSink& sink) const override {
    return shape_text(sink.shape());
  }

  // Kept for each table id and version, since restoring one may cost a download.
  mutable std::map<std::pair<std::string, std::uint64_t>, TableShape> restored_shapes_;
};

}  // namespace
}  // namespace versioned

extern const TableFormat kVersionedTable = {
    .is_chosen = [](std::string_view name,
                    const Storage& /*storage*/) { return is_plain_format(name); },
    .open = commit_log::open_as<versioned::VersionedFormat>,
    .is_in = [](const Storage& storage) { return delta::holds_log(storage, kPlainLogFolder); },
    .mismatch = "is a table of plain Parquet or ORC; set that `storage_format`"};

}  // namespace cleave

#include "table/log/log_load.h"

#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/pipeline.h"
#include "core/strings.h"
#include "table/delta/constraints.h"
#include "table/delta/schema.h"
#include "table/delta/statistics.h"
#include "table/delta/values.h"
#include "table/folder/history.h"
#include "table/model/partition_sizes.h"
#include "table/model/staged_load.h"
#include "table/versioned/versioned.h"

namespace cleave::delta {
namespace {

Adds files_of_replaced_inputs(const Snapshot& snapshot, const Change& change) {
  Adds leaving;
  for (const std::string& path : change.removed) {
    const auto found = snapshot.files.find(path);
    if (found == snapshot.files.end()) {
      throw Error(
          ErrorKind::kRefused,
          fmt::format("cannot replace the rows in '{}': another writer has since compacted, "
                      "changed or deleted them. Put the file back as it was loaded, and correct "
                      "the rows with that writer",
                      visible(path)));
    }
    leaving.insert(*found);
  }
  return leaving;
}

// By their values, since another writer may name its folders in any way.
Adds files_in_partitions(const Snapshot& snapshot, const TableState& state, const Entry& entry) {
  std::set<PartitionValues> partitions;
  for (const auto& [path, add] : entry.adds) {
    partitions.insert(partition_of(add, entry.change.shape));
  }
  std::set<PartitionValues> present;
  for (const auto& [path, add] : snapshot.files) present.insert(state.files.at(path).partition);
  for (const PartitionValues& one : present) require_told_apart(one, partitions, state.shape);
  Adds leaving = snapshot.files;
  std::erase_if(leaving, [&](const auto& file) {
    return !partitions.contains(state.files.at(file.first).partition);
  });
  return leaving;
}

class DeltaLoad final : public Load {
 public:
  explicit DeltaLoad(const Access& access)
      : access_(access),
        writer_(access),
        state_(writer_.view().planning_state()),
        staging_(writer_.workplace().folder(), writer_.workplace().files(), access.control) {}

  [[nodiscard]] const TableState& state() const override { return state_; }
  RecordLog& rejects() override { return staging_.rejects(); }
  RecordLog& repairs() override { return staging_.repairs(); }

  StagedSink& open_sink(const LoadPlan& plan) override {
    return staging_.open_sink(plan, state_, writer_.view().next_run());
  }

  void commit(RunRecord& record, const RenderReport& render) override {
    RunRecord published = staging_.finish(record);
    describe_files(published);
    writer_.create(with_columns({{"id", record.id},
                                 {"format", {{"provider", "parquet"}, {"options", Json::object()}}},
                                 {"configuration", Json::object()},
                                 {"createdTime", now_in_milliseconds()}}));
    writer_.commit(std::bind_front(&DeltaLoad::plan, this), published, render,
                   [this] { place_data(); });
    record = std::move(published);
  }

  void refuse(RunRecord& record, const RenderReport& render) override {
    staging_.drop_rows();
    record.version = state_.version;
    writer_.keep(record, render);
  }

  void keep_known_files(std::string_view bytes) override {
    access_.store.put(own_path(kKnownFilesFile), bytes);
  }

 private:
  [[nodiscard]] const TableShape& shape() const { return staging_.sink().shape(); }

  [[nodiscard]] const StagedFile& staged(const DataFile& file) const {
    return staging_.sink().files()[file.number];
  }

  [[nodiscard]] bool is_versioned() const {
    return writer_.view().snapshot().layout == Layout::kVersioned;
  }

  [[nodiscard]] Json with_columns(Json metadata) const {
    metadata["schemaString"] = is_versioned()
                                   ? schema_string(shape())
                                   : schema_string(staging_.sink().schema(), shape().partition_by);
    metadata["partitionColumns"] = shape().partition_by;
    drop_lost_indexed_columns(metadata);
    return metadata;
  }

  // A Delta table's schema may say more than the load's, such as comments and lengths, so it stays
  // unless the columns differ.
  void plan_columns(const TableState& state, Entry& entry) const {
    if (is_versioned() || shape() != state.shape) entry.metadata = with_columns(entry.metadata);
  }

  void require_constraints(const Json& metadata) {
    if (metadata.at("schemaString") == checked_schema_) return;
    const Constraints constraints(metadata);
    const auto check_file = [&](std::size_t at) {
      if (access_.control != nullptr) access_.control->throw_if_cancelled();
      constraints.check_file(open_written(added_[at]), adds_.at(added_[at].path), added_[at].input);
    };
    if (!constraints.empty()) {
      parallel_for(staging_.plan().options.thread_count(), added_.size(), check_file);
    }
    checked_schema_ = metadata.at("schemaString");
  }

  [[nodiscard]] std::shared_ptr<arrow::io::RandomAccessFile> open_written(
      const DataFile& file) const {
    if (!staged(file).is_uploaded) return local_disk().open(staging_.path_of(file));
    return access_.store.open(is_placed_ ? file.path : staged(file).written_as);
  }

  void describe_files(const RunRecord& record) {
    added_ = staging_.data_files(record, 0);
    // A catalog needs a folder to point at, and S3 has no empty ones.
    if (!is_versioned() || !shape().partition_by.empty() ||
        !std::ranges::all_of(added_, &DataFile::is_empty)) {
      std::erase_if(added_, [](const DataFile& file) { return file.is_empty; });
    }
    if (is_versioned()) move_to_new_folder(added_, writer_.view().next_run(), record.id);
    std::vector<std::string> paths;
    for (const DataFile& file : added_) {
      paths.push_back(staging_.path_of(file));
      adds_[file.path] = {{"path", path_as_uri(file.path)},
                          {"partitionValues", partition_json(file.path, shape())},
                          {"size", file.size},
                          {"modificationTime", now_in_milliseconds()},
                          {"dataChange", true}};
    }
    staging_.seal(added_, paths);
  }

  void add_statistics(Entry& entry) const {
    const IndexedColumns indexed(entry.metadata);
    for (const DataFile& file : added_) {
      entry.adds.at(file.path)["stats"] =
          statistics_json(staged(file).is_uploaded ? staged(file).statistics
                                                   : statistics_of(staging_.path_of(file)),
                          indexed);
    }
  }

  void plan(const View& view, Entry& entry, RunRecord& record) {
    const Snapshot& snapshot = view.snapshot();
    const TableState state = view.planning_state();
    for (DataFile& file : added_) file.run = entry.run;
    entry.change = plan_load(state, record, shape(), added_);
    entry.change.version = snapshot.version.value_or(0) + 1;
    if (is_versioned() && !state.has_rows()) entry.change.clears = true;  // Of its empty file.
    entry.adds = adds_;
    plan_columns(state, entry);
    if (!is_versioned()) {
      require_constraints(entry.metadata);
      add_statistics(entry);
    }
    if (entry.change.clears) {
      entry.removes = snapshot.files;
    } else if (record.mode == LoadMode::kAppend) {
      entry.removes = files_of_replaced_inputs(snapshot, entry.change);
    } else {
      entry.removes = files_in_partitions(snapshot, state, entry);
      refuse_shrinking(state, entry);
    }
    if (is_versioned()) require_one_switch(entry);
    count_files(entry.change, record);
    const auto foreign = std::ranges::count_if(
        entry.removes, [&](const auto& file) { return state.files.at(file.first).run == 0; });
    if (foreign > 0) {
      record.notes.push_back(
          fmt::format("overwrote {} of another writer", counted(foreign, "file")));
    }
  }

  [[nodiscard]] std::uint64_t rows_of(const DataFile& file, const Json& add) const {
    if (file.rows) return *file.rows;
    const Json stated = add.value("stats", Json());
    const Json statistics =
        Json::parse(stated.is_string() ? stated.get<std::string>() : "", nullptr, false);
    if (statistics.contains("numRecords")) return statistics.at("numRecords");
    return count_rows(access_.store, file.path, shape().format);
  }

  void refuse_shrinking(const TableState& state, const Entry& entry) const {
    PartitionSizes sizes;
    std::map<PartitionValues, std::string_view> folders;
    for (const DataFile& file : added_) {
      const std::string_view folder = partition_folder_of(file.path);
      folders[partition_of(adds_.at(file.path), shape())] = folder;
      sizes.add(folder, file);
    }
    for (const auto& [path, add] : entry.removes) {
      const DataFile& file = state.files.at(path);
      sizes.remove(folders.at(file.partition), rows_of(file, add));
    }
    sizes.refuse_drop_above(staging_.plan().max_drop);
  }

  void place_data() {
    std::vector<Upload> uploads;
    for (const DataFile& file : added_) {
      const bool is_uploaded = staged(file).is_uploaded;
      uploads.push_back(
          {is_uploaded ? staged(file).written_as : staging_.path_of(file), file.path, is_uploaded});
    }
    access_.store.put_files(uploads);
    is_placed_ = true;
  }

  Access access_;
  Writer writer_;
  TableState state_;
  Staging staging_;
  std::vector<DataFile> added_;
  Adds adds_;            // Without statistics, since the table chooses those.
  Json checked_schema_;  // The files are read back again only if another writer changes it.
  bool is_placed_ = false;
};

}  // namespace

std::unique_ptr<Load> begin_load(const Access& access) {
  return std::make_unique<DeltaLoad>(access);
}

}  // namespace cleave::delta

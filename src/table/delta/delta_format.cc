// A Delta Lake table, on a disk, S3 or HDFS. Other programs may write to it too.
#include <fmt/format.h>

#include <algorithm>

#include "core/pipeline.h"
#include "core/strings.h"
#include "table/delta/constraints.h"
#include "table/delta/encoding.h"
#include "table/delta/schema.h"
#include "table/delta/snapshot.h"
#include "table/delta/statistics.h"
#include "types/widening.h"
#include "write/table_folder.h"

namespace cleave {
namespace delta {
namespace {

using commit_log::NewFiles;
using commit_log::RunEntry;

class DeltaFormat final : public Encoding {
 public:
  explicit DeltaFormat(Storage& table) : Encoding(table, std::string(kDeltaLogFolder)) {}

  [[nodiscard]] TableShape shape_in(const Json& metadata) const override {
    return declared_shape(metadata);
  }
  [[nodiscard]] bool has_other_writers() const override { return true; }
  [[nodiscard]] std::string_view restore_command() const override { return "Delta's RESTORE"; }

  // Delta's readers fill a missing column with nulls, but most cannot read one of a narrower type.
  [[nodiscard]] bool keeps_files(const Json& /*metadata*/, const TableShape& old,
                                 const TableShape& next) const override {
    return std::ranges::all_of(old.columns, [&](const TableColumn& was) {
      const auto is = std::ranges::find(next.columns, was.name, &TableColumn::name);
      return only_gains_fields(*was.type, *is->type);
    });
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> declared_schema(
      const Json& metadata) const override {
    return schema_in(metadata, Voids::kKept);
  }

  [[nodiscard]] FindViolation violation_finder(const Json& metadata) const override {
    Constraints constraints(metadata);
    if (constraints.empty()) return {};
    return std::bind_front(&Constraints::find_violation, std::move(constraints));
  }

  void require_unused_folder(const std::vector<std::string>& names) const override {
    if (!has_content(names)) return;
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' holds files but is not a Delta table, so it is left alone; name "
                            "a new or empty folder",
                            visible(storage.root())),
                {.file = storage.root()});
  }

  void check_columns(const arrow::Schema& schema, const LoadPlan& plan) const override {
    schema_string(schema, plan.options.partition_by);
  }

  void arrange_files(NewFiles& load, std::uint64_t /*run*/,
                     const std::string& /*run_id*/) const override {
    std::erase_if(load.files, [](const DataFile& file) { return file.is_empty; });
  }

  void plan_load(NewFiles& load, const TableState& state, RunEntry& entry) const override {
    // The table's schema may say more than the load's, such as comments and lengths, so it stays
    // unless the columns differ.
    if (load.sink.shape() != state.shape) {
      entry.metadata = with_columns(entry.metadata, load.sink);
      if (load.plan.mode != LoadMode::kOverwrite && state.has_settled_shape())
        keep_declarations(entry.metadata_before, entry.metadata);
    }
    stop_indexing(entry.metadata, load.plan.is_sensitive);
    check_constraints(load, entry);
    for (const DataFile& file : load.files) {
      const StagedFile& staged = load.sink.files()[file.number];
      entry.adds.at(file.path)["stats"] = statistics_json(
          staged.statistics.empty() ? statistics_of(load.sink.path_of(file)) : staged.statistics,
          entry.metadata);
    }
  }

 private:
  [[nodiscard]] std::string schema_string_of(const StagedSink& sink) const override {
    return schema_string(sink.schema(), sink.shape().partition_by);
  }

  // This reads the files back, so a later attempt repeats it only if the schema has changed.
  void check_constraints(NewFiles& load, const RunEntry& entry) const {
    if (entry.metadata.at("schemaString") == load.checked_schema) return;
    const Constraints constraints(entry.metadata);
    const auto check_file = [&](std::size_t at) {
      storage.throw_if_cancelled();
      const DataFile& file = load.files[at];
      const StagedFile& staged = load.sink.files()[file.number];
      constraints.check_file(staged.is_uploaded
                                 ? storage.open(load.are_in_table ? file.path : staged.written_as)
                                 : local_disk().open(load.sink.path_of(file)),
                             entry.adds.at(file.path), file.input);
    };
    if (!constraints.empty()) {
      parallel_for(load.plan.options.thread_count(), load.files.size(), check_file);
    }
    load.checked_schema = entry.metadata.at("schemaString");
  }
};

bool holds_delta_table(const Storage& storage) {
  // A local table whose runs were all refused has their records, but no log yet.
  return holds_log(storage, kDeltaLogFolder) ||
         (storage.is_local() && path_exists(storage.at(kOwnFolder) + "/runs"));
}

}  // namespace
}  // namespace delta

extern const TableFormat kDeltaTable = {
    .is_chosen = [](std::string_view name,
                    const Storage& /*storage*/) { return name == kDeltaFormat; },
    .open = commit_log::open_as<delta::DeltaFormat>,
    .is_in = delta::holds_delta_table,
    .mismatch = "is a Delta table; set `storage_format: delta`"};

}  // namespace cleave

#pragma once

#include "table/log/format.h"

namespace cleave::delta {

/// The part of a format that follows from keeping its log as Delta does, in any folder.
class Encoding : public commit_log::Format {
 public:
  Encoding(Storage& table, std::string log_folder);

  [[nodiscard]] std::unique_ptr<commit_log::Snapshot> read_snapshot() const override;
  [[nodiscard]] DataFile file_of(const Json& action) const override;
  [[nodiscard]] std::optional<std::uint64_t> rows_of(const Json& action) const override;
  void add_files(const commit_log::Snapshot& snapshot, TableState& state) const override;
  [[nodiscard]] PartitionValues partition_in(const Json& action, const Json& metadata,
                                             const TableShape& shape) const override;
  void drop_statistics(Json& action) const override { action.erase("stats"); }
  [[nodiscard]] bool have_same_columns(const Json& one, const Json& other) const override;
  [[nodiscard]] Json add_action(DataFile& file, const TableShape& shape) const override;
  [[nodiscard]] Json first_metadata(const commit_log::NewFiles& load,
                                    const std::string& run_id) const override;
  void require_distinct(const TableState& state,
                        const std::set<PartitionValues>& loaded) const override;
  void finish_plan(commit_log::RunEntry& entry) const override;
  void restore_columns(const commit_log::RunEntry& done, Json& metadata) const override;

 protected:
  [[nodiscard]] virtual std::string schema_string_of(const StagedSink& sink) const = 0;
  [[nodiscard]] Json with_columns(Json metadata, const StagedSink& sink) const;

  /// Whether a folder's `names` include any but that of an empty Delta log.
  static bool has_content(const std::vector<std::string>& names);

 private:
  std::string log_folder_;
};

/// A `metaData` action without columns.
Json blank_metadata(const std::string& table_id);

/// Whether `storage` has a commit or a checkpoint in `log_folder`.
bool holds_log(const Storage& storage, std::string_view log_folder);

/// The action that adds a file with these `partitionValues`.
Json add_action_for(const std::string& path, std::uint64_t size, Json partition_values);

}  // namespace cleave::delta

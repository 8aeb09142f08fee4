#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sink.h"
#include "table/model/run_record.h"
#include "types/types.h"

namespace cleave {

inline constexpr std::string_view kDeltaFormat = "delta";

/// Whether `storage_format` is plain Parquet or ORC. The empty name stands for Parquet.
inline bool is_plain_format(std::string_view storage_format) {
  return storage_format.empty() || storage_format == "parquet" || storage_format == "orc";
}

/// One for each partition column, as text. Null is `nullopt`.
using PartitionValues = std::vector<std::optional<std::string>>;

struct TableColumn {
  std::string name;
  TypePointer type;  ///< As `parse_stored_type` gives it.

  [[nodiscard]] std::string stored_type() const { return type_name(*type, TypeSystem::kStored); }
  bool operator==(const TableColumn& other) const;
};

/// For core/serialization.h.
void each_member(auto& visit, TableColumn& column) {
  const bool is_unpacked = !column.type;
  std::string type = is_unpacked ? "" : column.stored_type();
  visit(column.name, type);
  if (is_unpacked) column.type = parse_stored_type(type);
}

/// A column of a table that cleave did not create. A load's values must fit it as it is.
struct FixedColumn {
  TableColumn column;
  std::uint64_t most_characters = 0;  ///< For a `varchar` or `char`, and otherwise 0.

  friend void each_member(auto& visit, FixedColumn& fixed) {
    visit(fixed.column, fixed.most_characters);
  }
};

inline bool is_provenance_column(std::string_view name) {
  return name == kSourceFileColumn || name == kSourceLineColumn;
}

/// The file format, columns and partitioning that all files of one version share.
struct TableShape {
  std::string format;                ///< parquet, orc or delta; empty at version 0.
  std::vector<TableColumn> columns;  ///< Partition columns included.
  std::vector<std::string> partition_by;

  bool operator==(const TableShape&) const = default;

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const;

  /// All but the partition columns.
  [[nodiscard]] std::vector<TableColumn> columns_in_files() const;
};

/// Consecutive rows of a data file that one run loaded. Another writer's rows have run 0.
struct RowSpan {
  std::uint64_t run = 0;
  std::string input;  ///< As in `DataFile`.
  std::uint64_t rows = 0;
};

struct DataFile {
  std::string path;  ///< Below the table's folder: `dt=2024-03-01/part-000007-….parquet`.
  std::uint64_t size = 0;
  std::string checksum;      ///< Empty for a file that another writer has added.
  std::uint64_t run = 0;     ///< The run that wrote it.
  std::uint64_t number = 0;  ///< Its place among that run's files.
  std::string input;         ///< The name of the one input that its rows came from, if it is known.
  PartitionValues partition;          ///< Only in a table with a commit log.
  bool is_empty = false;              ///< It has no rows, and only tells readers the columns.
  std::optional<std::uint64_t> rows;  ///< Unknown for a file of release 0.1.0 or another writer.
  bool was_rewritten = false;         ///< Another writer has taken it out of the table.
  /// Where the rows came from, if they were copied here from earlier files.
  std::vector<RowSpan> spans;

  [[nodiscard]] bool is_copy() const { return !spans.empty(); }

  /// `spans`, or else one span for all rows. It has 0 rows if their number is unknown.
  [[nodiscard]] std::vector<RowSpan> origins() const;

  /// Equal for the files of one partition.
  [[nodiscard]] PartitionValues partition_key() const;
};

/// Gives the path at which a storage has a data file.
using LocateFile = std::function<std::string(const DataFile&)>;

/// "a=1/b=2" of "a=1/b=2/c", and also of "a=1/b=2/v7/c" in a versioned table.
std::string_view partition_folder_of(std::string_view path);

/// How far an input was loaded after one run. The members are those of its `InputRecord`.
struct LoadedPart {
  std::uint64_t size = 0;
  std::string hash;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::uint64_t records = 0;   ///< Read by this run and the earlier ones.
  std::size_t marks_size = 0;  ///< Its `marks` are this prefix of those of the last part.
  Ending ending = Ending::kUnknown;
  bool is_apart = false;

  [[nodiscard]] bool holds_records() const { return begin > 0 || records > 0; }
};

/// An input whose rows the table holds.
struct LoadedInput {
  InputRecord last;                 ///< From the last run that read it.
  std::vector<std::uint64_t> runs;  ///< More than one if it grew.
  bool overwritten = false;  ///< It was merged or has lost rows, so reading it again is unsafe.
  bool renamed = false;      ///< The start of the file was loaded under another name.
  std::vector<LoadedPart> parts;  ///< One for each of `runs`.
};

/// Whether `later` may be `input` under a new name, read on from where a load of `input` ended.
/// Both must be entries of the same ledger.
bool may_continue(const LoadedInput& later, const LoadedInput& input);

/// What to do about a correction that cannot be loaded, as the end of a refusal.
inline constexpr std::string_view kAdviceOnCorrections =
    "Either put the file back as it was loaded, or bring back every input from that load on, roll "
    "back to the version before it and run again";

/// How the last load wrote its files. `delete` and `compact` have no contract, and write alike.
struct WriteStyle {
  std::string compression;
  bool old_readers = false;
  bool keeps_wall_clocks = false;
};

/// The last purge. Its run's folder has the hashes of the rows that must not come back.
struct Purge {
  std::uint64_t run = 0;
  std::uint64_t version = 0;
};

/// One version of a table.
struct TableState {
  std::uint64_t version = 0;
  TableShape shape;
  Spellings spellings;
  WriteStyle style;
  std::uint64_t last_load = 0;         ///< The version that the last load of a feed made.
  std::uint64_t last_reliant_run = 0;  ///< The last with `Change::relies_on_rows`.
  Purge purge;
  std::vector<std::uint64_t> tombstone_runs;  ///< The merges whose folders list deleted keys.
  std::map<std::string, DataFile> files;      ///< By path.
  /// The ledger, oldest first. A name occurs again if it was reused for other content.
  std::vector<LoadedInput> inputs;
  /// For each loaded part whose rows a correction has replaced, its input's name, by its hash.
  std::map<std::string, std::string, std::less<>> corrected;
  /// The table has no rows, and another writer has chosen its columns.
  bool has_foreign_shape = false;

  [[nodiscard]] bool has_rows() const;

  /// Until the shape is settled, a load in any mode may change it.
  [[nodiscard]] bool has_settled_shape() const { return has_foreign_shape || has_rows(); }

  /// The newest entry of this name, or null. It scans the ledger.
  [[nodiscard]] const LoadedInput* last_input(std::string_view name) const;

  /// Whether the rows of the last part of `input` can be removed without removing any others.
  [[nodiscard]] bool can_withdraw_last_part(const LoadedInput& input) const;

  /// The other inputs that share data files with the last inputs called `names`. To replace
  /// `names`, a run must list these in `RunRecord::replaced` too and read them again from their
  /// start. Throws a refusal if that would lose rows or bring overwritten ones back.
  [[nodiscard]] std::vector<InputRecord> inputs_sharing_files(
      std::span<const std::string> names) const;

  /// Throws a refusal with the difference unless rows of shape `next` can be loaded in `mode`.
  /// They can if the table's columns can gain or widen to that shape.
  void require_fit(const TableShape& next, LoadMode mode) const;
};

}  // namespace cleave

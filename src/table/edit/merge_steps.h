// The steps of a merge. One process may take them all, or a cluster may share them out.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/edit/data_files.h"
#include "table/edit/key_files.h"
#include "table/edit/key_index.h"

namespace cleave {

/// A record by its number in the spool, a stored row by its `RowId`, or a tombstone.
struct RankedKey {
  static constexpr std::uint64_t kTombstone = UINT64_MAX;

  KeyHash key;
  Rank rank;
  std::uint64_t row = 0;
};

using TakeRankedKeys = std::function<void(std::span<const RankedKey>)>;

/// What a merge finds out about a record, or with `kDropped` about a stored row.
enum class Fate : std::uint8_t { kSuperseded, kLate, kMatched, kDropped };

/// Compares the records of each key with each other, and then with the table. The order within
/// either step does not matter.
class MergeMatcher {
 public:
  /// `note` is called from any thread.
  MergeMatcher(const KeyLimits& limits, std::function<void(Fate, std::uint64_t row)> note)
      : index_(limits), note_(std::move(note)) {}

  void reserve(std::uint64_t records) { index_.reserve(records); }
  void add_records(std::span<const RankedKey> records);

  /// Takes stored rows or tombstones, after all records and from any thread.
  void match(std::span<const RankedKey> stored);
  void finish();

 private:
  void keep_later(RankedKey& kept, const RankedKey& other) const;
  void compare(const RankedKey& record, const RankedKey& stored) const;

  KeyIndex<RankedKey> index_;
  std::function<void(Fate, std::uint64_t)> note_;
};

/// The fates of consecutive records.
struct RecordFates {
  explicit RecordFates(std::uint64_t records)
      : deletes(records), superseded(records), late(records), matched(records) {}

  /// Requires a fate of a record. Threads may call it side by side.
  void note(Fate fate, std::uint64_t record);

  /// The records that give the table no row.
  [[nodiscard]] RowSet left_out() const;
  /// The records that delete their key, and are its latest.
  [[nodiscard]] RowSet tombstones() const;
  /// All counts but `deleted`, which needs the number of dropped rows.
  [[nodiscard]] RowChanges changes() const;

  RowSet deletes;
  RowSet superseded;  ///< Another record of their key wins.
  RowSet late;        ///< The table has a later row or tombstone of their key.
  RowSet matched;     ///< They take a stored row out.
};

/// Reads keys and records for a merge. Records are numbered from 0 through all of `spooled`.
struct MergeReader {
  const DataFiles& files;
  const arrow::Schema& schema;  ///< Of the spool.
  const LoadPlan& plan;
  std::string spool_folder;
  std::span<const StagedFile> spooled;

  /// Passes on the records' keys in order, and adds the records that delete their key to `deletes`.
  /// Returns the keys' ranges.
  KeyRanges read_records(RowSet& deletes, const TakeRankedKeys& take) const;

  /// Passes on, from any thread, the keys of the rows in `stored` that may lie in `ranges`. The
  /// files are numbered from `first` in each `RowId`. `open` gets a file's place and row count.
  void read_stored(std::span<const DataFile* const> stored, std::size_t first,
                   const KeyRanges& ranges,
                   const std::function<void(std::size_t, std::uint64_t)>& open,
                   const TakeRankedKeys& take) const;

  /// Passes on, from any thread, the keys that these `runs` have deleted.
  void read_deleted(std::span<const std::uint64_t> runs, const TakeRankedKeys& take) const;

  /// Adds the keys of `records` to the file at `path`.
  void write_tombstones(const RowSet& records, const std::string& path) const;

  /// The columns of the table's new rows.
  [[nodiscard]] std::shared_ptr<arrow::Schema> row_columns() const;

  /// Starts `sink`, and gives it all records but those that are `left_out`.
  void write_rows(const RowSet& left_out, Sink& sink) const;
};

}  // namespace cleave

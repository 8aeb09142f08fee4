#pragma once

#include <functional>
#include <optional>

#include "contract/rows/checking_sink.h"
#include "table/edit/data_files.h"

namespace cleave {

/// A search for the keys of the rows that a table will keep.
struct StoredKeySearch {
  /// Gets the keys of rows that stay, and of rows that leave although a load has relied on them.
  using Take =
      std::function<void(std::span<const KeyHash> staying, std::span<const KeyHash> leaving)>;

  std::shared_ptr<arrow::Schema> columns;  ///< The key's, and any that tell the partition.
  std::vector<std::string> key;
  std::vector<KeyHash> overwritten;  ///< Sorted. These partitions are left out.
  KeyRanges ranges;
  IsWithdrawn is_replaced;
  /// Records of later runs may have been left out for the sake of rows from before this run.
  std::uint64_t last_reliant_run = 0;

  /// Calls `take` from any thread. Returns how many keys it gave as leaving.
  std::uint64_t run(const Contract& contract, const DataFiles& table,
                    std::span<const DataFile* const> files, const Take& take) const;
};

/// What is known once one key set is settled.
struct KeyFindings {
  std::uint64_t stored = 0;     ///< How many of the load's keys the table keeps.
  std::uint64_t leaving = 0;    ///< As `StoredKeySearch::run` returns it.
  std::uint64_t returning = 0;  ///< How many of those the load has.
  bool reads_again = false;     ///< The read has missed repeats that matter.
};

/// Settles the keys of `deduplicate` and the `unique` rules after a read, also against the rows
/// that the table will keep.
class TableKeys {
 public:
  /// `is_replaced` tells the rows that leave the table with this load.
  TableKeys(const Contract& contract, const Table& table, const TableState& state,
            IsWithdrawn is_replaced);

  /// Returns whether the rows must be read again. It calls `find` at most once for each key set.
  bool settle(const std::function<KeyFindings(std::size_t set)>& find);

  /// The same after a read in this process.
  bool settle(CheckingSink& sink);

  /// How to search the table for a set's keys, of which the read had `count` within `ranges`.
  /// Nothing if none can be found.
  std::optional<StoredKeySearch> plan_search(const CheckingSink& sink, std::size_t set,
                                             std::uint64_t count, const KeyRanges& ranges);

  [[nodiscard]] const TableState& state() const { return state_; }

  /// The reason to refuse the load if the table has one of its keys and the contract names no
  /// scope, or if a correction would lose a key. Otherwise empty.
  [[nodiscard]] const std::string& question() const { return question_; }

  /// Sets what a commit must know of the search.
  void describe(Change& edits) const;

 private:
  [[nodiscard]] std::string ask_for_scope(std::size_t set, std::uint64_t stored) const;

  const Contract& contract_;
  const Table& table_;
  const TableState& state_;
  IsWithdrawn is_replaced_;
  std::size_t settled_sets_ = 0;
  std::string question_;
  bool has_read_rows_ = false;
  bool has_dropped_rows_ = false;
};

}  // namespace cleave

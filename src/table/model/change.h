#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "table/model/state.h"

namespace cleave {

/// What one run did to the table. It spells out the outcome, so replaying it does not depend on
/// the rules by which some release of cleave decided it.
struct Change {
  enum class Kind : std::uint8_t { kNone, kLoad, kRollback };

  Kind kind = Kind::kNone;
  std::string run_id;
  std::uint64_t version = 0;  ///< The version that a load makes, or a rollback restores.

  // Only a load has these.
  std::uint64_t base = 0;  ///< The version that it was built on.
  bool clears = false;     ///< Nothing of `base` remains.
  TableShape shape;
  Spellings spellings;
  std::vector<DataFile> added;
  std::vector<std::string> removed;
  // These three are places in the ledger of `base`, in ascending order.
  std::vector<std::size_t> withdrawn;    ///< Entries that leave the ledger.
  std::vector<std::size_t> overwritten;  ///< Entries that lose rows to `overwrite_partitions`.
  std::vector<std::size_t> shortened;    ///< Entries that lose their last part.
  std::vector<InputRecord> inputs;
};

/// A change with this many inputs is so slow to parse that a checkpoint follows it at once.
inline constexpr std::size_t kInputsForCheckpoint = 500;

/// What loading `added` as `record` describes does to `state`. Leaves `version` unset.
Change plan_load(const TableState& state, const RunRecord& record, TableShape shape,
                 std::vector<DataFile> added);

/// Applies the load that `run` made to `state`, which must be the version that it was built on.
void apply_load(const Change& change, std::uint64_t run, TableState& state);

/// Unlike a run's record, these preserve the bytes of names that are not UTF-8.
void to_json(nlohmann::ordered_json& json, const Change& change);
void from_json(const nlohmann::ordered_json& json, Change& change);

/// `hive.json` and a versioned table's log store a shape as the state of an empty table.
nlohmann::ordered_json state_with(const TableShape& shape);
TableShape shape_in_state(const nlohmann::ordered_json& state);

}  // namespace cleave

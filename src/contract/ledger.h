#pragma once

#include <memory>
#include <string>
#include <vector>

#include "contract/contract.h"
#include "contract/sidecar.h"
#include "table/state.h"

namespace cleave {

/// One input that a run reads, from `record.begin` on.
struct Delivery {
  std::shared_ptr<Input> input;
  InputRecord record;                     ///< Its hash may still be missing; see `complete_hash`.
  const LoadedPart* continues = nullptr;  ///< What it has grown from.
  bool whole_records_only = false;  ///< Its writer ends records, so one without an end must wait.
  std::vector<Claim> claims;
};

/// What is new among the inputs.
struct Intake {
  std::vector<Delivery> deliveries;
  std::vector<std::string> replaced;
  std::vector<std::string> notes;
};

/// Compares the inputs with what the table holds, by name and by content. Throws a refusal for a
/// loaded file that has changed, unless the contract says what that means. `table_paths` has the
/// table's folder, and then those where it used to be.
Intake find_new(const Contract& contract, const Inputs& inputs,
                const std::vector<std::string>& table_paths, const TableState& state,
                const Control* control);

/// Adds a note if `read` continued `input` and had to leave its last record for later.
void note_waiting_record(Input& input, const InputRecord& read, const Options& options,
                         std::vector<std::string>& notes);

/// Hashes an input whose content `find_new` did not need to know.
void complete_hash(Delivery& delivery, const Control* control);

/// Throws an I/O error if the bytes that were hashed and read have since been changed.
void require_unchanged(const Delivery& delivery, const Control* control);

}  // namespace cleave

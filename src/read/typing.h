#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "column/evidence.h"
#include "core/error.h"
#include "formats/plan.h"

namespace cleave {

/// For each of a plan's `groups`, the evidence of each column.
using GroupEvidence = std::vector<std::vector<Evidence>>;

/// The types that one pass assumes, and the evidence that they rest on.
struct Typing {
  GroupEvidence evidence;
  /// In the same order. Groups differ in how they spell a column, but not in its type.
  std::vector<std::vector<ColumnDecision>> decisions;
  /// There will be no other pass, so a declared value in an unforeseen spelling is a bad record.
  bool is_final = false;

  /// The typing that no value has informed yet.
  explicit Typing(const Plan& plan);
  Typing(const Plan& plan, GroupEvidence gathered);

  [[nodiscard]] bool reads_like(const Typing& other) const;

  /// How a column's numbers are dressed in all groups.
  [[nodiscard]] Dress dress(std::size_t column) const;

  /// The error for a declared column that cannot be converted until a value settles its spelling.
  /// That includes one with two currencies and, in a table's load, one with values for both marks.
  [[nodiscard]] std::optional<Error> first_unsettled(const Plan& plan) const;

  /// A decision's doubt, which says what files it is about if there are several dialects.
  [[nodiscard]] std::string doubt(const Plan& plan, std::size_t group, std::size_t column) const;

  /// Without the provenance columns.
  [[nodiscard]] std::shared_ptr<arrow::Schema> schema(const Plan& plan) const;
};

/// Adds `more` to `evidence`, column by column.
void merge_evidence(const Plan& plan, GroupEvidence& evidence, const GroupEvidence& more);

/// The same for a pass that assumes `typing`. Returns false if `more` makes it read otherwise.
bool add_evidence(const Plan& plan, const Typing& typing, GroupEvidence& evidence,
                  const GroupEvidence& more);

}  // namespace cleave

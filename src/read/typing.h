#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "column/evidence.h"
#include "read/plan.h"

namespace cleave {

/// The types that one pass assumes, and the evidence that they rest on.
struct Typing {
  std::vector<Evidence> evidence;
  std::vector<Verdict> verdicts;
  /// There will be no other pass, so a declared value in an unforeseen spelling is a bad record.
  bool is_final = false;

  /// The typing that no value has informed yet.
  explicit Typing(const Plan& plan);
  Typing(const Plan& plan, std::vector<Evidence> gathered);

  [[nodiscard]] bool reads_like(const Typing& other) const;

  /// A declared column that cannot be converted until some value settles its spelling.
  [[nodiscard]] const Verdict* first_unsettled(const Plan& plan) const;

  /// Without the provenance columns.
  [[nodiscard]] std::shared_ptr<arrow::Schema> schema(const Plan& plan) const;
};

/// Adds `more` to `evidence`, column by column.
void merge_evidence(const Plan& plan, std::vector<Evidence>& evidence,
                    const std::vector<Evidence>& more);

}  // namespace cleave

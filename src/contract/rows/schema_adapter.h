#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/rows/cast_values.h"
#include "contract/spec/contract.h"
#include "core/sink.h"

namespace cleave {

/// Makes the reader's rows fit the columns that the contract and its table have settled. What has
/// no place in those is gathered as JSON in the column `extra`, if the contract gathers. If not,
/// only nested values are fitted, and one that would lose by it refuses the load.
class Fitting {
 public:
  /// `input` ends in the provenance columns.
  Fitting(const Contract& contract, std::shared_ptr<arrow::Schema> input);

  [[nodiscard]] const std::shared_ptr<arrow::Schema>& output() const { return output_; }

  /// A part that hands fitted rows to `next`. It must not outlive this.
  [[nodiscard]] std::unique_ptr<Part> before(std::unique_ptr<Part> next) const;

 private:
  class FittingPart;

  void keep(int column, std::shared_ptr<arrow::Field> field);
  void keep_declared(const Contract& contract);
  void keep_stored(const Contract& contract);
  void keep_all(const Contract& contract);
  void add_own_extra(JsonTexts& objects, const arrow::Array& extra) const;

  std::shared_ptr<arrow::Schema> input_;
  std::shared_ptr<const ValueSettings> settings_;
  bool gathers_;
  arrow::FieldVector kept_;
  std::vector<int> sources_;  // For each of `kept_`: its place in the input, or -1.
  std::vector<int> gathered_;
  std::optional<int> own_extra_;  // The input's column of that name.
  std::shared_ptr<arrow::Schema> output_;
};

/// Tells the reader the types that `Fitting` will want and the spellings that the table remembers,
/// and lets it infer the declared columns whose new fields are to be gathered.
void expect_settled_columns(const Contract& contract, ReadJob& job);

}  // namespace cleave

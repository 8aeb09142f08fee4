// Fits a load's values to the columns of a table that cleave did not create.
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "table/model/state.h"

namespace cleave {

/// Throws a refusal if no value of type `read` can be stored in the column with its meaning.
void require_castable(const arrow::DataType& read, const FixedColumn& fixed);

struct FittedValues {
  std::shared_ptr<arrow::Array> values;  ///< All null if there is a misfit.
  std::optional<std::int64_t> misfit;    ///< The first row whose value the column cannot hold.
};

FittedValues fit_values(const std::shared_ptr<arrow::Array>& values, const FixedColumn& fixed);

/// The column's type, as Hive spells it.
std::string declaration_of(const FixedColumn& fixed);

}  // namespace cleave

#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "formats/plan.h"
#include "read/chunk.h"

namespace cleave {

/// The schema of `typing` with any columns of `--provenance`. Throws if it has such names already.
std::shared_ptr<arrow::Schema> schema_for_sink(const Plan& plan, const Typing& typing);

/// Hands the held batches of an accepted chunk to its part, with each row's file and line.
void release_held_batches(const Plan& plan, const std::shared_ptr<arrow::Schema>& schema,
                          Chunk& chunk);

}  // namespace cleave

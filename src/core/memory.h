#pragma once

#include <arrow/type_fwd.h>

namespace cleave {

/// Where the buffers of record batches come from.
arrow::MemoryPool* batch_pool();

}  // namespace cleave

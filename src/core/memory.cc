#include "core/memory.h"

#include <arrow/memory_pool.h>

namespace cleave {

arrow::MemoryPool* batch_pool() { return arrow::default_memory_pool(); }

}  // namespace cleave

#include "write/columnar/buffer.h"

#include <arrow/memory_pool.h>

#include "core/arrow_check.h"

namespace cleave::columnar {

void* allocate(std::size_t bytes) {
  std::uint8_t* memory = nullptr;
  check(arrow::default_memory_pool()->Allocate(static_cast<std::int64_t>(bytes), &memory));
  return memory;
}

void release(void* memory, std::size_t bytes) noexcept {
  arrow::default_memory_pool()->Free(static_cast<std::uint8_t*>(memory),
                                     static_cast<std::int64_t>(bytes));
}

}  // namespace cleave::columnar

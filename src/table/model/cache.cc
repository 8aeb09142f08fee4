#include "table/model/cache.h"

#include <fmt/format.h>

#include "core/xxhash.h"

namespace cleave {

std::string cache_trailer(std::string_view layout, std::string_view bytes) {
  return fmt::format("\n{} {:016x}\n", layout, XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace cleave

#include "table/model/cache.h"

#include <fmt/format.h>

#include "core/xxhash.h"

namespace cleave {
namespace {

std::string cache_trailer(std::string_view layout, std::string_view bytes) {
  return fmt::format("\n{} {:016x}\n", layout, XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace

std::string add_cache_trailer(std::string_view layout, std::string bytes) {
  bytes += cache_trailer(layout, bytes);
  return bytes;
}

std::optional<std::string_view> strip_cache_trailer(std::string_view layout,
                                                    std::string_view stored) {
  const std::size_t trailer_size = cache_trailer(layout, "").size();
  if (stored.size() < trailer_size) return std::nullopt;
  const std::string_view bytes = stored.substr(0, stored.size() - trailer_size);
  return stored.ends_with(cache_trailer(layout, bytes)) ? std::optional(bytes) : std::nullopt;
}

}  // namespace cleave

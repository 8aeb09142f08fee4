#include "table/model/cache.h"

#include <fmt/format.h>

#include "core/xxhash.h"

namespace cleave {
namespace {

std::string seal_of(std::string_view layout, std::string_view bytes) {
  return fmt::format("\n{} {:016x}\n", layout, XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace

std::string seal_cache(std::string_view layout, std::string bytes) {
  bytes += seal_of(layout, bytes);
  return bytes;
}

std::optional<std::string_view> unseal_cache(std::string_view layout, std::string_view sealed) {
  const std::size_t seal_size = seal_of(layout, "").size();
  if (sealed.size() < seal_size) return std::nullopt;
  const std::string_view bytes = sealed.substr(0, sealed.size() - seal_size);
  return sealed.ends_with(seal_of(layout, bytes)) ? std::optional(bytes) : std::nullopt;
}

}  // namespace cleave

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/serialization.h"

/// A table's caches only save time, and so may be lost. They are binary, since every run
/// reads them whole.
namespace cleave {

/// What follows the packed `bytes`: their checksum, and `layout`, which must change whenever the
/// members that are packed do.
std::string cache_trailer(std::string_view layout, std::string_view bytes);

template <typename Value>
std::string pack_cache(std::string_view layout, Value value) {
  Archive<true> archive;
  archive(value);
  archive.packed += cache_trailer(layout, archive.packed);
  return std::move(archive.packed);
}

/// Nothing if `stored` is missing, damaged or of another layout.
template <typename Value>
std::optional<Value> unpack_cache(std::string_view layout,
                                  const std::optional<std::string>& stored) {
  const std::size_t trailer_size = cache_trailer(layout, "").size();
  if (!stored || stored->size() < trailer_size) return std::nullopt;
  Archive<false> archive{.rest =
                             std::string_view(*stored).substr(0, stored->size() - trailer_size)};
  if (!stored->ends_with(cache_trailer(layout, archive.rest))) return std::nullopt;
  Value value;
  archive(value);
  return value;
}

}  // namespace cleave

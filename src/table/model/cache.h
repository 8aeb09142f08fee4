#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/archive.h"

/// The files of a table that only save time, and so may be lost. They are binary, since every run
/// reads them whole.
namespace cleave {

/// Adds a checksum, and `layout`, which must change whenever the members that are packed do.
std::string add_cache_trailer(std::string_view layout, std::string bytes);

/// Nothing if `stored` is damaged or of another layout.
std::optional<std::string_view> strip_cache_trailer(std::string_view layout,
                                                    std::string_view stored);

template <typename Value>
std::string pack_cache(std::string_view layout, Value value) {
  Archive<true> archive;
  archive(value);
  return add_cache_trailer(layout, std::move(archive.packed));
}

template <typename Value>
std::optional<Value> unpack_cache(std::string_view layout,
                                  const std::optional<std::string>& stored) {
  const std::optional<std::string_view> bytes =
      stored ? strip_cache_trailer(layout, *stored) : std::nullopt;
  if (!bytes) return std::nullopt;
  Archive<false> archive{.rest = *bytes};
  Value value;
  archive(value);
  return value;
}

}  // namespace cleave

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/serialization.h"

/// The files of a table that only save time, and so may be lost. They are binary, since every run
/// reads them whole.
namespace cleave {

/// Adds a checksum, and `layout`, which must change whenever the members that are packed do.
std::string seal_cache(std::string_view layout, std::string bytes);

/// Nothing if `sealed` is damaged or of another layout.
std::optional<std::string_view> unseal_cache(std::string_view layout, std::string_view sealed);

template <typename Value>
std::string pack_cache(std::string_view layout, Value value) {
  Archive<true> archive;
  archive(value);
  return seal_cache(layout, std::move(archive.packed));
}

template <typename Value>
std::optional<Value> unpack_cache(std::string_view layout,
                                  const std::optional<std::string>& sealed) {
  const std::optional<std::string_view> bytes =
      sealed ? unseal_cache(layout, *sealed) : std::nullopt;
  if (!bytes) return std::nullopt;
  Archive<false> archive{.rest = *bytes};
  Value value;
  archive(value);
  return value;
}

}  // namespace cleave

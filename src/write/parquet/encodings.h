// Parquet's encodings for the levels and values of a page. Each function appends to `out`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "write/columnar/values.h"

namespace cleave::columnar::parquet_format {

/// The definition levels of a flat column, after their length.
void put_levels(Bytes& out, const Validity& validity);

/// One kind of level of a nested column, after their length. Nothing if `most` is 0.
void put_levels(Bytes& out, std::span<const std::uint32_t> levels, std::uint32_t most);

/// RLE_DICTIONARY, for a dictionary of `entries`.
void put_indices(Bytes& out, std::span<const std::uint32_t> indices, std::size_t entries);

/// DELTA_BINARY_PACKED, for int32 and int64.
template <typename T>
void put_deltas(Bytes& out, std::span<const T> values);

/// About how many bytes `put_deltas` spends on each of these values.
template <typename T>
double delta_bytes_per_value(std::span<const T> values);

/// DELTA_BYTE_ARRAY, for texts that all start with the same `prefix` bytes.
void put_after_prefix(Bytes& out, std::span<const std::int32_t> lengths, const char* text,
                      std::int32_t prefix);

/// PLAIN, for the types whose layout in memory differs from it.
void put_plain(Bytes& out, std::span<const bool> values);
void put_plain(Bytes& out, std::span<const Int128> decimals, int width);
void put_plain(Bytes& out, std::span<const std::int32_t> lengths, const char* text);

}  // namespace cleave::columnar::parquet_format

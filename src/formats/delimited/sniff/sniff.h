#pragma once

#include <cstdint>

#include "core/options.h"
#include "formats/layout.h"
#include "io/text.h"

namespace cleave {

/// What `Layout::assumptions` says of a trailing delimiter.
inline constexpr const char* kTrailingDelimiterAssumed = "a delimiter at the end of each row";

/// Finds the layout of delimited text from its start, reading as much as it needs of the bytes
/// before `end` and releasing none. What `options` gives always wins. Throws a data error where
/// the layout is ambiguous; the caller adds the file's name.
Layout sniff_layout(Text& text, std::uint64_t end, const Options& options);

}  // namespace cleave

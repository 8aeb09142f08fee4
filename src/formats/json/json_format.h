#pragma once

#include <cstdint>

#include "formats/front_end.h"

namespace cleave {

/// JSON Lines, or a file of objects in an array. Its layouts have no names: those come from the
/// plan's outline. They have the syntax of a log if `--from` or the records say so.
InputFormat json_format();

/// Whether the text starts as JSON records do. With `--from log`, some stray lines may come first.
bool is_json(Text& text, std::uint64_t end, const Options& options);

}  // namespace cleave

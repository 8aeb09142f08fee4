#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "formats/front_end.h"
#include "io/input.h"

namespace cleave {

/// Logs written as text, in the layout of `--layout` or else the one that their start shows.
InputFormat text_log_format();

/// Whether `text` is a log that nobody would take for delimited text.
bool is_plainly_log(Text& text, std::uint64_t end, const Options& options);

/// Dates the timestamps of `layout` that have no year or date: by their order in all of the text
/// that `open` gives, and by the name or age of `input`.
void date_text_log(Layout& layout, const std::function<std::unique_ptr<Text>()>& open,
                   std::uint64_t end, const Input& input, const Options& options);

/// For a log that grows, and whose whole lines from `begin` to `end` are new. Returns where to
/// stop: before the last record, if its writer is in the middle of one of its lines. Lets `layout`
/// tell whose lines they are, should the new ones start by continuing a record.
std::uint64_t resume_text_log(Layout& layout, Text& text, std::uint64_t begin, std::uint64_t end);

}  // namespace cleave

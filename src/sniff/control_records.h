#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "sniff/sample.h"
#include "sniff/trial.h"

/// The lines with which many senders open and close a file, such as `H|20240301` and `T|3|450.00`.
/// Each starts with a mark, and need not have the delimiter or the width of the records.
namespace cleave::sniffing {

/// The start of `line` up to the end of its mark, such as `T`, `"TRL` or `99`. Empty if it has
/// none.
std::string_view trailer_mark(std::string_view line);

/// Where the text between the control records lies, as offsets in a window.
struct Body {
  std::size_t begin = 0;                     ///< Above 0 if there is a header record.
  std::size_t end = std::string_view::npos;  ///< Set if the window ends in a trailer record.
};

/// `top` is the start of `text`, or what follows the lines that the caller skips.
Body find_body(Text& text, Window top, const Hints& hints);

/// Whether `last` closes a table of `width` columns, whose last rows are `above`.
bool is_trailer_record(const Row& last, std::span<const Row> above, std::size_t width,
                       bool has_header_record);

}  // namespace cleave::sniffing

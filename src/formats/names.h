#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace cleave::sniffing {

/// One name for each of `width` columns, from any number of header rows. A column's cells are
/// joined by spaces, a missing name becomes `column_N`, and a repeated one `a_2`.
std::vector<std::string> name_columns(std::span<const std::vector<std::string>> header_rows,
                                      std::size_t width);

}  // namespace cleave::sniffing

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sql/spark/parser.h"

namespace cleave::sql::spark {

/// A number, in the type that Spark gives its spelling: `1`, `1L`, `1.0`, `1e0`.
Node number_literal(std::string_view text);

/// Whether `word` is a unit of an interval, such as `day` or `HOURS`.
bool is_interval_unit(std::string_view word);

/// An interval such as `1 day 2 hours`. Its text is a count of months if its type is
/// `month_interval`, of days for `day_time_interval`, and of microseconds for `duration`.
Node interval_literal(std::string_view text);

/// The type that a cast names by `word(sizes...)`.
Type named_type(const std::string& word, std::span<const int> sizes);

}  // namespace cleave::sql::spark

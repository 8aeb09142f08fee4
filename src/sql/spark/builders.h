#pragma once

// The functions and operators whose SQL or result depends on the types of their arguments.

#include <string_view>

#include "sql/spark/value.h"

namespace cleave::sql::spark {

struct Call {
  const Caster& caster;
  std::string_view name;
  Values arguments;  ///< Already of the types that functions.cc asks for.
};

using Builder = Value(Call& call);

// arithmetic.cc
Builder build_arithmetic, build_try_divide, build_bitwise, build_signed, build_round, build_floor;
Builder build_hash, build_random;

// logic.cc
Builder build_logic, build_comparison, build_between, build_in, build_like;
Builder build_case, build_case_of, build_nvl2, build_coalesce, build_nullif, build_try;

// collections.cc
Builder build_array, build_map, build_struct, build_subscript, build_element_at, build_size;
Builder build_array_contains, build_of_array, build_of_map, build_concat_ws;

/// Whether the array `list` has `item`, or null if it might be one of the array's nulls.
std::string membership(const std::string& list, const std::string& item);

/// SQL that gives null for the rows on which `sql` fails.
std::string null_on_error(std::string_view sql);

}  // namespace cleave::sql::spark

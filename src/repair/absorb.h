#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "repair/field_kinds.h"
#include "scan/reference.h"

namespace cleave {

/// Joins `count` fields from `first` on into one, which keeps their delimiters and quotes as text.
void join_fields(std::vector<FieldSpan>& fields, std::size_t first, std::size_t count);

/// Finds how a record with too many fields can be rejoined so that each typed column gets one field
/// that passes its test. Takes time in proportion to columns times surplus fields. One per thread.
class Absorber {
 public:
  enum class Result : std::uint8_t { kRejoined, kNoWay, kSeveralWays, kTooLarge };

  /// Rejoins `fields` if there is exactly one way. Tests see quoted fields without their quotes.
  Result absorb(std::string_view text, std::size_t quote_size, std::span<const FieldTest> tests,
                std::vector<FieldSpan>& fields);

 private:
  std::vector<std::uint8_t> ways_;
};

}  // namespace cleave

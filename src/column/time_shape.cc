#include "column/time_shape.h"

#include <arrow/type.h>

#include <algorithm>

namespace cleave {

std::optional<kernels::TimeShape> shape_of(const Reading& reading, std::string_view text) {
  using kernels::TimeShape;
  const std::optional<TimeText> time = reading.split_time(text);
  const bool as_days = reading.type->id() == arrow::Type::DATE32;
  if (!time || !time->all_digits || text.size() > (as_days ? 16 : TimeShape::kMostBytes) ||
      (as_days && time->has_time) || time->parts[kMonth].size == 0 || time->parts[kDay].size == 0) {
    return std::nullopt;
  }
  TimeShape shape{.size = static_cast<std::uint32_t>(text.size()),
                  .is_west = time->is_west,
                  .has_offset = time->has_offset,
                  .as_days = as_days};
  std::ranges::copy(text, shape.pattern.begin());
  std::fill(shape.slack.begin() + text.size(), shape.slack.end(), 0xff);
  shape.sources.fill(TimeShape::kAbsent);

  // Where each field's digits end in `sources`, in the order of TimeField.
  constexpr std::array<std::size_t, kTimeFieldCount> kEnds = {4, 6, 8, 10, 12, 14, 22, 16, 24};
  for (std::size_t field = 0; field < kTimeFieldCount; ++field) {
    const TimeText::Part& part = time->parts[field];
    const std::size_t first = kEnds[field] - (field == kMicros ? 6 : part.size);
    for (std::uint8_t digit = 0; digit < part.size; ++digit) {
      shape.pattern[part.at + digit] = '0';
      shape.slack[part.at + digit] = 9;
      shape.sources[first + digit] = part.at + digit;
    }
  }
  return shape;
}

}  // namespace cleave

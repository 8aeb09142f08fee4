// Joins the fields of a record that has too many.
#include <algorithm>

#include "repair/repairer.h"

namespace cleave {
namespace {

constexpr std::size_t kMostStates = 64 << 20;

FieldSpan joined(const FieldSpan& first, const FieldSpan& last) {
  return &first == &last ? first : FieldSpan{first.begin, last.end, false};
}

}  // namespace

void join_fields(std::vector<FieldSpan>& fields, std::size_t first, std::size_t count) {
  const auto begin = fields.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = begin + static_cast<std::ptrdiff_t>(count);
  *begin = joined(*begin, *(end - 1));
  fields.erase(begin + 1, end);
}

Absorber::Result Absorber::absorb(std::string_view text, std::size_t quote_size,
                                  std::span<const FieldTest> tests,
                                  std::vector<FieldSpan>& fields) {
  // Dynamic programming: ways(column, extra) counts the ways in which the columns before `column`
  // can take `column + extra` fields. Counts stop at two, which means ambiguous.
  const std::size_t width = fields.size() - tests.size() + 1;
  if ((tests.size() + 1) * width > kMostStates) return Result::kTooLarge;
  ways_.assign((tests.size() + 1) * width, 0);
  const auto ways = [&](std::size_t column, std::size_t extra) -> std::uint8_t& {
    return ways_[column * width + extra];
  };
  ways(0, 0) = 1;
  for (std::size_t column = 0; column < tests.size(); ++column) {
    int so_far = 0;
    // The last column must take the last field.
    const bool is_pinned = tests[column] && column + 1 == tests.size();
    for (std::size_t extra = is_pinned ? width - 1 : 0; extra < width; ++extra) {
      if (!tests[column]) {
        so_far = std::min(so_far + ways(column, extra), 2);
        ways(column + 1, extra) = so_far;
      } else if (ways(column, extra) > 0) {
        const FieldSpan& field = fields[column + extra];
        const std::size_t margin = field.quoted ? quote_size : 0;
        if (tests[column](
                text.substr(field.begin + margin, field.end - field.begin - 2 * margin))) {
          ways(column + 1, extra) = ways(column, extra);
        }
      }
    }
  }
  const std::uint8_t total = ways(tests.size(), width - 1);
  if (total != 1) return total == 0 ? Result::kNoWay : Result::kSeveralWays;

  // Trace the only way backwards. The joined fields collect at the end of `fields`.
  std::size_t extra = width - 1;
  for (std::size_t column = tests.size(); column-- > 0;) {
    const std::size_t last = column + extra;
    while (ways(column, extra) == 0) --extra;
    fields[column + width - 1] = joined(fields[column + extra], fields[last]);
  }
  fields.erase(fields.begin(), fields.begin() + static_cast<std::ptrdiff_t>(width - 1));
  return Result::kRejoined;
}

}  // namespace cleave

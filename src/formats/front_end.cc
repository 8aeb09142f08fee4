#include "formats/front_end.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"

namespace cleave {

void Strip::forget_records() {
  rows.clear();
  repaired.clear();
  flaws.clear();
  skipped = {};
  skipped_starts.clear();
  item_cells = 0;
}

void Strip::list_starts(std::vector<std::uint32_t>& starts) const {
  starts = skipped_starts;
  for (const Flaw& flaw : flaws) starts.push_back(flaw.begin);
  std::ranges::sort(starts);
  const auto others = std::ssize(starts);
  for (const Row& row : rows) starts.push_back(row.begin);
  std::ranges::inplace_merge(starts, starts.begin() + others);
}

Flaw oversize_flaw(std::uint64_t limit) {
  return {.reason = fmt::format("the record is longer than {}", counted(limit, "byte")),
          .advice =
              "If records end with something other than a line break, use --record-end; "
              "if they are that long, raise --max-record-size."};
}

Flaw invalid_text_flaw(std::string_view what, std::string_view encoding) {
  return {.reason = fmt::format("{} has bytes that are not valid {}", what,
                                encoding.empty() ? "UTF-8" : encoding),
          .advice = "Name the file's encoding with --encoding, such as gbk, cp1252 or latin1."};
}

}  // namespace cleave

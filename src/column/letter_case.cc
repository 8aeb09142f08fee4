#include "column/letter_case.h"

#include <re2/re2.h>

#include <algorithm>

#include "core/strings.h"

namespace cleave {

std::string caseless(std::string_view name) {
  const bool is_ascii = std::ranges::all_of(name, [](char byte) { return (byte & 0x80) == 0; });
  if (is_ascii || !is_utf8(name)) return lower_case(name);
  // The Turkish dotted capital I is the one letter whose lower case is two characters.
  std::string text(name);
  RE2::GlobalReplace(&text, "\u0130", "i\u0307");
  // RE2 has Unicode's table of cases. Of all spellings that match, take the one that sorts first.
  constexpr int kMostGrowth = 3;  // The Kelvin sign, a capital k, has three bytes.
  const RE2 spellings("(?i)" + RE2::QuoteMeta(text), RE2::Quiet);
  std::string first;
  std::string last;
  const bool is_known =
      spellings.PossibleMatchRange(&first, &last, static_cast<int>(text.size()) * kMostGrowth);
  return lower_case(is_known ? first : text);
}

}  // namespace cleave

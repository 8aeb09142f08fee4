#include "column/letter_case.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "core/strings.h"

namespace cleave {

std::string caseless(std::string_view name) {
  const bool is_ascii = std::ranges::all_of(name, [](char byte) { return (byte & 0x80) == 0; });
  if (is_ascii || !is_utf8(name)) return lower_case(name);
  const auto lower = icu::UnicodeString::fromUTF8(name).toLower(icu::Locale::getRoot());
  // Fold each letter by itself, so that the two small sigmas match but ß and ss do not.
  icu::UnicodeString folded;
  for (int at = 0; at < lower.length(); at = lower.moveIndex32(at, 1)) {
    folded.append(u_foldCase(lower.char32At(at), U_FOLD_CASE_DEFAULT));
  }
  std::string text;
  return folded.toUTF8String(text);
}

}  // namespace cleave

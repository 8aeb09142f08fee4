#include "core/dialect.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/strings.h"

namespace cleave {

void Dialect::validate() const {
  const auto require = [](bool holds, const std::string& message) {
    if (!holds) throw Error(ErrorKind::kUsage, message);
  };
  require(!delimiter.empty(), "the delimiter cannot be empty");
  require(delimiter.size() <= kMaxSeparatorBytes && record_end.size() <= kMaxSeparatorBytes,
          fmt::format("delimiters and record ends have at most {} bytes", kMaxSeparatorBytes));
  require(count_characters(quote) <= 1, "the quote must be one character, or none");
  require(escape.size() <= 1, "the escape must be one ASCII character, or none");
  const bool ends_records =
      record_end.empty() ? delimiter == "\n" || delimiter == "\r\n" : delimiter == record_end;
  require(!ends_records, "the delimiter and the record end must differ");
  for (const std::string& special : {quote, escape}) {
    require(special.empty() || (special != delimiter && special != line_break()),
            fmt::format("'{}' cannot both separate and quote or escape; try --quote none",
                        visible(special)));
  }
}

char control_byte_for(char letter) {
  constexpr std::string_view kLetters = "0bfnrtvZ";
  constexpr std::string_view kBytes{"\0\b\f\n\r\t\v\x1a", kLetters.size()};
  return kBytes.at(kLetters.find(letter));
}

}  // namespace cleave

#include "contract/draft/trailer_pattern.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "contract/spec/trailer.h"
#include "core/strings.h"
#include "formats/delimited/sniff/control_records.h"
#include "scan/reference.h"

namespace cleave {
namespace {

constexpr std::size_t kLeastDigitsOfCount = 3;  // Of a padded one, as `003` in `T00345000`.

// Unlike `RE2::QuoteMeta`, leaves alone what needs no backslash.
std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
    pattern +=
        static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return pattern;
}

std::string_view first_character(std::string_view text) {
  return {text.begin(), std::find_if_not(text.begin() + 1, text.end(), continues_character)};
}

class TrailerDrafter {
 public:
  TrailerDrafter(std::span<const std::string> columns, const Totals& totals)
      : columns_(columns), totals_(totals) {}

  // `T|3|450.00`, `TRAILER COUNT=3`
  std::string delimited(std::string_view line, const std::string& delimiter) {
    const bool is_spaced = delimiter == kSpaceRuns;
    const ReferenceScanner scanner({.delimiter = delimiter});
    Record record;
    scanner.scan(line, 0, true, record);
    if (record.status != RecordStatus::kOk)
      return literal_pattern(sniffing::trailer_mark(line)) + ".*";
    std::string pattern = literal_pattern(record.fields[0].in(line));
    std::string stop = is_spaced ? "\\s" : literal_pattern(first_character(delimiter));
    if (stop == "\\|") stop = "|";  // It needs no backslash in a class.
    for (const FieldSpan field : std::span(record.fields).subspan(1)) {
      pattern += is_spaced ? "\\s+" : literal_pattern(delimiter);
      const std::string value = scanner.value_of(line, field);
      pattern += field.quoted ? '"' + labelled(value, "[^\"]*") + '"'
                              : labelled(value, fmt::format("[^{}]*", stop));
    }
    return pattern;
  }

  // `T00000300045000`: perhaps a date, then a count of fixed width, and perhaps a sum after it.
  std::string packed(std::string_view mark, std::string_view rest) {
    static const RE2 date(R"((?:19|20)\d\d[01]\d[0-3]\d|(?:0[1-9]|[1-3]\d)[0-3]\d(?:19|20)\d\d)");
    const std::string start = literal_pattern(mark) + (RE2::Consume(&rest, date) ? "\\d{8}" : "");
    const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    for (std::size_t size = digits; size > 0; --size) {
      // A longer number may start with the count by chance, so a part of one must be zero-padded.
      const bool is_field = size == digits || (size >= kLeastDigitsOfCount && rest[0] == '0');
      if (!is_field || !totals_.is_count(rest.substr(0, size))) continue;
      used_.emplace(kRowsGroup);
      const std::string count = size == digits ? "+" : fmt::format("{{{}}}", size);
      return fmt::format("{}(?P<{}>\\d{}){}", start, kRowsGroup, count,
                         size == rest.size() ? "" : group_for(rest.substr(size), ".*"));
    }
    return start + group_for(rest, digits > 0 ? "\\d.*" : ".*");
  }

 private:
  std::string labelled(const std::string& value, const std::string& anything) {
    static const RE2 pair(R"((\s*\pL[\pL_ ]*[=:])(.*))");
    std::string_view label;
    std::string_view number = value;
    if (!RE2::FullMatch(value, pair, &label, &number)) number = value;
    return literal_pattern(label) + group_for(number, anything);
  }

  std::string group_for(std::string_view text, const std::string& anything) {
    if (totals_.is_count(text) && used_.emplace(kRowsGroup).second) {
      const bool is_plain = std::ranges::all_of(text, is_digit);
      return fmt::format("(?P<{}>{})", kRowsGroup, is_plain ? "\\d+" : anything);
    }
    for (const std::string& column : columns_) {
      const std::string group = group_name_for(column);
      if (totals_.unsummed_line == 0 && group != kRowsGroup && totals_.is_sum(text, column) &&
          used_.insert(group).second) {
        return fmt::format("(?P<{}>{})", group, anything);
      }
    }
    return anything;
  }

  std::span<const std::string> columns_;
  const Totals& totals_;
  std::set<std::string> used_;
};

}  // namespace

std::string draft_trailer_pattern(std::string_view line, const std::string& delimiter,
                                  std::span<const std::string> columns, const Totals& totals) {
  line = trim(line);
  const std::string_view mark = sniffing::trailer_mark(line);
  std::string_view rest = line.substr(mark.size());
  if (mark.starts_with('"') && rest.starts_with('"')) rest.remove_prefix(1);
  TrailerDrafter drafter(columns, totals);
  if (rest.empty() || is_alnum(rest[0]) || rest[0] == '"') return drafter.packed(mark, rest);
  if (rest.starts_with(delimiter) && delimiter != " ") return drafter.delimited(line, delimiter);
  if (rest[0] == ' ') return drafter.delimited(line, std::string(kSpaceRuns));
  return drafter.delimited(line, std::string(first_character(rest)));
}

}  // namespace cleave

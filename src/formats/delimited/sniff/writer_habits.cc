#include "formats/delimited/sniff/writer_habits.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "formats/delimited/sniff/spark_escapes.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kLongestRun = 16;
constexpr std::size_t kLongestWord = 200;
constexpr std::size_t kMostWords = 4096;

bool may_escape_a_quote(std::string_view text, std::string_view quote) {
  for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    if (text.substr(at + 1).starts_with(quote)) return true;
  }
  return false;
}

}  // namespace

void WriterHabits::add(std::string_view text, const Record& record) {
  const std::string_view own = text.substr(record.begin, record.end - record.begin);
  // If a quote is escaped, the records that follow may be the rest of a value.
  is_unsure_ = is_unsure_ || may_escape_a_quote(own, dialect_.quote);
  if (is_unsure_ || record.status != RecordStatus::kOk) return;
  has_foreign_mark_ |= text.substr(record.end, record.next - record.end) == "\r\n";
  for (std::size_t column = 0; column < record.fields.size(); ++column) {
    const FieldSpan field = record.fields[column];
    const std::string_view value =
        field.quoted ? between_quotes(text, field, dialect_) : field.in(text);
    if (field.quoted) {
      has_needless_quotes_ = has_needless_quotes_ || is_quoted_needlessly(value, dialect_);
    } else {
      has_bare_value_ |= !value.empty();
      has_foreign_mark_ |= value.find(dialect_.quote) != std::string_view::npos;
    }
    add_first_run(column, value, field.quoted);
  }
}

void WriterHabits::add_first_run(std::size_t column, std::string_view value, bool is_quoted) {
  const std::size_t start = value.find('\\');
  if (start == std::string_view::npos) return;
  const std::size_t end = std::min(value.find_first_not_of('\\', start), value.size());
  const std::size_t run = end - start;
  std::string_view before = value.substr(0, start);
  before.remove_prefix(before.find_last_of(' ') + 1);
  std::string_view after = value.substr(end);
  after = after.substr(0, std::ranges::find_if_not(after, is_alnum) - after.begin());
  // `C:` says enough, but `\\host` and `\d+` are told apart only by what follows.
  const bool is_telling = before.size() > 1;
  if (!is_telling && after.empty()) return;
  const std::pair key{column, fmt::format("{}\\{}", before, is_telling ? "" : after)};
  if (run > kLongestRun || key.second.size() > kLongestWord) return;
  if (runs_.size() == kMostWords && !runs_.contains(key)) return;
  Runs& runs = runs_[key];
  (is_quoted ? runs.quoted : runs.bare) |= 1U << run;
}

EscapeSign WriterHabits::sign_of_like_values() const {
  bool has_as_many = false;
  bool has_twice_as_many = false;
  for (const auto& [key, runs] : runs_) {
    has_as_many |= (runs.bare & runs.quoted) != 0;
    for (std::size_t run = 1; 2 * run <= kLongestRun; ++run) {
      has_twice_as_many |= (runs.bare >> run & runs.quoted >> 2 * run & 1U) != 0;
    }
  }
  if (has_as_many == has_twice_as_many) return EscapeSign::kDoubtful;
  return has_as_many ? EscapeSign::kAgainst : EscapeSign::kFor;
}

}  // namespace cleave::sniffing

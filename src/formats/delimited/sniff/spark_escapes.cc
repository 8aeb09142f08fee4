#include "formats/delimited/sniff/spark_escapes.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/contains.h"
#include "core/strings.h"
#include "formats/delimited/sniff/candidates.h"
#include "formats/sample.h"

namespace cleave::sniffing {
namespace {

// How far past a record to look for the closing quote, if a backslash escapes the first one.
constexpr std::size_t kLongestEscapedRest = 64 << 10;

std::string_view between_quotes(std::string_view text, FieldSpan field, const Dialect& dialect) {
  const std::size_t margin = dialect.quote.size();
  return text.substr(field.begin + margin, field.end - field.begin - 2 * margin);
}

bool may_escape_a_quote(std::string_view text, std::string_view quote) {
  for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    if (text.substr(at + 1).starts_with(quote)) return true;
  }
  return false;
}

// What the records of a file show of their writer, for when none proves or rules out the escape.
class WriterHabits {
 public:
  explicit WriterHabits(const Dialect& dialect) : dialect_(dialect) {}

  // `record` was scanned from `text` without an escape.
  void add(std::string_view text, const Record& record) {
    const std::string_view own = text.substr(record.begin, record.end - record.begin);
    // If a quote is escaped, the records that follow may be the rest of a value.
    saw_escaped_quote_ = saw_escaped_quote_ || may_escape_a_quote(own, dialect_.quote);
    if (saw_escaped_quote_ || record.status != RecordStatus::kOk) return;
    has_foreign_mark_ |= text.substr(record.end, record.next - record.end) == "\r\n";
    for (std::size_t column = 0; column < record.fields.size(); ++column) {
      const FieldSpan field = record.fields[column];
      const std::string_view value =
          field.quoted ? between_quotes(text, field, dialect_) : field.in(text);
      if (field.quoted) {
        has_needless_quotes_ = has_needless_quotes_ || is_quoted_needlessly(value, dialect_);
      } else {
        has_bare_value_ |= !value.empty();
        has_foreign_mark_ |= contains(value, dialect_.quote);
      }
      add_first_run(column, value, field.quoted);
    }
  }

  // Whether Spark, with its default options, would not have written these records.
  [[nodiscard]] bool are_unlike_spark() const {
    return has_foreign_mark_ || (has_needless_quotes_ && has_bare_value_);
  }

  // Compares the values of a column whose first backslash stands in the same word, as in `C:\dir`
  // and `"C:\\a,b"`. Twice as many backslashes inside quotes are evidence for the escape, and
  // equally many are evidence against it.
  [[nodiscard]] EscapeSign sign_of_similar_values() const {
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

 private:
  static constexpr std::size_t kLongestRun = 16;
  static constexpr std::size_t kLongestWord = 200;
  static constexpr std::size_t kMostWords = 4096;

  // Bit n is set if some value had a run of n backslashes.
  struct Runs {
    std::uint32_t bare = 0;
    std::uint32_t quoted = 0;
  };

  void add_first_run(std::size_t column, std::string_view value, bool is_quoted) {
    const std::size_t start = value.find('\\');
    if (start == std::string_view::npos) return;
    const std::size_t end = std::min(value.find_first_not_of('\\', start), value.size());
    const std::size_t run = end - start;
    std::string_view before = value.substr(0, start);
    before.remove_prefix(before.find_last_of(' ') + 1);
    const std::string_view rest = value.substr(end);
    const std::string_view after(rest.begin(), std::ranges::find_if_not(rest, is_alnum));
    // A prefix such as `C:` identifies the kind of value. `\\host` and `\d+` need the word after.
    const bool has_prefix = before.size() > 1;
    if (!has_prefix && after.empty()) return;
    const std::pair key{column, fmt::format("{}\\{}", before, has_prefix ? "" : after)};
    if (run > kLongestRun || key.second.size() > kLongestWord) return;
    if (runs_.size() == kMostWords && !runs_.contains(key)) return;
    Runs& runs = runs_[key];
    (is_quoted ? runs.quoted : runs.bare) |= 1U << run;
  }

  const Dialect& dialect_;
  bool saw_escaped_quote_ = false;
  bool has_foreign_mark_ = false;  // CRLF, or a quote in an unquoted field.
  bool has_needless_quotes_ = false;
  bool has_bare_value_ = false;
  std::map<std::pair<std::size_t, std::string>, Runs> runs_;  // By column and word.
};

// Returns whether `sign` settles the matter.
bool add_sign(EscapeFinding& finding, EscapeSign sign, std::uint64_t line) {
  if (sign != EscapeSign::kNone && sign != finding.sign) finding = {sign, line};
  return !is_open(finding.sign);
}

}  // namespace

Dialect with_spark_escapes(Dialect dialect) {
  dialect.escape = "\\";
  dialect.escapes_only_in_quotes = true;
  return dialect;
}

bool is_named_by_spark(std::string_view path) {
  static const RE2 part(R"((?:^|/)part-\d{5,}-[-0-9a-f]{36}[-.]c\d{3,}\.csv[.\w]*$)");
  return RE2::PartialMatch(path, part);
}

bool is_quoted_needlessly(std::string_view content, const Dialect& dialect) {
  // Writers also quote what could pass for a comment, a null or a field in other quotes.
  if (content.empty() || content == R"(\\N)") return false;
  if (!is_alnum(content[0]) && content[0] != '\\') return false;
  const std::string separators = dialect.splits_on_space_runs() ? " \t" : dialect.delimiter;
  return !contains_any(content, separators + dialect.record_end + dialect.quote + "\r\n");
}

EscapeJudge::EscapeJudge(const Dialect& dialect, std::size_t columns, const Options& options)
    : plain_(dialect),
      spark_(with_spark_escapes(dialect)),
      columns_(columns),
      may_be_short_(options.pad || options.rejoin),
      may_be_long_(!options.absorb.empty()) {}

EscapeJudge::Fit EscapeJudge::fit_of(const Record& record) const {
  if (record.status != RecordStatus::kOk) return Fit::kBroken;
  const bool has_trailing_delimiter =
      record.field_count == columns_ + 1 && record.fields.back().begin == record.fields.back().end;
  if (record.field_count == columns_ || has_trailing_delimiter) return Fit::kRegular;
  return (record.field_count < columns_ ? may_be_short_ : may_be_long_) ? Fit::kRepairable
                                                                        : Fit::kBroken;
}

// Returns `kFor` for any `\"`, even if the record could also be read without the escape.
EscapeSign EscapeJudge::sign_of_fields(std::string_view text, const Record& record) const {
  const Dialect& dialect = plain_.dialect();
  bool has_escaped_quote = false;
  bool has_pair = false;
  bool has_needless_quotes = false;
  bool has_bare_value = false;
  for (const FieldSpan field : record.fields) {
    has_bare_value = has_bare_value || (!field.quoted && field.end > field.begin);
    if (!field.quoted) continue;
    const std::string_view content = between_quotes(text, field, dialect);
    has_needless_quotes = has_needless_quotes || is_quoted_needlessly(content, dialect);
    for (std::size_t at = 0; at < content.size(); ++at) {
      if (content[at] == dialect.quote[0] && content.substr(at).starts_with(dialect.quote)) {
        return EscapeSign::kAgainst;
      }
      if (content[at] != '\\') continue;
      const std::string_view rest = content.substr(++at);
      if (!rest.starts_with('\\') && !rest.starts_with(dialect.quote)) return EscapeSign::kAgainst;
      (rest[0] == '\\' ? has_pair : has_escaped_quote) = true;
    }
  }
  if (has_escaped_quote) return EscapeSign::kFor;
  // Spark quotes every field, or only those that need it.
  if (has_needless_quotes && has_bare_value) return EscapeSign::kAgainst;
  return has_pair ? EscapeSign::kDoubtful : EscapeSign::kNone;
}

EscapeJudge::Fit EscapeJudge::fit_without_escape(std::string_view text, std::size_t begin,
                                                 std::size_t end) {
  Fit worst = Fit::kRegular;
  for (std::size_t at = begin; at < end && worst != Fit::kBroken; at = other_.next) {
    plain_.scan(text, at, true, other_);
    worst = std::min(worst, fit_of(other_));
  }
  return worst;
}

std::optional<EscapeSign> EscapeJudge::sign_of(std::string_view text, bool at_end,
                                               const Record& record) {
  if (record.status == RecordStatus::kComment) return EscapeSign::kNone;
  const std::string_view own = text.substr(record.begin, record.end - record.begin);
  const bool is_whole = record.status == RecordStatus::kOk;
  if (is_whole && !contains(own, '\\' + plain_.dialect().quote)) {
    return sign_of_fields(text, record);
  }
  const std::size_t reach = record.next + kLongestEscapedRest;
  if (text.size() < reach && !at_end) return std::nullopt;
  text = text.substr(0, reach);
  spark_.scan(text, record.begin, true, escaped_);
  const Fit fit = fit_of(escaped_);
  if (fit < fit_of(record)) return EscapeSign::kAgainst;
  if (fit == Fit::kBroken) return EscapeSign::kNone;
  const EscapeSign sign = sign_of_fields(text, escaped_);
  const bool reads_both_ways =
      sign == EscapeSign::kFor && fit_without_escape(text, record.begin, escaped_.next) >= fit;
  return reads_both_ways ? EscapeSign::kDoubtful : sign;
}

EscapeFinding weigh_escapes(Text& text, std::uint64_t end, const Layout& layout,
                            const Options& options, std::uint64_t most, const Control* control) {
  const ReferenceScanner scanner(layout.dialect, options.record_size_limit());
  EscapeJudge judge(layout.dialect, layout.names.size(), options);
  EscapeFinding finding;
  WriterHabits habits(layout.dialect);
  bool is_unlike_spark = text.has_byte_order_mark();
  Record record;
  for (const std::string& header : layout.header_records) {
    scanner.scan(header, 0, true, record);
    const EscapeSign sign = judge.sign_of(header, true, record).value_or(EscapeSign::kNone);
    if (add_sign(finding, sign, 1 + layout.skipped.skipped())) return finding;
    habits.add(header, record);
    // Spark names every column, whereas pandas leaves its index without a name.
    is_unlike_spark |= header.starts_with(layout.dialect.delimiter);
  }

  Sample sample(text, end, options.record_size_limit() + kLongestEscapedRest);
  const std::string_view line_break = layout.dialect.line_break();
  std::uint64_t line = 1;
  while (sample.offset() < layout.data_start && !sample.window().text.empty()) {
    const std::string_view top =
        sample.window().text.substr(0, layout.data_start - sample.offset());
    line += count_in(top, line_break);
    sample.advance(top.size());
  }
  for (std::uint64_t passed = 0; passed < most;) {
    if (control != nullptr) control->throw_if_cancelled();
    const Window window = sample.window();
    std::size_t at = 0;
    for (; at < window.text.size() && passed + at < most; at = record.next) {
      scanner.scan(window.text, at, window.at_end, record);
      if (record.status == RecordStatus::kIncomplete) break;
      const auto sign = judge.sign_of(window.text, window.at_end, record);
      if (!sign) break;
      if (add_sign(finding, *sign, line)) return finding;
      habits.add(window.text, record);
      line += count_in(window.text.substr(at, record.next - at), line_break);
    }
    if (window.at_end || (at == 0 && !sample.can_grow())) break;
    at == 0 ? sample.grow() : sample.advance(at);
    passed += at;
    // With no limit this may read a whole stream, so release what has been judged.
    if (most == UINT64_MAX) text.release(sample.offset());
  }
  if ((is_unlike_spark || habits.are_unlike_spark()) && !options.in.escapes_only_in_quotes) {
    finding.sign = EscapeSign::kUnlikely;
  }
  finding.likelier = habits.sign_of_similar_values();
  return finding;
}

}  // namespace cleave::sniffing

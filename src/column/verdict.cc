// From each column's evidence to its reading: `decide` of evidence.h.
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "column/evidence.h"
#include "core/strings.h"

namespace cleave {
namespace {

bool has_candidate(const Evidence& evidence, unsigned candidates) {
  return (evidence.candidates & candidates) != 0;
}

bool has_sign(const Evidence& evidence, Evidence::Sign sign) {
  return (evidence.signs & sign) != 0;
}

bool holds_codes(const Evidence& evidence) {
  return has_sign(evidence, Evidence::kLikelyCode) && !has_sign(evidence, Evidence::kSpelledOut);
}

/// Whether a rejected record has cast doubt on `family`.
bool is_doubted(const Evidence& evidence, std::uint16_t family) {
  const bool is_first = family == Evidence::kPoint || family == Evidence::kDayFirst;
  return has_sign(evidence, is_first ? Evidence::kDoubtsFirst : Evidence::kDoubtsSecond);
}

/// The place of the first candidate that is left in `family`: 0 for a long or a date, 1 for a
/// double or a zoneless time, 2 for a decimal or a time in UTC.
int narrowest_reading(const Evidence& evidence, std::uint16_t family) {
  return std::countr_zero(static_cast<unsigned>(evidence.candidates & family)) -
         std::countr_zero(family);
}

/// Returns `one` or `other` if all columns that have one of `signs` and fit just one of the two
/// agree on it. Otherwise returns 0.
std::uint16_t agreed_family(std::span<const Evidence> all, std::uint16_t one, std::uint16_t other,
                            unsigned signs) {
  unsigned settled = 0;
  for (const Evidence& evidence : all) {
    if ((evidence.signs & signs) == 0 ||
        has_candidate(evidence, one) == has_candidate(evidence, other)) {
      continue;
    }
    const bool may_be_code = holds_codes(evidence) || (!has_sign(evidence, Evidence::kProof) &&
                                                       evidence.integer_digits[1] > 0);
    if (!may_be_code) settled |= has_candidate(evidence, one) ? one : other;
  }
  return settled == one || settled == other ? static_cast<std::uint16_t>(settled) : 0;
}

class ReadingChooser {
 public:
  ReadingChooser(std::span<const Evidence> all, std::string_view delimiters)
      : table_mark_(agreed_family(all, Evidence::kPoint, Evidence::kComma,
                                  Evidence::kHasPoint | Evidence::kHasComma)),
        table_order_(
            agreed_family(all, Evidence::kDayFirst, Evidence::kMonthFirst, Evidence::kNeedsOrder)),
        has_comma_delimiter_(delimiters.find(',') != std::string_view::npos),
        has_semicolon_(delimiters.find(';') != std::string_view::npos),
        expects_decimal_commas_((has_semicolon_ && !has_comma_delimiter_) ||
                                std::ranges::any_of(all, [](const Evidence& evidence) {
                                  return has_sign(evidence, Evidence::kGroupsByPoint) &&
                                         has_candidate(evidence, Evidence::kComma) &&
                                         has_sign(evidence, Evidence::kHasComma);
                                })) {}

  [[nodiscard]] Verdict verdict(const ColumnPrior& column, const Evidence& evidence) const {
    Verdict verdict{{column.declared ? column.declared : arrow::utf8(), column.settings,
                     column.declared != nullptr}};
    if (!column.parts.empty()) {
      decide_parts(column, evidence, verdict);
    } else if (evidence.candidates == 0) {
      // Items of arrays and maps gather no evidence, so they follow the options.
      if (column.settings->mark != 0) verdict.reading.mark = column.settings->mark;
      verdict.reading.spelling = column.settings->order;
      if (evidence.signs == Evidence::kShortYear) {
        verdict.doubt = doubt(column, "dates with no century", "--date-format");
      }
    } else if (!column.declared &&
               (!has_sign(evidence, Evidence::kProof) || holds_codes(evidence))) {
      verdict.is_open = true;
    } else if (has_candidate(evidence, Evidence::kBoolean)) {
      verdict.reading.type = arrow::boolean();
    } else if (has_candidate(evidence, Evidence::kFormatted) ||
               !has_candidate(evidence, Evidence::kPoint | Evidence::kComma)) {
      decide_time(column, evidence, verdict);
    } else {
      decide_number(column, evidence, verdict);
    }
    return verdict;
  }

 private:
  static std::string doubt(const ColumnPrior& column, std::string_view what,
                           std::string_view option) {
    return fmt::format("column '{}' {} {}; say how to read them with {}", visible(column.name),
                       column.declared ? "has" : "stays text because it has", what, option);
  }

  static Verdict open(const ColumnPrior& column, std::string_view what, std::string_view option) {
    return {{arrow::utf8(), column.settings}, true, doubt(column, what, option)};
  }

  void decide_parts(const ColumnPrior& column, const Evidence& evidence, Verdict& whole) const {
    arrow::FieldVector fields;
    for (std::size_t at = 0; at < column.parts.size(); ++at) {
      const Verdict& part = whole.parts.emplace_back(verdict(column.parts[at], evidence.parts[at]));
      fields.push_back(arrow::field(column.parts[at].name, part.reading.type));
      if (part.doubt.empty() || !whole.doubt.empty()) continue;
      whole.doubt = fmt::format("within '{}', {}", visible(column.name), part.doubt);
      whole.is_open = column.declared != nullptr;
    }
    if (column.holds == Holds::kStructs) whole.reading.type = arrow::struct_(fields);
    if (column.holds == Holds::kLists) whole.reading.type = arrow::list(fields[0]);
    if (column.holds == Holds::kMaps) {
      whole.reading.type = arrow::map(fields[0]->type(), fields[1]->type());
    }
  }

  /// The family for a column whose own values fit both, or 0 if it is too close to call.
  [[nodiscard]] std::uint16_t likelier_mark(const ColumnPrior& column,
                                            const Evidence& evidence) const {
    if (has_sign(evidence, Evidence::kConflict)) {
      return expects_decimal_commas_ ? Evidence::kComma : Evidence::kPoint;
    }
    const bool has_point = has_sign(evidence, Evidence::kHasPoint);
    const bool has_comma = has_sign(evidence, Evidence::kHasComma);
    if (has_point && has_comma) return 0;
    // Another column's decimal commas settle this one only in a file that is expected to have them.
    // In any other file, that column's 1,5 may be a list of two.
    if (table_mark_ == Evidence::kComma && expects_decimal_commas_) return table_mark_;
    if (table_mark_ == Evidence::kComma && (has_point || has_comma)) return 0;
    if (column.declared && arrow::is_integer(column.declared->id())) {
      return has_comma && has_semicolon_ ? 0 : Evidence::kPoint;
    }
    if (table_mark_ == Evidence::kPoint) return has_comma && has_semicolon_ ? 0 : table_mark_;
    // If a column has both 950 and 1.200, the point probably groups thousands.
    const bool looks_grouped = has_sign(evidence, Evidence::kEndsInZero) &&
                               has_sign(evidence, Evidence::kHasNoMark) && !has_comma_delimiter_;
    // A feed that had decimal commas may keep them when its delimiter changes, unless the new
    // delimiter is a comma.
    const bool had_commas = has_sign(evidence, Evidence::kCommaElsewhere) && !has_comma_delimiter_;
    const bool doubts_point = has_semicolon_ || looks_grouped || had_commas;
    return has_comma || (has_point && doubts_point) ? 0 : Evidence::kPoint;
  }

  /// Whether only values like 1,5, of this read or of earlier ones, speak for decimal commas.
  [[nodiscard]] bool guesses_comma(const ColumnPrior& column, const Evidence& evidence) const {
    return !expects_decimal_commas_ && column.settings->mark == 0 &&
           (evidence.remembered.mark == 0 || evidence.remembered.weighs_points);
  }

  /// Whether the evidence for decimal commas is too weak to read the column's 1.125 as 1125.
  [[nodiscard]] bool doubts_grouping(const ColumnPrior& column, const Evidence& evidence) const {
    return has_comma_delimiter_ && guesses_comma(column, evidence) &&
           has_sign(evidence, Evidence::kHasPoint) && !has_sign(evidence, Evidence::kGroupsByPoint);
  }

  void decide_number(const ColumnPrior& column, const Evidence& evidence, Verdict& verdict) const {
    const bool fits_both =
        has_candidate(evidence, Evidence::kPoint) && has_candidate(evidence, Evidence::kComma);
    std::uint16_t family =
        has_candidate(evidence, Evidence::kPoint) ? Evidence::kPoint : Evidence::kComma;
    const bool has_marks =
        has_sign(evidence, Evidence::kHasPoint) || has_sign(evidence, Evidence::kHasComma);
    if (fits_both) family = likelier_mark(column, evidence);
    if (fits_both && has_marks && is_doubted(evidence, family)) family = 0;
    if (family == Evidence::kComma && doubts_grouping(column, evidence)) family = 0;
    if (family == 0) {
      verdict = open(column, "numbers whose point or comma could mark decimals or thousands",
                     "--decimal . or --decimal ,");
      return;
    }
    verdict.reading.mark = family == Evidence::kPoint ? '.' : ',';
    // If a point turns up later, it must be added to the evidence before it is converted.
    verdict.reading.weighs_points = family == Evidence::kComma && guesses_comma(column, evidence) &&
                                    !has_sign(evidence, Evidence::kHasPoint);
    if (fits_both && !has_marks && !has_sign(evidence, Evidence::kConflict))
      verdict.reading.mark = 0;
    if (column.declared) return;
    const int scale = evidence.scale[family == Evidence::kPoint ? 0 : 1];
    const int member = narrowest_reading(evidence, family);
    verdict.reading.type = member == 0 ? arrow::int64() : arrow::float64();
    if (member == 2) verdict.reading.type = arrow::decimal128(kMostDecimalDigits, scale);
  }

  void decide_time(const ColumnPrior& column, const Evidence& evidence, Verdict& verdict) const {
    const bool needs_order = has_sign(evidence, Evidence::kNeedsOrder);
    const bool is_dotted = has_sign(evidence, Evidence::kDottedDate);
    std::uint16_t family = Evidence::kDayFirst;
    if (has_candidate(evidence, Evidence::kFormatted)) {
      family = Evidence::kFormatted;
    } else if (!has_candidate(evidence, Evidence::kDayFirst)) {
      family = Evidence::kMonthFirst;
    } else if (has_candidate(evidence, Evidence::kMonthFirst)) {
      // Dates with dots nearly always put the day first, so other columns' month-first dates do not
      // settle them.
      const bool follows_table = table_order_ == Evidence::kDayFirst || !is_dotted;
      family =
          needs_order && follows_table && !is_doubted(evidence, table_order_) ? table_order_ : 0;
    }
    const bool mixes = family == Evidence::kMonthFirst && is_dotted &&
                       has_sign(evidence, Evidence::kSlashedDate) &&
                       column.settings->order == DateSpelling::kPlain;
    if (has_sign(evidence, Evidence::kConflict) || mixes || (family == 0 && needs_order)) {
      verdict = open(column,
                     has_sign(evidence, Evidence::kConflict)
                         ? "dates with the day first and dates with the month first"
                         : "dates that could have the day or the month first",
                     "--date-order dmy or --date-order mdy");
      return;
    }
    if (family == Evidence::kDayFirst) verdict.reading.spelling = DateSpelling::kDayFirst;
    if (family == Evidence::kMonthFirst) {
      verdict.reading.spelling =
          is_dotted ? DateSpelling::kDottedMonthFirst : DateSpelling::kMonthFirst;
    }
    if (family == Evidence::kFormatted) verdict.reading.spelling = DateSpelling::kFormatted;
    const int member = narrowest_reading(evidence, family == 0 ? +Evidence::kDayFirst : family);
    verdict.reading.type = member == 0
                               ? arrow::date32()
                               : arrow::timestamp(arrow::TimeUnit::MICRO, member == 2 ? "UTC" : "");
    if (member == 2 && has_sign(evidence, Evidence::kLacksOffset)) {
      verdict.reading.assumes_utc = true;
      verdict.doubt = fmt::format(
          "column '{}' has times with and without a zone, and takes the latter for UTC; if they "
          "are not, name their zone with --timezone",
          visible(column.name));
    }
    if (member == 1 && !has_sign(evidence, Evidence::kProof) && column.expected &&
        column.expected->id() == arrow::Type::TIMESTAMP) {
      verdict.reading.type = column.expected;
    }
  }

  std::uint16_t table_mark_;
  std::uint16_t table_order_;
  bool has_comma_delimiter_;
  bool has_semicolon_;
  bool expects_decimal_commas_;  // By a semicolon as its delimiter, or by a 1.234,5.
};

bool ends_in_offset(const TimeFormat& format) {
  const std::string& pattern = format.pattern();
  if (pattern.find('%') != std::string::npos) return pattern.ends_with("%z");
  return pattern.ends_with('X') || pattern.ends_with('x') || pattern.ends_with('Z');
}

// A table keeps the type that its first rows had. So a timestamp column that has only nulls takes
// the one that its values are likely to need, by its format or else by the columns beside it.
void guess_zones(std::span<const ColumnPrior> columns, std::span<const Evidence> evidence,
                 std::span<Verdict> verdicts) {
  const auto make_instant = [](Reading* reading) {
    reading->type = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
  };
  std::vector<Reading*> unknown;
  bool has_offsets = false;
  bool lacks_offsets = false;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    const ValueSettings& settings = *columns[at].settings;
    Reading& reading = verdicts[at].reading;
    if (reading.type->id() != arrow::Type::TIMESTAMP || settings.zone) continue;
    if (!has_sign(evidence[at], Evidence::kProof) && !columns[at].expected) {
      if (!settings.timestamp_format) {
        unknown.push_back(&reading);
        continue;
      }
      if (ends_in_offset(*settings.timestamp_format)) make_instant(&reading);
    }
    (reading.is_instant() ? has_offsets : lacks_offsets) = true;
  }
  if (has_offsets && !lacks_offsets) std::ranges::for_each(unknown, make_instant);
}

}  // namespace

std::vector<Verdict> decide(std::span<const ColumnPrior> columns,
                            std::span<const Evidence> evidence, std::string_view delimiters) {
  const ReadingChooser chooser(evidence, delimiters);
  std::vector<Verdict> verdicts;
  verdicts.reserve(columns.size());
  for (std::size_t at = 0; at < columns.size(); ++at) {
    verdicts.push_back(chooser.verdict(columns[at], evidence[at]));
  }
  guess_zones(columns, evidence, verdicts);
  return verdicts;
}

}  // namespace cleave

// `unite_types` of evidence.h: one type for a column whose files spell its values differently.
#include <arrow/type.h>

#include <bit>

#include "column/evidence.h"

namespace cleave {
namespace {

/// The candidates that are left in `family`, shifted to the bits of the family `to`.
unsigned candidates_moved(const Evidence& evidence, std::uint16_t family, std::uint16_t to) {
  return (evidence.candidates & family) >> std::countr_zero(family) << std::countr_zero(to);
}

std::uint16_t family_of(DateSpelling spelling) {
  if (spelling == DateSpelling::kFormatted) return Evidence::kFormatted;
  const bool is_month_first =
      spelling == DateSpelling::kMonthFirst || spelling == DateSpelling::kDottedMonthFirst;
  return is_month_first ? Evidence::kMonthFirst : Evidence::kDayFirst;
}

/// How one dialect spells a column's values. Its reading `own` tells that for a number or a time;
/// otherwise the options and earlier rows do.
Spelling spelling_of(const ColumnPrior& column, const Evidence& evidence, const Reading& own) {
  Spelling spelling = evidence.remembered;
  if (spelling.mark == 0) spelling.mark = column.settings->mark;
  if (spelling.order == DateSpelling::kPlain) spelling.order = column.settings->order;
  if (own.is_number()) spelling.mark = own.mark;
  if (own.is_time()) spelling.order = own.spelling;
  return spelling;
}

/// The evidence that a dialect's values would give if they were written with decimal points and
/// the day first. Values whose mark or order is open fit nothing but text.
Evidence normalized(const ColumnPrior& column, const Evidence& evidence, const Verdict& own) {
  const Spelling spelling = spelling_of(column, evidence, own.reading);
  const bool is_comma = spelling.mark == ',';
  unsigned candidates = evidence.candidates & Evidence::kBoolean;
  if (spelling.mark != 0 || (evidence.signs & (Evidence::kHasPoint | Evidence::kHasComma)) == 0) {
    candidates |= candidates_moved(evidence, is_comma ? Evidence::kComma : Evidence::kPoint,
                                   Evidence::kPoint);
  }
  if (spelling.order != DateSpelling::kPlain || (evidence.signs & Evidence::kNeedsOrder) == 0) {
    candidates |= candidates_moved(evidence, family_of(spelling.order), Evidence::kDayFirst);
  }
  if (own.is_open && !own.doubt.empty()) candidates = 0;
  constexpr unsigned kSignsOfType =
      Evidence::kProof | Evidence::kLacksOffset | Evidence::kLikelyCode | Evidence::kSpelledOut;
  Evidence result{static_cast<std::uint16_t>(candidates),
                  static_cast<std::uint16_t>(evidence.signs & kSignsOfType),
                  {evidence.scale[is_comma ? 1 : 0]},
                  {evidence.integer_digits[is_comma ? 1 : 0]}};
  for (std::size_t at = 0; at < column.parts.size(); ++at) {
    result.parts.push_back(normalized(column.parts[at], evidence.parts[at], own.parts[at]));
  }
  return result;
}

void take_type(const ColumnPrior& column, const Evidence& evidence, const Verdict& united,
               Verdict& own) {
  // A declared column stays undecided, and the read fails unless a later value settles it.
  if (column.declared && own.is_open) return;
  for (std::size_t at = 0; at < column.parts.size(); ++at) {
    take_type(column.parts[at], evidence.parts[at], united.parts[at], own.parts[at]);
  }
  const Spelling spelling = spelling_of(column, evidence, own.reading);
  Reading reading = united.reading;
  if (reading.is_number()) {
    reading.mark = spelling.mark;
    reading.weighs_points = own.reading.weighs_points;
  }
  if (reading.is_time()) reading.spelling = spelling.order;
  if (own.reading.assumes_utc || reading.assumes_utc) own.doubt = united.doubt;
  // If the column is text only because of another dialect, its values are still examined, since
  // they can settle this dialect's other columns.
  own.is_open = reading.type->id() == arrow::Type::STRING && evidence.candidates != 0;
  own.reading = std::move(reading);
}

}  // namespace

void unite_types(std::span<const ColumnPrior> columns,
                 std::span<const std::vector<Evidence>> evidence,
                 std::span<std::vector<Verdict>> verdicts) {
  if (verdicts.size() < 2) return;
  std::vector<Evidence> all;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    all.push_back(normalized(columns[at], evidence[0][at], verdicts[0][at]));
    for (std::size_t dialect = 1; dialect < verdicts.size(); ++dialect) {
      all[at].merge(columns[at],
                    normalized(columns[at], evidence[dialect][at], verdicts[dialect][at]));
    }
  }
  const std::vector<Verdict> united = decide(columns, all, "");
  for (std::size_t dialect = 0; dialect < verdicts.size(); ++dialect) {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      take_type(columns[at], evidence[dialect][at], united[at], verdicts[dialect][at]);
    }
  }
}

}  // namespace cleave

#include "column/evidence.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <bit>

#include "core/strings.h"
#include "types/types.h"

namespace cleave {
namespace {

/// The candidate bits of the chosen readings of `family`.
std::uint16_t family_bits(std::uint16_t family, bool first, bool second, bool third) {
  const unsigned chosen = (first ? 1U : 0U) | (second ? 2U : 0U) | (third ? 4U : 0U);
  return static_cast<std::uint16_t>(chosen << std::countr_zero(family));
}

void add_number_candidates(const ColumnPrior& column, std::string_view text, std::uint16_t open,
                           Evidence& value) {
  bool converts = false;
  for (const std::size_t side : {0, 1}) {
    const std::uint16_t family = side == 0 ? Evidence::kPoint : Evidence::kComma;
    const char mark = side == 0 ? '.' : ',';
    if ((open & family) == 0) continue;
    NumberText number;
    const bool is_number = number.parse(text, mark, column.settings->thousands);
    if (!is_number && !parse_non_finite(text)) continue;
    if (column.declared) {
      // Both marks stay candidates whatever the declared type. Otherwise an int column would
      // silently read 1.234 as 1234.
      value.candidates |= family;
      converts = converts || Reading{column.declared, column.settings, true, mark}.holds(text);
    } else if (!is_number) {
      value.candidates |= family_bits(family, false, true, false);
      value.signs |= Evidence::kSpelledOut;
    } else if (is_inferable(number)) {
      const auto real = number.to_double();
      const bool is_decimal = number.scale() + number.integer_digits() <= kMostDecimalDigits;
      value.candidates |=
          family_bits(family, number.is_integer(), real && number.is_spelled_by(*real), is_decimal);
      value.scale[side] = is_decimal ? number.scale() : 0;
      value.integer_digits[side] = is_decimal ? number.integer_digits() : 0;
      if (!number.may_be_code()) value.signs |= Evidence::kProof;
      if (number.is_likely_code()) {
        value.signs |= Evidence::kLikelyCode;
      } else if (!number.is_integer() || text.find_first_of(".,") != std::string_view::npos) {
        value.signs |= Evidence::kSpelledOut;
      }
    }
  }
  if (column.declared && !converts) value.candidates = 0;
  if (value.candidates == 0) return;
  const auto points = std::ranges::count(text, '.');
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (points > 0) value.signs |= Evidence::kHasPoint;
  if (has_comma) value.signs |= Evidence::kHasComma;
  if (points == 0 && !has_comma) value.signs |= Evidence::kHasNoMark;
  if (points > 0 && text.ends_with('0')) value.signs |= Evidence::kEndsInZero;
  if (points + (has_comma ? 1 : 0) > 1 && (value.candidates & Evidence::kComma) != 0) {
    value.signs |= Evidence::kGroupsByPoint;
  }
}

/// Which of a family's date, zoneless and UTC readings hold `time`.
std::uint16_t time_candidates(const ColumnPrior& column, std::uint16_t family,
                              const std::optional<TimeText>& time) {
  const auto micros = time ? time->micros() : std::nullopt;
  if (!time || !micros) return 0;
  const Offsets offsets = column.settings->offsets;
  if (time->has_offset) return family_bits(family, false, offsets == Offsets::kDropped, true);
  const TimeZone* zone = column.settings->zone.get();
  const bool is_day = column.declared ? *micros % kMicrosPerDay == 0 : !time->has_time;
  return family_bits(
      family, is_day, zone == nullptr,
      zone == nullptr ? offsets == Offsets::kMixed : zone->input_to_utc(*micros).has_value());
}

void add_time_candidates(const ColumnPrior& column, std::string_view text, std::uint16_t open,
                         Evidence& value) {
  const ValueSettings& settings = *column.settings;
  std::uint16_t found = 0;
  if (settings.date_format) {
    found |= time_candidates(column, Evidence::kFormatted, settings.date_format->parse(text)) &
             family_bits(Evidence::kFormatted, true, false, false);
  }
  if (settings.timestamp_format) {
    found |= time_candidates(column, Evidence::kFormatted, settings.timestamp_format->parse(text)) &
             family_bits(Evidence::kFormatted, false, true, true);
  }
  std::optional<TimeText> time = parse_time(text);
  // A format that was given says where the day stands, so no other order is tried.
  if (time && time->needs_order && settings.order == DateSpelling::kPlain &&
      (time->has_time ? settings.timestamp_format : settings.date_format)) {
    time.reset();
  }
  if (time) {
    if (!time->has_offset && settings.offsets == Offsets::kMixed && !settings.zone)
      value.signs |= Evidence::kLacksOffset;
    found |= time_candidates(column, Evidence::kDayFirst, time);
    if (time->needs_order) time->swap_day_and_month();
    found |= time_candidates(column, Evidence::kMonthFirst, time);
    if (time->needs_order) {
      value.signs |= time->is_dotted ? Evidence::kDottedDate : Evidence::kSlashedDate;
    }
  }
  if ((found & open) != 0) value.signs |= Evidence::kProof;
  value.candidates |= found;
}

/// The evidence of one value. Only the candidates in `open` are tried.
Evidence evidence_of_value(const ColumnPrior& column, std::string_view text, std::uint16_t open) {
  if ((open & Evidence::kBoolean) != 0 && Reading{}.to_boolean(text)) {
    return {.candidates = Evidence::kBoolean, .signs = Evidence::kProof};
  }
  Evidence value{.candidates = 0};
  if ((open & (Evidence::kPoint | Evidence::kComma)) != 0)
    add_number_candidates(column, text, open, value);
  if ((open & (Evidence::kDayFirst | Evidence::kMonthFirst | Evidence::kFormatted)) != 0) {
    add_time_candidates(column, text, open, value);
  }
  return value;
}

std::uint16_t declared_candidates(const ColumnPrior& column) {
  const arrow::Type::type id = column.declared->id();
  if (arrow::is_numeric(id) || arrow::is_decimal(id)) return Evidence::kPoint | Evidence::kComma;
  const bool is_date = id == arrow::Type::DATE32;
  if (!is_date && id != arrow::Type::TIMESTAMP) return 0;
  const auto of = [&](std::uint16_t family) {
    return family_bits(family, is_date, !is_date, !is_date);
  };
  if (is_date ? column.settings->date_format : column.settings->timestamp_format) {
    return of(Evidence::kFormatted);
  }
  return of(Evidence::kDayFirst) | of(Evidence::kMonthFirst);
}

/// What the earlier rows of an inferred column have shown, as far as their type tells.
Evidence evidence_of_type(const arrow::DataType& type) {
  const auto numbers = [](bool as_long, bool as_double) -> std::uint16_t {
    return family_bits(Evidence::kPoint, as_long, as_double, true) |
           family_bits(Evidence::kComma, as_long, as_double, true);
  };
  const auto times = [](bool as_date, bool as_zoneless, bool as_utc) -> std::uint16_t {
    return family_bits(Evidence::kDayFirst, as_date, as_zoneless, as_utc) |
           family_bits(Evidence::kMonthFirst, as_date, as_zoneless, as_utc) |
           family_bits(Evidence::kFormatted, as_date, as_zoneless, as_utc);
  };
  switch (type.id()) {
    case arrow::Type::BOOL:
      return {Evidence::kBoolean, Evidence::kProof};
    case arrow::Type::INT64:
      return {numbers(true, true), Evidence::kProof};
    case arrow::Type::DOUBLE:
      return {numbers(false, true), Evidence::kProof | Evidence::kSpelledOut};
    case arrow::Type::DECIMAL128: {
      const auto scale =
          static_cast<std::uint8_t>(static_cast<const arrow::DecimalType&>(type).scale());
      return {numbers(false, false), Evidence::kProof | Evidence::kSpelledOut, {scale, scale}};
    }
    case arrow::Type::DATE32:
      return {times(true, true, true), Evidence::kProof};
    case arrow::Type::TIMESTAMP:
      return {times(false, !is_instant(type), is_instant(type)), Evidence::kProof};
    case arrow::Type::STRING:
      return {.candidates = 0};
    default:
      return {};
  }
}

unsigned candidates_for(Holds holds) {
  if (holds == Holds::kBooleans) return Evidence::kBoolean;
  if (holds == Holds::kNumbers) return Evidence::kPoint;
  if (holds == Holds::kStrings)
    return Evidence::kDayFirst | Evidence::kMonthFirst | Evidence::kFormatted;
  return holds == Holds::kAnything ? ~0U : 0;
}

/// Whether a format says where the day stands in the values that the column is known to have.
bool has_time_format(const ColumnPrior& column) {
  const auto& type = column.declared ? column.declared : column.expected;
  const bool is_date = type && type->id() == arrow::Type::DATE32;
  return (is_date ? column.settings->date_format : column.settings->timestamp_format) != nullptr;
}

}  // namespace

Evidence Evidence::start(const ColumnPrior& column) {
  const ValueSettings& settings = *column.settings;
  Evidence evidence =
      column.expected && !column.declared ? evidence_of_type(*column.expected) : Evidence();
  unsigned open = column.declared ? declared_candidates(column) : evidence.candidates;
  if (settings.mark != 0) open &= ~(settings.mark == '.' ? kComma : kPoint);
  if (settings.order == DateSpelling::kDayFirst) open &= ~kMonthFirst;
  if (settings.order == DateSpelling::kMonthFirst) open &= ~kDayFirst;
  if (!settings.date_format) open &= ~family_bits(kFormatted, true, false, false);
  if (!settings.timestamp_format) open &= ~family_bits(kFormatted, false, true, true);
  if (settings.zone) {
    for (const auto family : {kDayFirst, kMonthFirst, kFormatted}) {
      open &= ~family_bits(family, false, true, false);
    }
  }
  evidence.candidates = static_cast<std::uint16_t>(open & candidates_for(column.holds));
  if (column.holds == Holds::kNumbers) evidence.signs |= kProof | kSpelledOut;
  if (!column.example.empty()) evidence.add(column, column.example);
  for (const ColumnPrior& part : column.parts) evidence.parts.push_back(start(part));
  return evidence;
}

void Evidence::remember(const ColumnPrior& column, Spelling earlier) {
  const unsigned possible = column.declared ? declared_candidates(column) : ~0U;
  if (earlier.mark != 0 && column.settings->mark == 0 && (possible & kPoint) != 0) {
    remembered.mark = earlier.mark;
    remembered.weighs_points = earlier.weighs_points;
    candidates &= ~(earlier.mark == '.' ? kComma : kPoint);
    signs |= earlier.mark == '.' ? kHasPoint : kHasComma;
  }
  if (earlier.order != DateSpelling::kPlain && column.settings->order == DateSpelling::kPlain &&
      !has_time_format(column) && (possible & kDayFirst) != 0) {
    remembered.order = earlier.order;
    candidates &= ~(earlier.order == DateSpelling::kDayFirst ? kMonthFirst : kDayFirst);
    signs |= earlier.order == DateSpelling::kDottedMonthFirst ? kDottedDate : kSlashedDate;
  }
}

bool Evidence::contradicts(const ColumnPrior& column, std::string_view text) const {
  text = trim(text);
  if (remembered.mark != 0) {
    const auto is_number = [&](char mark) {
      return NumberText().parse(text, mark, column.settings->thousands);
    };
    if (!is_number(remembered.mark) && is_number(remembered.mark == '.' ? ',' : '.')) return true;
  }
  if (remembered.order == DateSpelling::kPlain) return false;
  std::optional<TimeText> time = parse_time(text);
  if (!time || !time->needs_order) return false;
  if (remembered.order != DateSpelling::kDayFirst) time->swap_day_and_month();
  if (time->micros()) return false;
  time->swap_day_and_month();
  return time->micros().has_value();
}

bool can_hold(const ColumnPrior& column, std::string_view text) {
  const std::uint16_t open = Evidence::start(column).candidates;
  if (open == 0) return Reading{column.declared, column.settings, true}.holds(text);
  return (evidence_of_value(column, text, open).candidates & open) != 0;
}

void Evidence::add(const ColumnPrior& column, std::string_view text) {
  if (column.settings->is_verbatim && (trim(text) != text || is_null_word(text))) {
    return merge(column, {.candidates = 0});
  }
  text = trim(text);
  if (candidates == 0 || is_null_word(text)) return;
  Evidence value =
      evidence_of_value(column, text, column.declared ? start(column).candidates : candidates);
  if (column.declared) value.candidates &= start(column).candidates;
  if (signs == 0 && value.candidates == 0 && is_date_without_century(text)) {
    value.signs = kShortYear;
  }
  merge(column, value);
}

void Evidence::merge(const ColumnPrior& column, const Evidence& other) {
  for (std::size_t at = 0; at < other.parts.size(); ++at) {
    parts[at].merge(column.parts[at], other.parts[at]);
  }
  if (column.declared && ((signs & kConflict) != 0 || other.candidates == 0)) return;
  if (column.declared && (other.signs & kConflict) != 0) {
    *this = other;
    return;
  }
  if (column.declared && (candidates & other.candidates) == 0) {
    const auto differ_in = [&](Candidate family) {
      return ((candidates & family) == 0) != ((other.candidates & family) == 0);
    };
    if (differ_in(kPoint) || (differ_in(kDayFirst) && differ_in(kMonthFirst))) {
      *this = {.candidates = start(column).candidates, .signs = kConflict};
    }
    return;
  }
  candidates &= other.candidates;
  signs |= other.signs;
  use = std::max(use, other.use);
  for (const std::size_t side : {0, 1}) {
    scale[side] = std::max(scale[side], other.scale[side]);
    integer_digits[side] = std::max(integer_digits[side], other.integer_digits[side]);
    if (scale[side] + integer_digits[side] > kMostDecimalDigits) {
      candidates &= ~family_bits(side == 0 ? kPoint : kComma, false, false, true);
    }
  }
}

void Evidence::add_doubts(const Evidence& tainted, bool is_comma_delimited) {
  for (std::size_t at = 0; at < parts.size(); ++at) {
    parts[at].add_doubts(tainted.parts[at], is_comma_delimited);
  }
  const bool is_conflict = (tainted.signs & ~signs & kConflict) != 0;
  const auto rules_out = [&](Candidate family) {
    return (candidates & family) != 0 && (is_conflict || (tainted.candidates & family) == 0);
  };
  // In a comma-separated file a quoted 1,5 may be a list, so it casts no doubt on the point.
  if ((rules_out(kPoint) && !is_comma_delimited) || rules_out(kDayFirst)) signs |= kDoubtsFirst;
  if (rules_out(kComma) || rules_out(kMonthFirst)) signs |= kDoubtsSecond;
}

Evidence::Use use_of(const Reading& reading, std::string_view text) {
  using enum Evidence::Use;
  text = trim(text);
  if (reading.is_number()) {
    const auto is_mark = [](char letter) { return letter == '.' || letter == ','; };
    if (std::ranges::none_of(text, is_mark) || !reading.holds(text)) return kNone;
    return NumberText().parse(text, reading.mark == '.' ? ',' : '.', {}) ? kAmbiguous : kTelling;
  }
  // A shortcut: only a date that starts with two short numbers can depend on the order.
  const std::size_t gap = text.size() > 1 && is_digit(text[1]) ? 2 : 1;
  if (text.size() < gap + 2 || is_digit(text[gap]) || !is_digit(text[gap + 1])) return kNone;
  std::optional<TimeText> time = parse_time(text);
  if (!time || !time->needs_order || !reading.holds(text)) return kNone;
  if (reading.spelling == DateSpelling::kDayFirst) time->swap_day_and_month();
  return time->micros() ? kAmbiguous : kTelling;
}

}  // namespace cleave

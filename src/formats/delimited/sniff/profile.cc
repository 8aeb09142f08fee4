#include "formats/delimited/sniff/profile.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/strings.h"
#include "formats/delimited/sniff/words.h"

namespace cleave::sniffing {
namespace {

constexpr std::size_t kRowsForKinds = 12;
constexpr std::size_t kLongestTypedValue = 64;

// What people and spreadsheets put where a number is missing.
bool is_placeholder(std::string_view text) {
  return text.find_first_not_of("-?.*") == std::string::npos || text == "NaN" || text == "nan" ||
         text == "#N/A" || (text.starts_with('#') && text.ends_with('!'));
}

constexpr bool is_measure_kind(ValueKind kind) {
  return kind == ValueKind::kNumber || kind == ValueKind::kTime;
}

// An identifier, amount, clock time or address: text, but nothing that one would name a column.
bool is_code(std::string_view text) {
  text = text.substr(0, kLongestTypedValue);
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(text, is_digit));
  const std::size_t at_sign = text.find('@', 1);
  const bool is_amount =
      digits > 0 && std::ranges::none_of(text, is_letter) && text.size() <= digits + 2;
  return is_amount || (digits >= 3 && 3 * digits >= text.size()) ||
         text.find("://") != std::string::npos ||
         (at_sign != std::string::npos && text.find('.', at_sign) != std::string::npos);
}

std::optional<int> small_integer(std::string_view text) {
  int value = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), value);
  if (text.size() > 4 || fault != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

constexpr bool is_year(int value) { return value >= 1800 && value <= 2200; }

}  // namespace

ValueKind kind_of_cell(std::string_view text) {
  if (text.size() > kLongestTypedValue) return ValueKind::kText;
  if (is_placeholder(text)) return ValueKind::kNull;
  // Alone, `y` or `t` is far more often a name than a boolean.
  return text.size() == 1 && is_letter(text[0]) ? ValueKind::kText : kind_of(text);
}

bool is_measure(std::string_view text) { return is_measure_kind(kind_of_cell(text)); }

bool holds_only_names(const Row& row) {
  return row.filled > 0 && std::ranges::none_of(row.cells, is_measure, &Cell::text);
}

Profile::Profile(std::span<const Row> rows, std::size_t width) {
  for (const Row& row : rows) {
    if (row.width == width && row.filled > 0) rows_.push_back(&row);
  }
  for (std::size_t column = 0; column < std::min(width, Row::kMostCells); ++column) {
    columns_.push_back(describe(column));
  }
}

Profile::Column Profile::describe(std::size_t column) const {
  std::array<std::size_t, static_cast<std::size_t>(ValueKind::kText) + 1> counts{};
  std::size_t values = 0;
  std::size_t codes = 0;
  Column result;
  for (const Row* row : rows_) {
    const std::string_view text = row->cells[column].text;
    const ValueKind kind = kind_of_cell(text);
    if (kind == ValueKind::kNull) continue;
    ++counts.at(static_cast<std::size_t>(kind));
    result.has_measures = result.has_measures || is_measure_kind(kind);
    codes += kind == ValueKind::kText && is_code(text) ? 1 : 0;
    if (++values == kRowsForKinds) break;
  }
  if (values == 0) return result;
  // A stray word, or the second row of a header, does not make a column text.
  const auto* most = std::ranges::max_element(counts);
  const bool is_clear = 3 * *most >= 2 * values;
  result.kind = is_clear ? static_cast<ValueKind>(most - counts.begin()) : ValueKind::kText;
  result.holds_codes = 10 * codes >= 9 * values;
  return result;
}

bool Profile::is_typed(std::size_t column) const {
  return kind(column) != ValueKind::kNull && kind(column) != ValueKind::kText;
}

std::size_t Profile::typed_columns() const {
  std::size_t count = 0;
  for (std::size_t column = 0; column < size(); ++column) count += is_typed(column) ? 1 : 0;
  return count;
}

// A repeated header is no recurrence. Nor is one hit in the first column, where a list of fields
// has the row `name` under the header `name`.
bool Profile::recurs(const Row& row, std::size_t column) const {
  const auto hits = std::ranges::count_if(rows_, [&](const Row* other) {
    return other->cells[column].text == row.cells[column].text &&
           !std::ranges::equal(other->cells, row.cells, {}, &Cell::text, &Cell::text);
  });
  return hits > (column == 0 ? 1 : 0);
}

// `user1` above `user2` and `user3`.
bool Profile::starts_series(const Row& row, std::size_t column) const {
  const auto stem = [](std::string_view text) {
    return text.substr(0, text.find_last_not_of("0123456789") + 1);
  };
  const std::string_view own = row.cells[column].text;
  return !rows_.empty() && std::ranges::all_of(rows_, [&](const Row* other) {
    const std::string_view text = other->cells[column].text;
    return is_digit(own.back()) && text != own && stem(text) != text && stem(text) == stem(own);
  });
}

// The row's numbers, if all are small integers unlike those below: years above what are not years.
std::vector<int> Profile::labels_in(const Row& row) const {
  std::vector<int> labels;
  for (std::size_t column = 0; column < std::min(size(), row.cells.size()); ++column) {
    if (!is_measure(row.cells[column].text)) continue;
    const std::optional<int> label = small_integer(row.cells[column].text);
    if (!label) return {};
    const auto alike = std::ranges::count_if(rows_, [&](const Row* other) {
      const std::optional<int> value = small_integer(other->cells[column].text);
      return value && (!is_year(*label) || is_year(*value));
    });
    if (2 * static_cast<std::size_t>(alike) > rows_.size()) return {};
    labels.push_back(*label);
  }
  return labels;
}

// The votes for a row whose numbers label columns: years in order, or 0, 1, 2...
std::optional<Votes> Profile::compare_labels(const Row& row) const {
  const std::vector<int> labels = labels_in(row);
  if (labels.empty()) return std::nullopt;
  const Votes header{.header = size()};
  const int step = labels.size() > 1 ? labels[1] - labels[0] : 0;
  const auto all_steps = [&](auto is_right) {
    return std::ranges::adjacent_find(labels, [&](int left, int right) {
             return !is_right(right - left);
           }) == labels.end();
  };
  if (!std::ranges::all_of(labels, is_year)) {
    const bool counts_up = labels.size() >= 3 && (labels[0] == 0 || labels[0] == 1) &&
                           all_steps([](int each) { return each == 1; });
    return counts_up && !rows_.empty() ? std::optional(header) : std::nullopt;
  }
  if (!all_steps([&](int each) { return each * step > 0; })) return std::nullopt;
  if (labels.size() >= 3 || (step != 0 && std::abs(step) <= 10) ||
      std::ranges::any_of(row.cells, is_usual_name, &Cell::text)) {
    return header;
  }
  // A whole number above nothing but fractions could be either.
  const bool is_above_fractions =
      rows_.size() > 1 && std::ranges::all_of(rows_, [](const Row* r) {
        return r->cells.back().text.find_first_of(".,") != std::string::npos;
      });
  if (!is_above_fractions || !is_measure(row.cells.back().text)) return std::nullopt;
  return Votes{.header = 1, .data = 1};
}

Votes Profile::compare(const Row& row) const {
  if (const std::optional<Votes> votes = compare_labels(row)) return *votes;
  Votes votes;
  std::size_t recurring = 0;
  for (std::size_t column = 0; column < std::min(size(), row.cells.size()); ++column) {
    const std::string_view text = row.cells[column].text;
    const ValueKind own = kind_of_cell(text);
    const Column& below = columns_[column];
    if (own == ValueKind::kNull) {
      const bool stands_for_value = is_typed(column) && !text.empty();
      votes.weak_data += stands_for_value || text == "\\N" || text == "NULL" ? 1 : 0;
    } else if (own == below.kind && is_typed(column)) {
      ++votes.data;
      votes.corner_is_value = votes.corner_is_value || column == 0;
    } else if (recurs(row, column)) {
      ++recurring;
    } else if (is_typed(column)) {
      ++votes.header;
      votes.corner_is_name = votes.corner_is_name || column == 0;
    } else if (is_measure_kind(own)) {
      const bool is_at_home = below.has_measures || below.holds_codes;
      votes.weak_data += is_at_home || below.kind == ValueKind::kNull ? 1 : 0;
    } else if (starts_series(row, column)) {
      ++votes.weak_data;
    } else if (below.holds_codes) {
      ++(is_code(text) ? votes.weak_data : votes.weak_header);
    }
  }
  // Among many names, one may well be a value too.
  if (8 * recurring >= row.filled) votes.weak_data += recurring;
  return votes;
}

}  // namespace cleave::sniffing

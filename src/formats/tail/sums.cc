#include "formats/tail/sums.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "column/number_text.h"
#include "core/contains.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "formats/sample.h"

namespace cleave::tails {
namespace {

constexpr std::array kDecimalMarks{'.', ','};
constexpr std::size_t kSumBlockBytes = 4 << 20;
constexpr std::size_t kRowsOfLongTable = 100;
constexpr std::size_t kLinesPerTask = 2000;
// Rounded numbers need not add up to their rounded total, but they come this close.
constexpr long double kMostRoundingShare = 0.005;
constexpr std::size_t kPointsLostToRounding = 3;
// Averages, rates and shares stand beside the sums in a row of totals.
constexpr std::size_t kMostNumbersPerSum = 3;

struct Number {
  long double value = 0;
  int places = 0;
};

std::optional<Number> number_in(std::string_view text, char mark) {
  NumberText number;
  if (text.empty() || !number.parse(text, mark, {})) return std::nullopt;
  const std::optional<double> value = number.to_double();
  return value ? std::optional(Number{*value, number.scale()}) : std::nullopt;
}

std::optional<Number> number_in(const Cell& cell, char mark) {
  return cell.is_figure() ? number_in(cell.text, mark) : std::nullopt;
}

long double unit_of(int places) { return std::pow(10.0L, -places); }

// Whether `value` is written as `number`, give or take the error of adding binary fractions.
bool rounds_to(long double value, Number number) {
  constexpr long double kRelativeError = 1e-13;
  return std::abs(value - number.value) <=
         unit_of(number.places) / 2 + std::abs(value) * kRelativeError;
}

bool is_near(const ColumnSums::Sum& sum, Number number) {
  const long double rounding = std::sqrt(sum.addends) * unit_of(sum.places);
  return std::abs(sum.value - number.value) <=
         std::min(rounding, std::abs(number.value) * kMostRoundingShare);
}

std::size_t significant_digits(std::string_view text) {
  const std::size_t first = text.find_first_of("123456789");
  const std::string_view digits = text.substr(first, text.find_last_of("123456789") + 1 - first);
  return std::ranges::count_if(digits, [](char c) { return c >= '0' && c <= '9'; });
}

// Whether the number steps on from the two above it as they do, or doubles the last one.
bool continues_series(LastLines& lines, std::size_t index, std::size_t column, char mark) {
  std::vector<long double> above;
  lines.each_row_above(index, [&](const Line& row) {
    above.push_back(number_in(row[column], mark).value_or(Number()).value);
    return above.size() < 2;
  });
  const Number own = number_in((*lines.at(index))[column], mark).value_or(Number());
  return above.size() == 2 && (rounds_to(2 * above[0] - above[1], own) ||
                               (rounds_to(2 * above[0], own) && above[0] == 2 * above[1]));
}

void add_value(std::string_view text, ColumnSums::Readings& sums) {
  std::optional<Number> number;
  for (std::size_t mark = 0; mark < kDecimalMarks.size(); ++mark) {
    if (mark == 0 || contains_any(text, ".,")) number = number_in(text, kDecimalMarks.at(mark));
    if (!number) continue;
    ColumnSums::Sum& sum = sums.at(mark);
    sum = {sum.value + number->value, sum.count + 1, sum.addends + (number->value != 0 ? 1 : 0),
           std::max(sum.places, number->places)};
  }
}

// Adds the values that `records` have in the `wanted` columns.
void add_rows(std::span<const std::string_view> records, std::span<const std::size_t> wanted,
              const TailSearch& search, std::vector<ColumnSums::Readings>& columns) {
  const Dialect& dialect = search.layout.dialect;
  std::optional<ReferenceScanner> scanner;
  if (search.format.is_delimited) scanner.emplace(dialect);
  Record record;
  std::vector<std::string> fields;
  for (std::string_view text : records) {
    text = text.substr(0, text.find_last_not_of("\r\x1a") + 1);
    if (text.empty() || is_ignored(text, search.layout)) continue;
    if (scanner) {
      scanner->scan(text, 0, true, record);
    } else {
      fields = search.format.fields_of(text, search.layout);
    }
    for (const std::size_t column : wanted) {
      if (column >= (scanner ? record.fields.size() : fields.size())) break;
      std::string_view value = scanner ? record.fields[column].in(text) : fields[column];
      if (scanner && record.fields[column].quoted) {
        value = value.substr(dialect.quote.size(), value.size() - 2 * dialect.quote.size());
      }
      value = trim(value);
      if (std::ranges::count(search.options.in.nulls, value) == 0)
        add_value(value, columns[column]);
    }
  }
}

// Takes the whole records off the front of `text`.
std::vector<std::string_view> take_records(std::string_view& text, bool at_end,
                                           const TailSearch& search) {
  const Dialect& dialect = search.layout.dialect;
  const std::string_view record_end = record_end_of(search.layout);
  std::optional<ReferenceScanner> scanner;
  if (search.format.is_delimited) scanner.emplace(dialect, search.options.record_size_limit());
  std::vector<std::string_view> records;
  Record record;
  while (!text.empty()) {
    record.end = std::min(text.find(record_end), text.size());
    record.next = record.end + record_end.size();
    if (record.end == text.size() && !at_end) break;
    const auto has = [&](const std::string& mark) {
      return !mark.empty() && contains(text.substr(0, record.end), mark);
    };
    if (scanner && (has(dialect.quote) || has(dialect.escape))) {
      scanner->scan(text, 0, at_end, record);
      if (record.status == RecordStatus::kIncomplete) break;
    }
    records.push_back(text.substr(0, record.end));
    text.remove_prefix(std::min(record.next, text.size()));
  }
  return records;
}

void add_records(const std::vector<std::string_view>& records, std::span<const std::size_t> wanted,
                 const TailSearch& search, std::vector<ColumnSums::Readings>& columns) {
  std::vector<std::vector<ColumnSums::Readings>> parts(records.size() / kLinesPerTask + 1);
  parallel_for(parts.size() == 1 ? 1 : search.options.thread_count(), parts.size(),
               [&](std::size_t task) {
                 parts[task].resize(columns.size());
                 const std::size_t past = std::min(records.size(), (task + 1) * kLinesPerTask);
                 add_rows(std::span(records).first(past).subspan(task * kLinesPerTask), wanted,
                          search, parts[task]);
               });
  for (const auto& part : parts) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      std::ranges::transform(columns[column], part[column], columns[column].begin(),
                             [](const ColumnSums::Sum& one, const ColumnSums::Sum& other) {
                               return ColumnSums::Sum{
                                   one.value + other.value, one.count + other.count,
                                   one.addends + other.addends, std::max(one.places, other.places)};
                             });
    }
  }
}

// Calls `test` on each number of `row` that is not zero, under each decimal mark that reads it.
bool any_number(const Line& row, const auto& test) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    for (const char mark : kDecimalMarks) {
      const std::optional<Number> own = number_in(row[column], mark);
      if (own && own->value != 0 && test(column, mark, *own)) return true;
    }
  }
  return false;
}

// The sum of a column's last rows, under one decimal mark.
struct PartialSum {
  void add(const Cell& cell) {
    const std::optional<Number> number = number_in(cell, mark);
    has_other_mark = has_other_mark || (!number && cell.is_figure());
    if (!number || number->value == 0) return;
    value += number->value;
    ++addends;
  }
  [[nodiscard]] bool is_outgrown() const { return std::abs(value) > most; }

  std::size_t column = 0;
  char mark = '.';
  long double most = 0;
  long double value = 0;
  std::size_t addends = 0;
  bool has_other_mark = false;
};

// Requires: `sums` are in the order of their columns.
std::size_t count_columns(const std::vector<PartialSum>& sums) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < sums.size(); ++at) {
    count += at == 0 || sums[at].column != sums[at - 1].column ? 1 : 0;
  }
  return count;
}

}  // namespace

bool ColumnSums::may_be_sums(std::size_t index, std::size_t least, std::size_t patience) {
  std::vector<PartialSum> sums;
  any_number(*lines_.at(index), [&](std::size_t column, char mark, Number own) {
    const long double most = std::abs(own.value) * (1 + kMostRoundingShare) + unit_of(own.places);
    if (column < lines_.width) sums.push_back({column, mark, most});
    return false;
  });
  least = std::max(least, (count_columns(sums) + kMostNumbersPerSum - 1) / kMostNumbersPerSum);
  std::size_t seen = 0;
  lines_.each_row_above(index, [&](const Line& row) {
    ++seen;
    for (PartialSum& sum : sums) sum.add(row[sum.column]);
    std::erase_if(sums, [&](const PartialSum& sum) {
      return sum.has_other_mark || (seen >= patience && sum.is_outgrown());
    });
    return count_columns(sums) >= least;
  });
  std::erase_if(sums, [](const PartialSum& sum) { return sum.addends < 2 || sum.is_outgrown(); });
  return count_columns(sums) >= least;
}

bool ColumnSums::outweighs_long_table(std::size_t index) {
  return offset_ + kSumBlockBytes < lines_.search.end && may_be_sums(index, 1, kRowsOfLongTable) &&
         lines_.at(index + kRowsOfLongTable) != nullptr;
}

bool ColumnSums::add_up_to(std::uint64_t end) {
  const TailSearch& search = lines_.search;
  std::unique_ptr<Text> again;
  if (search.takes_samples_only && offset_ + kTailSearchBytes < search.end)
    throw SamplesNotEnough();
  if (!search.text.seekable() && offset_ + kTailSearchBytes < search.end) {
    if (!search.reopen) return false;
    again = search.reopen();
    if (!again) return false;
  }
  for (std::size_t size = kSumBlockBytes; offset_ < end;) {
    if (search.control != nullptr) search.control->throw_if_cancelled();
    if (again) again->release(offset_);
    const std::uint64_t left = end - offset_;
    const std::string block =
        read_range(again ? *again : search.text, offset_, std::min<std::uint64_t>(size, left));
    if (block.size() < std::min<std::uint64_t>(size, left)) return false;
    std::string_view rest = block;
    add_records(take_records(rest, size >= left, search), wanted_, search, columns_);
    offset_ += block.size() - rest.size();
    if (rest.size() == block.size()) size *= 2;
    if (size > 4 * (search.options.record_size_limit() + kSumBlockBytes)) return false;
  }
  return true;
}

SumEvidence ColumnSums::compare(std::size_t index) {
  const Line& row = *lines_.at(index);
  SumEvidence evidence;
  if (!any_number(row, [](auto...) { return true; })) return evidence;
  for (std::size_t column = 0; columns_.empty() && column < lines_.width; ++column) {
    const auto has_number = [&](const Line& above) {
      return number_in(above[column], '.') || number_in(above[column], ',');
    };
    if (has_number(row) || lines_.any_row_above(index, has_number)) wanted_.push_back(column);
  }
  columns_.resize(lines_.width);
  if (!add_up_to(row.begin)) return {.is_unknown = true};
  for (std::size_t column = 0; column < lines_.width; ++column) {
    const Readings& sums = columns_[column];
    SumEvidence best;
    for (std::size_t at = 0; at < kDecimalMarks.size(); ++at) {
      const Sum& sum = sums.at(at);
      const std::optional<Number> own = number_in(row[column], kDecimalMarks.at(at));
      if (!own || own->value == 0) continue;
      best.numbers = 1;
      if (sum.addends < 2 || sum.count < sums.at(1 - at).count) continue;
      if (rounds_to(sum.value / sum.count, *own)) best.means = 1;
      if (rounds_to(sum.value / 2, *own)) best.half_sums = 1;
      if (!rounds_to(sum.value, *own) && !is_near(sum, *own)) continue;
      best.sums = 1;
      if (continues_series(lines_, index, column, kDecimalMarks.at(at))) continue;
      const bool is_exact = rounds_to(sum.value, {own->value, std::max(own->places, sum.places)});
      const std::size_t points = significant_digits(row[column].text) + sum.addends - 2;
      best.points = points - (is_exact ? 0 : std::min(points, kPointsLostToRounding));
    }
    evidence = {evidence.numbers + best.numbers, evidence.sums + best.sums,
                evidence.points + best.points, evidence.half_sums + best.half_sums,
                evidence.means + best.means};
  }
  return evidence;
}

bool is_subtotal(LastLines& lines, std::size_t index) {
  return any_number(*lines.at(index), [&](std::size_t column, char mark, Number own) {
    long double sum = 0;
    std::size_t addends = 0;
    bool is_met = false;
    lines.each_row_above(index, [&](const Line& row) {
      const long double value = number_in(row[column], mark).value_or(Number()).value;
      sum += value;
      addends += value != 0 ? 1 : 0;
      is_met = addends >= 2 && rounds_to(sum, own);
      return !is_met;
    });
    return is_met;
  });
}

bool carries_on(const std::vector<const Line*>& rows) {
  constexpr std::size_t kMostRowsBetween = 4;
  if (rows.size() < 2 || rows.size() > kMostRowsBetween + 2) return false;
  return any_number(*rows.back(), [&](std::size_t column, char mark, Number own) {
    const auto value = [&](std::size_t at) {
      return number_in((*rows[at])[column], mark).value_or(Number()).value;
    };
    for (std::size_t signs = 0; signs < std::size_t{1} << (rows.size() - 2); ++signs) {
      long double sum = value(0);
      for (std::size_t at = 1; at + 1 < rows.size(); ++at) {
        sum += (signs >> (at - 1) & 1) != 0 ? -value(at) : value(at);
      }
      if (value(0) != 0 && rounds_to(sum, own)) return true;
    }
    return false;
  });
}

}  // namespace cleave::tails

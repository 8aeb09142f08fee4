#include "contract/spec/trailer.h"

#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "column/cleaner.h"
#include "contract/rows/row_plan.h"
#include "contract/rows/row_stats.h"
#include "core/strings.h"
#include "formats/format.h"
#include "read/spellings.h"
#include "sql/provenance.h"
#include "types/types.h"

namespace cleave {
namespace {

constexpr std::size_t kMostShownOfLine = 80;

// What a stated sum may mean. A sender may write it plainly or as the column's values, so it is
// read both before and after the column's cleaning. `mark` settles `1.234`.
std::vector<Figure> stated_sum(std::string_view text, const std::string& column,
                               const Contract& contract, const std::string& mark) {
  if (trim(text).empty()) return {Figure()};  // As databases write the sum of no rows.
  const auto read = [&](std::string_view number) {
    const std::vector<Figure> figures = figures_of(number, mark);
    return figures.empty() ? figures_of(number, decimal_marks(contract.reading)) : figures;
  };
  std::vector<Figure> figures = read(text);
  const auto rules = std::ranges::find(contract.columns, column, &ColumnRules::name);
  if (rules != contract.columns.end() && rules->cleaner) {
    std::string scratch;
    std::ranges::copy(read(rules->cleaner->clean(text, scratch).value_or("")),
                      std::back_inserter(figures));
  }
  return figures;
}

// What the file has in place of the sum that its trailer states, or nothing if they agree.
std::string sum_found(const Totals& totals, const std::string& column,
                      const std::vector<Figure>& stated) {
  if (totals.unsummed_line > 0) {
    return fmt::format("no sum of {}, since the record on line {} cannot be read", column,
                       totals.unsummed_line);
  }
  const Sum sum = totals.sum_of(column);
  if (std::ranges::any_of(stated, [&](const Figure& figure) { return sum.is(figure); })) return "";
  return fmt::format("a sum of {} in {}", sum.text(stated.empty() ? 2 : stated[0].places), column);
}

}  // namespace

Trailer::Trailer(Setting pattern)
    : setting_(std::move(pattern)), pattern_(std::make_unique<RE2>(setting_.text, RE2::Quiet)) {
  if (!pattern_->ok()) {
    setting_.refuse(fmt::format("this is no RE2 pattern: {}", visible(pattern_->error())));
  }
}

Trailer::~Trailer() = default;

std::vector<int> Trailer::summed_columns(const arrow::Schema& schema) const {
  std::vector<std::string> names = schema.field_names();
  names.resize(names.size() - sql::kProvenanceColumns);
  std::vector<int> columns;
  for (const auto& [number, group] : pattern_->CapturingGroupNames()) {
    if (group == kRowsGroup || names.empty()) continue;
    auto name = std::ranges::find(names, group);
    if (name == names.end()) {
      name = std::ranges::find_if(names, [&](const std::string& column) {
        return equals_ignoring_case(group_name_for(column), group);
      });
    }
    if (name == names.end()) {
      setting_.refuse(fmt::format(
          "the group '{}' names no column that is read from the feed; the nearest is '{}'. To "
          "sum a column that `extra_columns` leaves out, add it to `schema`. The count of records "
          "is called `rows`, and a group without a name is not checked",
          visible(group), visible(nearest(group, names))));
    }
    columns.push_back(static_cast<int>(name - names.begin()));
    if (const arrow::DataType& type = *schema.field(columns.back())->type(); !can_be_summed(type)) {
      setting_.refuse(fmt::format("the group '{}' stands for a sum, but its column is a {}",
                                  visible(group), type_name(type)));
    }
  }
  return columns;
}

std::optional<std::vector<std::string_view>> Trailer::groups_in(const SkippedFooter& footer) const {
  if (footer.lines.empty()) return std::nullopt;
  std::vector<std::string_view> groups(pattern_->NumberOfCapturingGroups() + 1);
  const std::string& line = footer.lines.back();
  // Files with fixed widths pad the line.
  for (const std::size_t size : {line.size(), line.find_last_not_of(" \t") + 1}) {
    if (pattern_->Match(line, 0, size, RE2::ANCHOR_BOTH, groups.data(),
                        static_cast<int>(groups.size()))) {
      return groups;
    }
  }
  return std::nullopt;
}

std::optional<Mismatch> Trailer::compare(const SkippedFooter& footer, const Totals& totals,
                                         std::span<const std::string> columns,
                                         const Contract& contract,
                                         const Spellings& spellings) const {
  const auto groups = groups_in(footer);
  if (!groups) {
    return Mismatch{"no trailer at its end, so it may be cut short",
                    fmt::format("a last line that matches '{}'",
                                shortened(setting_.written, kMostShownOfLine))};
  }
  std::vector<std::string> found;
  std::vector<std::string> stated;
  auto column = columns.begin();
  for (const auto& [number, group] : pattern_->CapturingGroupNames()) {
    const bool is_rows = group == kRowsGroup;
    const std::string& name = is_rows || column == columns.end() ? group : *column++;
    const std::string_view text = (*groups)[number];
    if (text.data() == nullptr || (is_rows && totals.is_count(text))) continue;
    const std::string mark =
        settled_mark(spellings, dialect_name(footer.layout, contract.reading), name);
    std::string own = is_rows ? counted(totals.records, "record")
                              : sum_found(totals, name, stated_sum(text, name, contract, mark));
    if (own.empty()) continue;
    found.push_back(std::move(own));
    stated.push_back(visible(trim(text), kMostShownOfLine));
  }
  if (found.empty()) return std::nullopt;
  return Mismatch{fmt::format("{}", fmt::join(found, " and ")),
                  fmt::format("{}, as its trailer states", fmt::join(stated, " and "))};
}

std::string group_name_for(std::string column) {
  RE2::GlobalReplace(&column, R"([^\pL\p{Nd}_]+)", "_");
  return column;
}

void add_trailer(Contract& contract) {
  const Setting& trailer = contract.settings["trailer"];
  if (!trailer) return;
  Options& reading = contract.reading;
  if (reading.from == "framed") trailer.refuse("framed records have no last line");
  if (reading.limit)
    trailer.refuse("a trailer is about the whole file, so format.limit cannot be used");
  contract.trailer = std::make_shared<const Trailer>(trailer["pattern"]);
  reading.skip_footer = std::max<std::uint64_t>(reading.skip_footer.value_or(0), 1);
  // Otherwise the columns are known only when the read starts.
  if (contract.extra_columns != ExtraColumns::kKeep) {
    std::ignore = contract.trailer->summed_columns(*declared_schema(contract));
  }
}

bool ends_in_trailer(const Contract& contract, Input& input, const Control* control) {
  if (!contract.trailer) return false;
  try {
    return contract.trailer->matches(find_skipped_footer(input, contract.reading, control));
  } catch (const Error& fault) {
    if (fault.kind() != ErrorKind::kData) throw;
    return false;
  }
}

}  // namespace cleave

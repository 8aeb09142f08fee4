#include "read/spellings.h"

#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

#include "core/serialization.h"
#include "core/strings.h"
#include "read/typing.h"

namespace cleave {

void each_member(auto& visit, TextHints& hints) { visit(hints.remembered, hints.delimiters); }

namespace {

constexpr std::string_view kMarkPrefix = "decimal:";
constexpr std::string_view kOrderPrefix = "date_order:";
constexpr std::string_view kCurrencyPrefix = "currency:";
constexpr std::string_view kSignsPrefix = "signs:";
constexpr std::string_view kFormulasKey = "formulas";
/// By the two bits of `Dress::kProofs`.
constexpr std::array<std::string_view, 4> kProofNames = {"", "+", "()", "+()"};
constexpr std::string_view kWeakComma = ",?";
constexpr std::string_view kHintsKey = "cleave.hints";
constexpr std::array<std::string_view, 4> kOrderNames = {"", "dmy", "mdy", "m.d.y"};

/// By the two bits of `Evidence::kDoubtsBoth`.
using DoubtNames = std::array<std::string_view, 4>;
constexpr DoubtNames kMarkDoubts = {"", "not .", "not ,", "?"};
constexpr DoubtNames kOrderDoubts = {"", "not dmy", "not mdy", "?"};
constexpr int kDoubtShift = std::countr_zero(unsigned{Evidence::kDoubtsBoth});

/// How messages speak of a spelling.
struct Words {
  std::string_view phrase;
  std::string_view setting;
  std::string_view initial;  ///< What its remembered values start with.
};
constexpr Words kPointWords{"a decimal point", "decimal: \".\"", "."};
constexpr Words kCommaWords{"a decimal comma", "decimal: \",\"", ","};
constexpr Words kDayWords{"the day first", "date_order: dmy", "d"};
constexpr Words kMonthWords{"the month first", "date_order: mdy", "m"};

struct Contrast {
  std::string_view noun;
  std::string_view prefix;
  Words kept;
  Words found;
};

Contrast contrast_with(Spelling remembered) {
  if (remembered.mark == '.') return {"number", kMarkPrefix, kPointWords, kCommaWords};
  if (remembered.mark == ',') return {"number", kMarkPrefix, kCommaWords, kPointWords};
  if (remembered.order == DateSpelling::kDayFirst) {
    return {"date", kOrderPrefix, kDayWords, kMonthWords};
  }
  return {"date", kOrderPrefix, kMonthWords, kDayWords};
}

std::string mark_key(std::string_view dialect, std::string_view path) {
  return fmt::format("{}{}:{}", kMarkPrefix, dialect, path);
}

std::string order_key(std::string_view dialect, std::string_view path) {
  return fmt::format("{}{}:{}", kOrderPrefix, dialect, path);
}

std::string column_key(std::string_view prefix, std::string_view path) {
  return fmt::format("{}{}", prefix, path);
}

std::string_view order_name(DateSpelling order) {
  return kOrderNames.at(static_cast<std::size_t>(order));
}

/// A backslash tells a dot within a name from one between names.
std::string escaped_name(std::string_view name) {
  std::string escaped;
  for (const char letter : name) {
    if (letter == '.' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string column_path(std::string_view name) { return escaped_name(lower_case(name)); }

std::string part_path(const std::string& whole, const ColumnSpec& part) {
  return whole + '.' + escaped_name(part.name);
}

std::string_view value_of(const Spellings& spellings, const std::string& key) {
  const auto found = spellings.find(key);
  return found == spellings.end() ? std::string_view() : found->second;
}

/// Where `name` stands among `names`, or 0.
unsigned place_of(std::string_view name, const std::array<std::string_view, 4>& names) {
  return static_cast<unsigned>(std::ranges::find(names, name) - names.begin()) % names.size();
}

Spelling look_up(const Spellings& spellings, std::string_view dialect, std::string_view path) {
  const std::string_view mark = value_of(spellings, mark_key(dialect, path));
  const std::string_view order = value_of(spellings, order_key(dialect, path));
  return {.mark = mark.starts_with('.') || mark.starts_with(',') ? mark[0] : '\0',
          .order = static_cast<DateSpelling>(place_of(order, kOrderNames)),
          .is_comma_guessed = mark == kWeakComma,
          .currency = currency_with_sign(value_of(spellings, column_key(kCurrencyPrefix, path))),
          .proofs = static_cast<std::uint8_t>(
              place_of(value_of(spellings, column_key(kSignsPrefix, path)), kProofNames))};
}

/// A given spelling replaces the opposite one only if a value shows that the column has changed.
void watch_options(const ValueSettings& given, Spelling earlier, Evidence& evidence) {
  using enum Evidence::Use;
  if (given.mark != 0 && (given.mark != earlier.mark || earlier.is_comma_guessed)) {
    evidence.wanted_of_mark =
        earlier.mark == 0 || earlier.mark == given.mark ? kAmbiguous : kUnambiguous;
  }
  if (given.order == DateSpelling::kPlain) return;
  if (earlier.order == DateSpelling::kPlain) {
    evidence.wanted_of_order = kAmbiguous;
  } else if ((given.order == DateSpelling::kDayFirst) !=
             (earlier.order == DateSpelling::kDayFirst)) {
    evidence.wanted_of_order = kUnambiguous;
  }
}

/// The paths of the columns that have a decimal comma in any dialect.
std::set<std::string> paths_with_commas(const Spellings& spellings) {
  std::set<std::string> paths;
  for (const auto& [key, value] : spellings) {
    if (!key.starts_with(kMarkPrefix) || !value.starts_with(',')) continue;
    paths.insert(key.substr(key.find(':', kMarkPrefix.size()) + 1));
  }
  return paths;
}

/// Gives a column the spelling that the table remembers for one dialect.
void add_remembered(const Plan& plan, std::string_view dialect,
                    const std::set<std::string>& with_commas, const ColumnSpec& column,
                    const std::string& path, Evidence& evidence) {
  for (std::size_t at = 0; at < column.parts.size(); ++at) {
    add_remembered(plan, dialect, with_commas, column.parts[at], part_path(path, column.parts[at]),
                   evidence.parts[at]);
  }
  if (!column.parts.empty()) return;
  const Spelling earlier = look_up(plan.spellings, dialect, path);
  evidence.remember(column, earlier);
  const Options& options = plan.job.options;
  if (options.decimal || options.thousands || !options.date_order.empty())
    watch_options(*column.settings, earlier, evidence);
  evidence.signs |= (place_of(value_of(plan.spellings, mark_key(dialect, path)), kMarkDoubts) |
                     place_of(value_of(plan.spellings, order_key(dialect, path)), kOrderDoubts))
                    << kDoubtShift;
  if (earlier.mark == 0 && with_commas.contains(path)) evidence.signs |= Evidence::kCommaElsewhere;
}

/// What to remember of a spelling called `name` that an option gave. Empty for no change.
std::string_view as_given(std::string_view name, Evidence::Use use, Evidence::Use wanted) {
  if (use == Evidence::Use::kNone || wanted == Evidence::Use::kNone) return "";
  // The column now has values that were read either way, and none that tells which is right.
  return use < wanted ? kMarkDoubts.back() : name;
}

std::string_view doubt_name(const Evidence& evidence, const DoubtNames& names) {
  return names.at((evidence.signs & Evidence::kDoubtsBoth) >> kDoubtShift);
}

/// What to remember of a column of numbers. Empty for no change.
std::string_view used_mark(const ValueParser& parser, const Evidence& evidence,
                           const DialectGroup& group, char given_mark) {
  if (parser.mark == 0) return doubt_name(evidence, kMarkDoubts);
  const std::string_view name = parser.mark == ',' ? "," : ".";
  if (parser.settings->mark == 0) {
    const bool is_weak = parser.is_comma_guessed && group.delimiters.find(',') != std::string::npos;
    return is_weak ? kWeakComma : name;
  }
  // JSON numbers always have a point, which says nothing about the feed's text.
  if (parser.mark != given_mark) return "";
  const bool has_marks = (evidence.signs & (Evidence::kHasPoint | Evidence::kHasComma)) != 0;
  const auto seen = has_marks ? Evidence::Use::kAmbiguous : Evidence::Use::kNone;
  return as_given(name, std::max(evidence.use, seen), evidence.wanted_of_mark);
}

/// The same for a column of dates or timestamps.
std::string_view used_order(const ValueParser& parser, const Evidence& evidence) {
  if (parser.spelling == DateSpelling::kPlain) return doubt_name(evidence, kOrderDoubts);
  const std::string_view name = order_name(parser.spelling);
  if (parser.settings->order == DateSpelling::kPlain) return name;
  // Only dates with dots can tell that those have the month first too.
  if (evidence.wanted_of_order == Evidence::Use::kNone &&
      parser.spelling == DateSpelling::kDottedMonthFirst) {
    return name;
  }
  return as_given(name, evidence.use, evidence.wanted_of_order);
}

/// The signs that a column of inferred numbers has proven, so that later loads need not.
std::string_view used_proofs(const Dress& dress) {
  const bool has_plus = dress.has(Dress::kPlus | Dress::kProvesPlus);
  const bool has_accounting = dress.has(Dress::kAccounting | Dress::kProvesAccounting);
  return kProofNames.at((has_plus ? Dress::kProvesPlus : 0U) |
                        (has_accounting ? Dress::kProvesAccounting : 0U));
}

/// Earlier releases stored `="007"` as it is. Their tables go on doing so, or the same code would
/// have two spellings in one column.
bool keeps_formulas(const Plan& plan) {
  return !plan.job.expected.empty() && !plan.spellings.contains(std::string(kFormulasKey));
}

void add_used(const ColumnSpec& column, const Evidence& evidence, const ColumnDecision& decision,
              const DialectGroup& group, const std::string& path, char given_mark,
              Spellings& spellings) {
  for (std::size_t at = 0; at < column.parts.size(); ++at) {
    add_used(column.parts[at], evidence.parts[at], decision.parts[at], group,
             part_path(path, column.parts[at]), given_mark, spellings);
  }
  const auto keep = [&](const std::string& key, std::string_view value) {
    if (!value.empty()) spellings[key] = value;
  };
  const ValueParser& parser = decision.parser;
  if (parser.is_number()) {
    keep(mark_key(group.name, path), used_mark(parser, evidence, group, given_mark));
    keep(column_key(kCurrencyPrefix, path), currency_sign(evidence.dress.currency));
    if (!column.declared) keep(column_key(kSignsPrefix, path), used_proofs(evidence.dress));
  } else if (parser.is_time() && parser.spelling == DateSpelling::kFormatted) {
    spellings.erase(order_key(group.name, path));
  } else if (parser.is_time()) {
    keep(order_key(group.name, path), used_order(parser, evidence));
  }
}

/// The path of `part`, if it is `column`, whose path is `path`, or lies within it. Otherwise empty.
std::string path_to(const ColumnSpec& part, const ColumnSpec& column, const std::string& path) {
  if (&part == &column) return path;
  for (const ColumnSpec& inner : column.parts) {
    std::string found = path_to(part, inner, part_path(path, inner));
    if (!found.empty()) return found;
  }
  return "";
}

/// `path` is where `column` is remembered. An option holds for all columns, so the advice has none
/// that would change the meaning of another.
Flaw contradiction(const Spellings& spellings, std::string_view dialect, std::string_view path,
                   std::string column, Spelling remembered) {
  const Contrast contrast = contrast_with(remembered);
  const std::string prefix = fmt::format("{}{}:", contrast.prefix, dialect);
  const auto others_with = [&](const Words& words) {
    std::vector<std::string> names;
    for (const auto& [key, value] : spellings) {
      if (key.starts_with(prefix) && key.substr(prefix.size()) != path &&
          value.starts_with(words.initial)) {
        names.push_back(fmt::format("'{}'", key.substr(prefix.size())));
      }
    }
    return names;
  };
  const std::string_view option = contrast.prefix.substr(0, contrast.prefix.size() - 1);
  const std::vector<std::string> alike = others_with(contrast.kept);
  const std::vector<std::string> unlike = others_with(contrast.found);
  std::string advice =
      alike.empty()
          ? advice_on_change(contrast.found.setting)
          : fmt::format(
                "Ask the sender to correct the file. `format.{}` cannot accept a change of this "
                "column alone, since it would also change the meaning of {}. Only if all of them "
                "have changed for good, load any older files first, and then this one alone with "
                "that setting.",
                option, some_of(alike));
  advice += unlike.empty()
                ? fmt::format(
                      " If only single values are wrong, load it alone with `format: {{{}}}` and a "
                      "declared type, which makes bad records of them.",
                      contrast.kept.setting)
                : fmt::format(
                      " If only single values are wrong, they must be corrected in the file: a "
                      "setting that made bad records of them would misread {}, with {}.",
                      some_of(unlike), contrast.found.phrase);
  return {.reason = fmt::format("column '{}' has a {} with {}, but the feed's earlier ones had {}",
                                visible(column), contrast.noun, contrast.found.phrase,
                                contrast.kept.phrase),
          .advice = std::move(advice),
          .column = std::move(column),
          .is_fatal = true,
          .is_contradiction = true};
}

}  // namespace

std::string settled_mark(const Spellings& spellings, std::string_view dialect,
                         std::string_view column) {
  const char mark = look_up(spellings, dialect, column_path(column)).mark;
  return mark == 0 ? "" : std::string(1, mark);
}

std::vector<Evidence> first_evidence(const Plan& plan, const DialectGroup& group) {
  std::vector<Evidence> evidence(plan.specs.size());
  std::ranges::transform(plan.specs, evidence.begin(), Evidence::start);
  if (!plan.job.spellings) return evidence;
  const std::set<std::string> with_commas = paths_with_commas(plan.spellings);
  for (std::size_t at = 0; at < evidence.size(); ++at) {
    add_remembered(plan, group.name, with_commas, plan.specs[at], column_path(plan.specs[at].name),
                   evidence[at]);
    evidence[at].keeps_formulas = keeps_formulas(plan);
  }
  return evidence;
}

void add_used_spellings(const Plan& plan, const Typing& typing, Spellings& spellings) {
  const char given_mark = plan.settings->mark;
  if (!keeps_formulas(plan)) spellings[std::string(kFormulasKey)] = "read";
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    if (plan.groups[group].first_file.empty()) continue;
    for (std::size_t at = 0; at < plan.specs.size(); ++at) {
      add_used(plan.specs[at], typing.evidence[group][at], typing.decisions[group][at],
               plan.groups[group], column_path(plan.specs[at].name), given_mark, spellings);
    }
  }
}

void settle_layout_orders(Plan& plan) {
  const Options& options = plan.job.options;
  if (!plan.job.spellings || !options.date_order.empty()) return;
  std::string settled_by;
  for (const Source& source : plan.sources) {
    const Layout& layout = source.shape->layout;
    if (!layout.date_order) continue;
    const auto& [column, is_day_first] = *layout.date_order;
    const std::string dialect = dialect_name(layout, options);
    const std::string& name = source.input->name();
    const Spelling earlier = look_up(plan.spellings, dialect, column);
    if (earlier.order == DateSpelling::kPlain) {
      plan.spellings[order_key(dialect, column)] =
          order_name(is_day_first ? DateSpelling::kDayFirst : DateSpelling::kMonthFirst);
      settled_by = name;
      continue;
    }
    if (is_day_first == (earlier.order == DateSpelling::kDayFirst)) continue;
    if (!settled_by.empty()) {
      // Either file may be the wrong one, so the error names neither as its file.
      const Contrast contrast = contrast_with(earlier);
      throw Error(ErrorKind::kRefused,
                  fmt::format("{} has dates with {}, but {} has them with {}. Ask the sender which "
                              "is right, and load each file alone with its `format.date_order`.",
                              visible(settled_by), contrast.kept.phrase, visible(name),
                              contrast.found.phrase));
    }
    const Flaw flaw = contradiction(plan.spellings, dialect, column, column, earlier);
    throw Error(ErrorKind::kRefused,
                fmt::format("{}: {}. {}", visible(name), flaw.reason, flaw.advice),
                {.file = name, .column = flaw.column});
  }
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 4;
  std::string text;
  for (std::size_t at = 0; at < std::min(names.size(), kShown); ++at) {
    if (at > 0) text += at + 1 == names.size() ? " and " : ", ";
    text += visible(names[at]);
  }
  return names.size() <= kShown ? text : fmt::format("{} and {} more", text, names.size() - kShown);
}

Flaw contradiction(const Plan& plan, const DialectGroup& group, const ColumnSpec& column,
                   const ColumnSpec& part, Spelling remembered) {
  return contradiction(plan.spellings, group.name, path_to(part, column, column_path(column.name)),
                       &part == &column ? column.name : column.name + '.' + part.name, remembered);
}

Flaw other_currency(const ColumnSpec& column, Currency kept, Currency found) {
  return {.reason =
              fmt::format("column '{}' has an amount in {}, but the feed's earlier ones were in {}",
                          visible(column.name), currency_sign(found), currency_sign(kept)),
          .advice =
              "Ask the sender to correct the file, or load it into another table. If both "
              "signs mean one currency, remove them with the column's `cleaning_rules`.",
          .column = column.name,
          .is_fatal = true,
          .is_contradiction = true};
}

void add_currencies(const Plan& plan, const Typing& typing, std::vector<std::string>& assumptions) {
  std::map<Currency, std::vector<std::string>> columns;
  for (std::size_t at = 0; at < plan.specs.size(); ++at) {
    const Currency currency = typing.dress(at).currency;
    if (currency == 0 || !typing.decisions[0][at].parser.is_number()) continue;
    columns[currency].push_back(fmt::format("'{}'", plan.specs[at].name));
  }
  for (const auto& [currency, names] : columns) {
    assumptions.push_back(
        fmt::format("amounts in {} for {}", currency_sign(currency), some_of(names)));
  }
}

std::shared_ptr<arrow::Field> with_hints(std::shared_ptr<arrow::Field> field, const Plan& plan,
                                         const Typing& typing, std::size_t at) {
  const ColumnSpec& column = plan.specs[at];
  if (!plan.job.spellings || column.declared || !column.expected ||
      field->type()->id() != arrow::Type::STRING || column.expected->id() == arrow::Type::STRING) {
    return field;
  }
  // The hints' user cannot tell which dialect a value came from, so they must hold for all.
  TextHints hints{typing.evidence[0][at].remembered};
  bool had_commas = false;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    const Evidence& evidence = typing.evidence[group][at];
    if (evidence.remembered != hints.remembered) hints.remembered = {};
    hints.delimiters += plan.groups[group].delimiters;
    had_commas = had_commas || evidence.remembered.mark == ',' ||
                 (evidence.signs & Evidence::kCommaElsewhere) != 0;
  }
  // With a semicolon among the delimiters, 1.234 counts as ambiguous.
  if (had_commas) hints.delimiters += ';';
  return field->WithMetadata(
      arrow::key_value_metadata({std::string(kHintsKey)}, {pack(std::move(hints))}));
}

TextHints hints_of(const arrow::Field& field) {
  const int at = field.metadata() ? field.metadata()->FindKey(kHintsKey) : -1;
  return at < 0 ? TextHints() : unpack<TextHints>(field.metadata()->value(at));
}

}  // namespace cleave

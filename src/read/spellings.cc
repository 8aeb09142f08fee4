#include "read/spellings.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/archive.h"
#include "core/strings.h"
#include "read/dialects.h"
#include "read/log/grammar.h"
#include "read/typing.h"

namespace cleave {

void each_member(auto& visit, TextHints& hints) { visit(hints.remembered, hints.delimiters); }

namespace {

constexpr std::string_view kMarkPrefix = "decimal:";
constexpr std::string_view kHintsKey = "cleave.hints";
constexpr std::array<std::string_view, 4> kOrderNames = {"", "dmy", "mdy", "m.d.y"};

std::string mark_key(std::string_view dialect, std::string_view path) {
  return fmt::format("{}{}:{}", kMarkPrefix, dialect, path);
}

std::string order_key(std::string_view dialect, std::string_view path) {
  return fmt::format("date_order:{}:{}", dialect, path);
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

std::string part_path(const std::string& whole, const ColumnPrior& part) {
  return whole + '.' + escaped_name(part.name);
}

Spelling look_up(const Spellings& spellings, std::string_view dialect, std::string_view path) {
  Spelling spelling;
  if (const auto mark = spellings.find(mark_key(dialect, path)); mark != spellings.end()) {
    spelling.mark = mark->second == "," ? ',' : '.';
  }
  if (const auto order = spellings.find(order_key(dialect, path)); order != spellings.end()) {
    const auto place = std::ranges::find(kOrderNames, order->second) - kOrderNames.begin();
    if (place < std::ssize(kOrderNames)) spelling.order = static_cast<DateSpelling>(place);
  }
  return spelling;
}

/// Hands what is remembered of one dialect to its columns.
class Reminder {
 public:
  Reminder(const Spellings& spellings, std::string_view dialect)
      : spellings_(spellings), dialect_(dialect) {
    for (const auto& [key, value] : spellings) {
      if (!key.starts_with(kMarkPrefix) || value != ",") continue;
      paths_with_commas_.insert(key.substr(key.find(':', kMarkPrefix.size()) + 1));
    }
  }

  void remind(const ColumnPrior& column, const std::string& path, Evidence& evidence) const {
    for (std::size_t at = 0; at < column.parts.size(); ++at) {
      remind(column.parts[at], part_path(path, column.parts[at]), evidence.parts[at]);
    }
    if (!column.parts.empty()) return;
    const Spelling earlier = look_up(spellings_, dialect_, path);
    evidence.remember(column, earlier);
    if (earlier.mark == 0 && paths_with_commas_.contains(path)) {
      evidence.signs |= Evidence::kCommaElsewhere;
    }
  }

 private:
  const Spellings& spellings_;
  std::string_view dialect_;
  std::set<std::string> paths_with_commas_;
};

void add_used(const ColumnPrior& column, const Verdict& verdict, std::string_view dialect,
              const std::string& path, char given_mark, Spellings& spellings) {
  for (std::size_t at = 0; at < column.parts.size(); ++at) {
    add_used(column.parts[at], verdict.parts[at], dialect, part_path(path, column.parts[at]),
             given_mark, spellings);
  }
  const Reading& reading = verdict.reading;
  if (reading.is_number() && reading.mark != 0) {
    const std::string key = mark_key(dialect, path);
    // Under a given mark nobody looks whether the values use it, and integers seldom do. The point
    // of JSON's own numbers is no choice of the feed's.
    const bool is_given = reading.mark == given_mark &&
                          (!arrow::is_integer(reading.type->id()) || spellings.contains(key));
    if (column.settings->mark == 0 || is_given) spellings[key] = reading.mark;
  } else if (reading.is_time() && reading.spelling == DateSpelling::kFormatted) {
    spellings.erase(order_key(dialect, path));
  } else if (reading.is_time() && reading.spelling != DateSpelling::kPlain) {
    spellings[order_key(dialect, path)] = order_name(reading.spelling);
  }
}

}  // namespace

std::vector<Evidence> first_evidence(const Plan& plan, const DialectGroup& group) {
  std::vector<Evidence> evidence(plan.priors.size());
  std::ranges::transform(plan.priors, evidence.begin(), Evidence::start);
  if (plan.spellings.empty()) return evidence;
  const Reminder reminder(plan.spellings, group.name);
  for (std::size_t at = 0; at < evidence.size(); ++at) {
    reminder.remind(plan.priors[at], column_path(plan.priors[at].name), evidence[at]);
  }
  return evidence;
}

void add_used_spellings(const Plan& plan, const Typing& typing, Spellings& spellings) {
  const char given_mark = ValueSettings::from(plan.job.options).mark;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    if (plan.groups[group].first_file.empty()) continue;
    for (std::size_t at = 0; at < plan.priors.size(); ++at) {
      add_used(plan.priors[at], typing.verdicts[group][at], plan.groups[group].name,
               column_path(plan.priors[at].name), given_mark, spellings);
    }
  }
}

void settle_log_order(Plan& plan) {
  const Options& options = plan.job.options;
  if (!plan.job.spellings || !options.date_order.empty()) return;
  const std::string_view column = kLogColumns[kLogTime];
  for (const Source& source : plan.sources) {
    const Layout& layout = source.shape->layout;
    if (layout.syntax != Syntax::kTextLog) continue;
    const LogGrammar grammar = unpack_grammar(layout.detail);
    if (!grammar.has_ordered_dates) continue;
    const bool is_day_first = grammar.clock.order == ClockRules::Order::kDayFirst;
    const std::string dialect = dialect_name(layout, options);
    plan.spellings.emplace(
        order_key(dialect, column),
        order_name(is_day_first ? DateSpelling::kDayFirst : DateSpelling::kMonthFirst));
    const Spelling earlier = look_up(plan.spellings, dialect, column);
    if (is_day_first == (earlier.order == DateSpelling::kDayFirst)) continue;
    const Flaw flaw = contradiction(column, earlier);
    throw Error(ErrorKind::kRefused,
                fmt::format("{}: {}. {}", visible(source.input->name()), flaw.reason, flaw.advice),
                {.file = source.input->name(), .column = flaw.column});
  }
}

std::string advice_on_change(std::string_view setting) {
  return fmt::format(
      "Ask the sender to correct the file. If the feed has changed for good, load any older files "
      "first, and then this one alone with `format: {{{}}}`, which holds for all columns. The "
      "table "
      "keeps its rows and remembers the change, so later loads need no setting.",
      setting);
}

Flaw contradiction(std::string_view column, Spelling remembered) {
  struct Words {
    std::string_view phrase;
    std::string_view setting;
  };
  Words kept{"a decimal point", "decimal: \".\""};
  Words found{"a decimal comma", "decimal: \",\""};
  if (remembered.mark == 0) {
    kept = {"the month first", "date_order: mdy"};
    found = {"the day first", "date_order: dmy"};
  }
  if (remembered.mark == 0 ? remembered.order == DateSpelling::kDayFirst : remembered.mark == ',') {
    std::swap(kept, found);
  }
  return {.reason = fmt::format("column '{}' has a {} with {}, but the feed's earlier ones had {}",
                                visible(column), remembered.mark == 0 ? "date" : "number",
                                found.phrase, kept.phrase),
          .advice = fmt::format("{} If only single values are wrong, load it alone with `format: "
                                "{{{}}}` and a declared type, which makes bad records of them.",
                                advice_on_change(found.setting), kept.setting),
          .column = std::string(column),
          .is_fatal = true,
          .is_contradiction = true};
}

std::shared_ptr<arrow::Field> with_hints(std::shared_ptr<arrow::Field> field, const Plan& plan,
                                         const Typing& typing, std::size_t at) {
  const ColumnPrior& column = plan.priors[at];
  if (!plan.job.spellings || column.declared || !column.expected ||
      field->type()->id() != arrow::Type::STRING || column.expected->id() == arrow::Type::STRING) {
    return field;
  }
  // A value no longer tells which dialect it came from, so only what holds for all is a hint.
  TextHints hints{typing.evidence[0][at].remembered};
  bool had_commas = false;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    const Evidence& evidence = typing.evidence[group][at];
    if (evidence.remembered != hints.remembered) hints.remembered = {};
    hints.delimiters += plan.groups[group].delimiters;
    had_commas = had_commas || evidence.remembered.mark == ',' ||
                 (evidence.signs & Evidence::kCommaElsewhere) != 0;
  }
  // That delimiter leaves 1.234 open.
  if (had_commas) hints.delimiters += ';';
  return field->WithMetadata(
      arrow::key_value_metadata({std::string(kHintsKey)}, {pack(std::move(hints))}));
}

TextHints hints_of(const arrow::Field& field) {
  const int at = field.metadata() ? field.metadata()->FindKey(kHintsKey) : -1;
  return at < 0 ? TextHints() : unpack<TextHints>(field.metadata()->value(at));
}

}  // namespace cleave

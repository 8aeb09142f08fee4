#include "formats/json/log_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/strings.h"
#include "formats/log/fields.h"

namespace cleave::json {
namespace {

// Added to the rank of a value that should serve only if no other does.
constexpr std::size_t kLastResort = 1 << 16;

void add_log_columns(const Outline& outline, const std::string& prefix,
                     std::vector<std::string>& columns) {
  for (const Outline& member : outline.members) {
    const auto key = member.is_spelling ? log_key_for(prefix + member.key) : std::nullopt;
    if (key && std::ranges::count(columns, key->column) == 0) columns.emplace_back(key->column);
    if (!member.members.empty()) add_log_columns(member, prefix + member.key + ".", columns);
  }
}

/// The cell for `text`, which was made from the cell `own`.
FieldTree::Span cell_for(std::string_view text, FieldTree::Span own, Tokens& tokens) {
  if (text.empty()) return {};
  const std::string_view old = tokens.view(own);
  const bool is_same = text.data() == old.data() ? text.size() == old.size() : text == old;
  return is_same ? own : tokens.make_cell(text);
}

Flaw missing_column_flaw(std::size_t place, std::span<const LogValue> values,
                         const Tokens& tokens) {
  const std::string column(kLogColumns[place]);
  const auto given =
      std::ranges::find(values, place, [](const LogValue& value) { return value.key->place; });
  Flaw flaw{.reason = fmt::format("the log record has no {}", column),
            .advice = "To read the records as they are, use --from jsonl.",
            .column = column};
  if (given == values.end()) return flaw;
  flaw.reason =
      fmt::format("'{}' is not a usable {}", visible(tokens.view(given->scalar.cell), 60), column);
  if (place == kLogTime) flaw.advice = "If it is another spelling, use --timestamp-format.";
  return flaw;
}

}  // namespace

std::optional<LogKey> log_key_for(std::string_view path) {
  using enum LogKey::Form;
  LogKey::Form form = kPlain;
  const std::string lower = lower_case(path);
  if (lower == "instant.epochsecond") form = kSeconds;
  if (lower == "instant.nanoofsecond") form = kNanos;
  if (lower == "severitynumber" || lower == "severity_number") form = kSeverityNumber;
  if (lower == "message" || lower == "msg" || lower == "body") form = kAnyMessage;
  if (form == kSeconds || form == kNanos) path = "instant";
  if (path.ends_with(".$date")) path = path.substr(0, path.rfind('.'));  // MongoDB's
  const std::optional<LogSpelling> spelling = log_column_for(path);
  if (!spelling) return std::nullopt;
  return LogKey{spelling->column, spelling->rank, form};
}

std::vector<std::string> log_columns_of(const Outline& records) {
  std::vector<std::string> columns(kLogColumns.begin(), kLogColumns.end());
  add_log_columns(records, "", columns);
  return columns;
}

LogMapper::LogMapper(const Options& options, std::size_t columns, unsigned needed)
    : clock_(ClockRules::from(options)), needed_(needed), choices_(columns) {}

LogMapper::Choice LogMapper::spell_time(LogValue& value, const LogValue* nanos, Tokens& tokens) {
  std::string_view text = tokens.view(value.scalar.cell);
  if (value.key->form == LogKey::Form::kSeconds && nanos != nullptr) {
    constexpr std::size_t kNanoDigits = 9;
    const std::string_view digits = tokens.view(nanos->scalar.cell);
    if (digits.size() > kNanoDigits) return {};
    scratch_.assign(text).append(".").append(kNanoDigits - digits.size(), '0').append(digits);
    text = scratch_;
  }
  return {&value, value.key->rank, cell_for(clock_.read(trim(text)), value.scalar.cell, tokens)};
}

LogMapper::Choice LogMapper::spell_level(LogValue& value, Tokens& tokens) {
  const std::string_view text = tokens.view(value.scalar.cell);
  std::string_view level;
  if (value.key->form == LogKey::Form::kSeverityNumber) {
    int number = 0;
    std::from_chars(text.begin(), text.end(), number);
    level = level_of_severity_number(number);
  } else if (value.scalar.kind != kBoolean) {
    level = normal_level(text, scratch_);
  }
  const std::size_t rank = value.key->rank + (value.scalar.kind == kNumber ? kLastResort : 0);
  return {&value, rank, cell_for(level, value.scalar.cell, tokens)};
}

std::optional<Flaw> LogMapper::map(std::span<LogValue> values, Tokens& tokens) {
  std::ranges::fill(choices_, Choice());
  LogValue* nanos = nullptr;
  for (LogValue& value : values) {
    if (value.key->form == LogKey::Form::kNanos) nanos = &value;
  }
  for (LogValue& value : values) {
    const LogKey& key = *value.key;
    Choice& best = choices_[key.place];
    if (key.rank >= best.rank || &value == nanos) continue;
    Choice choice{&value, key.rank + (value.scalar.kind >= kObject ? kLastResort : 0),
                  value.scalar.cell};
    if (key.place == kLogTime) choice = spell_time(value, nanos, tokens);
    if (key.place == kLogLevel) choice = spell_level(value, tokens);
    if (choice.cell.size != 0 && choice.rank < best.rank) best = choice;
  }
  std::optional<Flaw> flaw;
  for (std::size_t place = 0; place < choices_.size(); ++place) {
    // An empty string is no id that records could share, and no usable message.
    const bool is_needed = (needed_ >> place & 1) != 0;
    if ((place == kLogTrace || (place == kLogMessage && is_needed)) &&
        choices_[place].value != nullptr && trim(tokens.view(choices_[place].cell)).empty()) {
      choices_[place].value->is_used = true;
      choices_[place] = {};
    }
    if (LogValue* value = choices_[place].value) {
      value->is_used = true;
      if (value->key->form == LogKey::Form::kSeconds && nanos != nullptr) nanos->is_used = true;
    } else if (is_needed && flaw) {
      flaw->more_columns.emplace_back(kLogColumns[place]);
    } else if (is_needed) {
      flaw = missing_column_flaw(place, values, tokens);
    }
  }
  return flaw;
}

}  // namespace cleave::json

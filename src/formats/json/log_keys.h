#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/tokens.h"
#include "formats/log/clock.h"

namespace cleave::json {

/// What a path of a JSON log stands for.
struct LogKey {
  enum class Form : std::uint8_t {
    kPlain,
    kSeverityNumber,
    kSeconds,     ///< Log4j2's `instant.epochSecond`.
    kNanos,       ///< Its `instant.nanoOfSecond`.
    kAnyMessage,  ///< Even an object will do.
  };

  std::string_view column;
  std::size_t rank = 0;
  Form form = Form::kPlain;
  std::size_t place = 0;  ///< Of `column` among the fields.
};

/// `path` has its keys joined by dots.
std::optional<LogKey> log_key_for(std::string_view path);

/// The columns that the keys of `records` give: the six of every log, and then any others.
std::vector<std::string> log_columns_of(const Outline& records);

struct Node;

/// The value that one record has at such a path.
struct LogValue {
  const LogKey* key = nullptr;
  Scalar scalar;
  Node* node = nullptr;
  Token token = nullptr;
  bool is_used = false;
};

/// Gives each of a log's columns the best value that a record has for it. One per thread.
class LogMapper {
 public:
  /// `needed` has a bit for each of the six columns that no record may lack.
  LogMapper(const Options& options, std::size_t columns, unsigned needed);

  /// Marks the values that it used, and gives the flaw of a record that lacks a needed one.
  std::optional<Flaw> map(std::span<LogValue> values, Tokens& tokens);

  /// Null if the last record had nothing usable.
  [[nodiscard]] FieldTree::Span cell(std::size_t place) const { return choices_[place].cell; }

 private:
  struct Choice {
    LogValue* value = nullptr;
    std::size_t rank = SIZE_MAX;
    FieldTree::Span cell;
  };

  Choice spell_time(LogValue& value, const LogValue* nanos, Tokens& tokens);
  Choice spell_level(LogValue& value, Tokens& tokens);

  LogClock clock_;
  unsigned needed_;
  std::vector<Choice> choices_;
  std::string scratch_;
};

}  // namespace cleave::json

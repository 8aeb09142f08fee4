#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

/// What all logs have in common, however they are written.
namespace cleave {

/// Every log has these columns, first and in this order. One that it lacks is null.
inline constexpr std::array<std::string_view, 6> kLogColumns = {"timestamp", "level",    "logger",
                                                                "thread",    "trace_id", "message"};

/// Places in `kLogColumns`.
enum LogColumn : std::size_t {
  kLogTime,
  kLogLevel,
  kLogLogger,
  kLogThread,
  kLogTrace,
  kLogMessage
};

// A log has these only if it holds them.
inline constexpr std::string_view kStackTraceColumn = "stack_trace";
inline constexpr std::string_view kServiceColumn = "service";
inline constexpr std::string_view kErrorCodeColumn = "error_code";
inline constexpr std::string_view kDurationColumn = "duration_ms";

struct LogSpelling {
  std::string_view column;
  std::size_t rank = 0;  ///< Of several keys for one column, the lowest rank gets it.
};

/// The column that a log's key stands for, if any: `@timestamp`, `log.level`, `traceId`, `msg`.
/// Nested keys are joined by dots. Letter case and `_ - . @` do not count.
std::optional<LogSpelling> log_column_for(std::string_view key);

/// The usual name of a level, or empty if `text` is none: `warning`, `W` and `WRN` give WARN.
/// Numbers are syslog's (0 to 7) and pino's (10, 20 ... 60). The result is static text.
std::string_view known_level(std::string_view text);

/// `known_level`, or else `text` in upper case, which is kept in `scratch`.
std::string_view normal_level(std::string_view text, std::string& scratch);

/// The level of an OpenTelemetry severity number, or empty if it is not from 1 to 24.
std::string_view level_of_severity_number(int number);

/// The usual names of ERROR and the levels above it.
inline constexpr std::array<std::string_view, 9> kErrorLevels = {
    "ERROR", "SEVERE", "FATAL", "CRITICAL", "ALERT", "EMERGENCY", "PANIC", "DPANIC", "FAILURE"};

/// Takes any spelling.
bool is_error_level(std::string_view text);

/// The milliseconds in `text`, such as `1.5s`, `250µs` or `1m3s`, as an exact decimal. A bare
/// number counts in `unit`. No value if `text` is no duration.
std::optional<std::string> to_milliseconds(std::string_view text, std::string_view unit = "");

}  // namespace cleave

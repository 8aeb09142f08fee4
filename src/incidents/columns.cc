#include "incidents/columns.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/sink.h"
#include "core/strings.h"
#include "formats/log/fields.h"
#include "incidents/rules.h"
#include "types/time_text.h"
#include "types/types.h"

namespace cleave::incidents {
namespace {

// Each meaning's column names, best first. The log reader has already given its standard names to
// the keys in formats/log/fields.cc; the other names serve CSV, stored tables and remaining keys.
constexpr std::pair<Columns::Meaning, std::string_view> kColumnKeys[] = {
    {Columns::kTime, "timestamp"},
    {Columns::kLevel, "level"},
    {Columns::kLogger, "logger"},
    {Columns::kThread, "thread threadname threadid"},
    {Columns::kTrace, "traceid"},
    {Columns::kMessage, "message"},
    {Columns::kDetails,
     "error err errortype errormessage errtype errmessage exception exceptiontype exceptionclass "
     "exceptionexceptionclass exceptionmessage exceptionexceptionmessage throwable thrownname "
     "thrownmessage throwncausename throwncausemessage attributesexceptiontype "
     "attributesexceptionmessage stacktrace stack traceback excinfo errorstacktrace errorstack "
     "errstack exceptionstacktrace thrownextendedstacktrace attributesexceptionstacktrace"},
    {Columns::kService,
     "service servicename resourceservicename app appname application program source"},
    {Columns::kHost, "host hostname resourcehostname instance pod"},
    {Columns::kProcess, "pid processid processpid"},
    {Columns::kFacility, "facility"},
    {Columns::kRequest, "requestid reqid correlationid httprequestid"},
    {Columns::kCode, "errorcode errcode code errno"},
    {Columns::kStatus, "status statuscode httpstatus httpstatuscode httpresponsestatuscode"},
    {Columns::kClient, "client clientip remoteaddr remotehost"},
    {Columns::kMethod, "method"},
    {Columns::kPath, "path url request"}};

const RE2& duration_name() {
  static const RE2 name(
      "(?:.*(?:duration|elapsed|latency|responsetime|requesttime|timetaken)|took)(?:time)?"
      "(?:in)?(ms|millis|milliseconds|us|micros|microseconds|ns|nanos|nanoseconds|s|sec|secs|"
      "seconds)?");
  return name;
}

bool mentions_failure(std::string_view headline) {
  static const RE2 failure(
      R"((?i)(^|[^\w/.=-])(error|fatal|panic|critical|failed|failure|segfault|out of memory|)"
      R"([\w.]*exception)($|[^\w/.=-]|\.(\s|$))|(?-i:[a-z]Error\b))");
  static const RE2 denial(
      R"((?i)\b(no|0|without) (error|fail)|(error|failed|failure): ?(0|none)\b)");
  return RE2::PartialMatch(headline, failure) && !RE2::PartialMatch(headline, denial);
}

bool is_status(std::string_view text, char hundreds) {
  return text.size() == 3 && text[0] == hundreds && is_digit(text[1]) && is_digit(text[2]);
}

/// Drops an id such as `null` or `0000`. Loggers write those for a record without a trace, and they
/// must not tie such records together.
std::string_view without_placeholder(std::string_view id) {
  if (id.find_first_not_of("0- ") == std::string_view::npos) return {};
  if (id.size() > std::string_view("undefined").size()) return id;
  constexpr std::string_view kWords[] = {"null", "none", "nil", "n/a", "unknown", "undefined"};
  const auto is_it = [&](std::string_view word) { return equals_ignoring_case(id, word); };
  return std::ranges::any_of(kWords, is_it) ? std::string_view() : id;
}

/// Some loggers put "server.go:120" under `source`, which elsewhere names a service.
bool is_code_location(std::string_view text) {
  const std::size_t colon = text.find_last_not_of("0123456789");
  return colon < text.size() - 1 && text[colon] == ':' && text.find('.') < colon;
}

/// Converts to microseconds. A time past the year 9999, such as a table's `infinity`, is no time.
std::int64_t within_calendar(std::int64_t value, std::int64_t micros_each) {
  constexpr std::int64_t kLast = 253'402'300'800 * kMicrosPerSecond;  // The year 10000.
  return value > -kLast / micros_each && value < kLast / micros_each ? value * micros_each
                                                                     : kNoTime;
}

template <typename Array>
std::shared_ptr<Array> first_as(const std::vector<Leaf>& leaves, const arrow::RecordBatch& batch) {
  return leaves.empty() ? nullptr : std::dynamic_pointer_cast<Array>(leaves.front().in(batch));
}

}  // namespace

Columns::Columns(const arrow::Schema& schema) {
  const std::vector<Leaf> leaves = leaves_of(schema);
  for (const auto& [meaning, keys] : kColumnKeys) with[meaning] = leaves_named(leaves, keys);
  for (const Leaf& leaf : leaves) {
    if (RE2::FullMatch(leaf.key, duration_name())) durations.push_back(leaf);
    if (leaf.name == kSourceFileColumn) with[kFile].push_back(leaf);
    if (leaf.name == kSourceLineColumn) line.push_back(leaf);
  }
}

bool Columns::is_utc() const { return !with[kTime].empty() && is_instant(*with[kTime][0].type); }

std::string Columns::unit_of(std::int64_t series) const {
  if (series % 2 == 1) return "ms";
  const Leaf& column = durations[series / 2];
  if (column.name == "event.duration") return "ns";  // As the Elastic Common Schema has it.
  std::string unit;
  RE2::FullMatch(column.key, duration_name(), &unit);
  if (unit.starts_with("mic")) return "us";
  return unit.empty() || unit[0] == 's' ? unit.substr(0, 1) : unit.substr(0, 1) + "s";
}

EventRows::EventRows(const Columns& columns, const arrow::RecordBatch& batch, LogFiles& files)
    : columns_(columns),
      batch_(batch),
      files_(files),
      times_(first_as<arrow::TimestampArray>(columns.with[kTime], batch)),
      lines_(first_as<arrow::Int64Array>(columns.line, batch)) {
  for (std::size_t at = 0; at < kMeanings; ++at) fields_[at] = Field(columns.with[at], batch);
  if (times_ != nullptr)
    time_unit_ = static_cast<const arrow::TimestampType&>(*times_->type()).unit();
}

void EventRows::read(std::int64_t row) {
  row_ = row;
  event.time = time();
  event.line = lines_ != nullptr && lines_->IsValid(row) ? lines_->Value(row) : 0;
  event.level = text(kLevel);
  event.logger = text(kLogger);
  event.thread = text(kThread);
  if (event.thread.empty()) event.thread = text(kProcess);
  if (event.thread.empty()) event.thread = text(kClient);
  event.trace_id = without_placeholder(text(kTrace));
  event.message = whole_message();
  find_source();
  classify();
}

std::int64_t EventRows::time() {
  if (times_ != nullptr) {
    if (times_->IsNull(row_)) return kNoTime;
    const std::int64_t value = times_->Value(row_);
    if (time_unit_ == arrow::TimeUnit::MICRO) return within_calendar(value, 1);
    if (time_unit_ == arrow::TimeUnit::NANO) return floor_divide(value, 1000);
    return within_calendar(value, time_unit_ == arrow::TimeUnit::MILLI ? 1000 : kMicrosPerSecond);
  }
  const std::optional<TimeText> parsed = parse_time(text(kTime));
  return parsed && !parsed->needs_order ? parsed->micros().value_or(kNoTime) : kNoTime;
}

std::string_view EventRows::whole_message() {
  std::string_view whole = text(kMessage);
  const auto add = [&](std::string_view gap, std::string_view more) {
    if (more.empty() || more == "true" || more == "false") return;
    if (whole.data() != joined_.data()) joined_ = whole;
    whole = joined_.append(joined_.empty() ? "" : gap).append(more);
  };
  if (whole.empty()) {  // An access log has no message.
    for (const Columns::Meaning part : {kMethod, kPath, kStatus}) add(" ", text(part));
  }
  Field& details = fields_[kDetails];
  for (std::size_t at = 0; at < details.column_count(); ++at) add("\n", details.at(at, row_));
  return whole;
}

void EventRows::find_source() {
  const std::string_view path = text(kFile);
  if (log_file_ == nullptr || log_file_->path != path) log_file_ = &files_.named(path);
  event.file_number = log_file_->number;
  event.service = text(kService);
  if (!event.service.empty() && is_code_location(event.service)) event.service = {};
  const std::string_view host = text(kHost);
  // Syslog's tag names the program, and the reader puts it in the column `logger`.
  const bool is_syslog = !host.empty() && (event.level.empty() || !text(kFacility).empty());
  if (event.service.empty() && is_syslog) event.service = event.logger;
  source_key =
      event.service.empty() ? log_file_->key : key_of(event.service, log_file_->folder_key);
  for (const std::string_view part : {host, text(kProcess)}) {
    if (!part.empty()) source_key = key_of(part, source_key);
  }
}

void EventRows::classify() {
  is_judged_by_words = false;
  if (!event.level.empty()) {
    is_error = is_error_level(event.level);
  } else if (const std::string_view status = text(kStatus);
             !status.empty() && is_status(status, status[0])) {
    is_error = status[0] == '5';
  } else {
    is_judged_by_words = true;
    is_error = mentions_failure(event.headline());
  }
  event.code = is_error ? text(kCode) : "";
  if (!is_error || !event.code.empty()) return;
  const std::string_view status = text(kStatus);
  if (is_status(status, '4') || is_status(status, '5')) event.code = status;
}

std::string_view EventRows::request() {
  return event.trace_id.empty() ? without_placeholder(text(kRequest)) : event.trace_id;
}

void EventRows::add_durations(std::vector<Duration>& durations) const {
  for (std::int64_t column = 0; column < std::ssize(columns_.durations); ++column) {
    const auto add = [&](bool has_unit, double value) {
      if (value >= 0 && std::isfinite(value)) {
        durations.push_back({2 * column + (has_unit ? 1 : 0), std::fabs(value)});
      }
    };
    const auto add_numbers = [&](const auto* numbers) {
      if (numbers == nullptr) return false;
      for (const auto number : *numbers) {
        if (number) add(false, static_cast<double>(*number));
      }
      return true;
    };
    const auto array = columns_.durations[column].in(batch_);
    if (add_numbers(dynamic_cast<const arrow::Int64Array*>(array.get())) ||
        add_numbers(dynamic_cast<const arrow::DoubleArray*>(array.get()))) {
      continue;
    }
    Field texts({columns_.durations[column]}, batch_);
    for (std::int64_t row = 0; row < batch_.num_rows(); ++row) {
      const std::string_view cell = texts[row];
      double number = 0;
      if (cell.empty()) continue;
      if (std::from_chars(cell.begin(), cell.end(), number).ptr == cell.end()) {
        add(false, number);
      } else if (const std::optional<double> milliseconds = milliseconds_in(cell, "")) {
        add(true, *milliseconds);
      }
    }
  }
}

}  // namespace cleave::incidents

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

const RE2& duration_name() {
  static const RE2 name(
      "(?:.*(?:duration|elapsed|latency|responsetime|requesttime|timetaken)|took)(?:time)?"
      "(?:in)?(ms|millis|milliseconds|us|micros|microseconds|ns|nanos|nanoseconds|s|sec|secs|"
      "seconds)?");
  return name;
}

bool speaks_of_failure(std::string_view headline) {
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

/// Loggers write these where a record has no trace, and they must not tie such records together.
std::string_view without_placeholder(std::string_view id) {
  if (id.find_first_not_of("0- ") == std::string_view::npos) return {};
  if (id.size() > 9) return id;
  constexpr std::string_view kWords[] = {"null", "none", "nil", "n/a", "unknown", "undefined"};
  const auto is_it = [&](std::string_view word) { return equals_ignoring_case(id, word); };
  return std::ranges::any_of(kWords, is_it) ? std::string_view() : id;
}

/// Some loggers put "server.go:120" under `source`, which elsewhere names a service.
bool is_place_in_code(std::string_view text) {
  const std::size_t colon = text.find_last_not_of("0123456789");
  return colon < text.size() - 1 && text[colon] == ':' && text.find('.') < colon;
}

/// A stored table may hold `infinity`, with which nothing can be reckoned.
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
  const auto named = [&](std::string_view keys) { return leaves_named(leaves, keys); };
  time = named("timestamp");
  level = named("level");
  logger = named("logger");
  thread = named("thread threadname threadid");
  trace_id = named("traceid");
  message = named("message");
  details = named(
      "error err errortype errormessage errtype errmessage exception exceptiontype exceptionclass "
      "exceptionexceptionclass exceptionmessage exceptionexceptionmessage throwable thrownname "
      "thrownmessage throwncausename throwncausemessage attributesexceptiontype "
      "attributesexceptionmessage stacktrace stack traceback excinfo errorstacktrace errorstack "
      "errstack exceptionstacktrace thrownextendedstacktrace attributesexceptionstacktrace");
  service = named("service servicename resourceservicename app appname application program source");
  host = named("host hostname resourcehostname instance pod");
  process = named("pid processid processpid");
  facility = named("facility");
  request = named("requestid reqid correlationid httprequestid");
  code = named("errorcode errcode code errno");
  status = named("status statuscode httpstatus httpstatuscode httpresponsestatuscode");
  client = named("client clientip remoteaddr remotehost");
  method = named("method");
  path = named("path url request");
  std::ranges::copy_if(leaves, std::back_inserter(durations),
                       [](const Leaf& leaf) { return RE2::FullMatch(leaf.key, duration_name()); });
  const auto is_named = [](std::string_view name) {
    return [name](const Leaf& leaf) { return leaf.name == name; };
  };
  std::ranges::copy_if(leaves, std::back_inserter(file), is_named(kSourceFileColumn));
  std::ranges::copy_if(leaves, std::back_inserter(line), is_named(kSourceLineColumn));
}

bool Columns::is_utc() const { return !time.empty() && is_instant(*time[0].type); }

std::string Columns::unit_of(std::int64_t series) const {
  if (series % 2 == 1) return "ms";
  const Leaf& column = durations[series / 2];
  if (column.name == "event.duration") return "ns";  // As the Elastic Common Schema has it.
  std::string unit;
  RE2::FullMatch(column.key, duration_name(), &unit);
  if (unit.starts_with("mic")) return "us";
  return unit.empty() || unit[0] == 's' ? unit.substr(0, 1) : unit.substr(0, 1) + "s";
}

BatchEvents::BatchEvents(const Columns& columns, const arrow::RecordBatch& batch, LogFiles& files)
    : columns_(columns),
      batch_(batch),
      files_(files),
      times_(first_as<arrow::TimestampArray>(columns.time, batch)),
      lines_(first_as<arrow::Int64Array>(columns.line, batch)),
      time_(columns.time, batch),
      level_(columns.level, batch),
      logger_(columns.logger, batch),
      thread_(columns.thread, batch),
      trace_id_(columns.trace_id, batch),
      message_(columns.message, batch),
      details_(columns.details, batch),
      service_(columns.service, batch),
      host_(columns.host, batch),
      process_(columns.process, batch),
      facility_(columns.facility, batch),
      request_(columns.request, batch),
      code_(columns.code, batch),
      status_(columns.status, batch),
      client_(columns.client, batch),
      method_(columns.method, batch),
      path_(columns.path, batch),
      file_(columns.file, batch) {
  if (times_ != nullptr)
    time_unit_ = static_cast<const arrow::TimestampType&>(*times_->type()).unit();
}

void BatchEvents::read(std::int64_t row) {
  row_ = row;
  event.time = time();
  event.line = lines_ != nullptr && lines_->IsValid(row) ? lines_->Value(row) : 0;
  event.level = level_[row];
  event.logger = logger_[row];
  event.thread = thread_[row];
  if (event.thread.empty()) event.thread = process_[row];
  if (event.thread.empty()) event.thread = client_[row];
  event.trace_id = without_placeholder(trace_id_[row]);
  event.message = whole_message();
  find_source();
  judge();
}

std::int64_t BatchEvents::time() {
  if (times_ != nullptr) {
    if (times_->IsNull(row_)) return kNoTime;
    const std::int64_t value = times_->Value(row_);
    if (time_unit_ == arrow::TimeUnit::MICRO) return within_calendar(value, 1);
    if (time_unit_ == arrow::TimeUnit::NANO) return floor_divide(value, 1000);
    return within_calendar(value, time_unit_ == arrow::TimeUnit::MILLI ? 1000 : kMicrosPerSecond);
  }
  const std::optional<TimeText> parsed = parse_time(time_[row_]);
  return parsed && !parsed->needs_order ? parsed->micros().value_or(kNoTime) : kNoTime;
}

std::string_view BatchEvents::whole_message() {
  std::string_view text = message_[row_];
  const auto add = [&](std::string_view gap, std::string_view more) {
    if (more.empty() || more == "true" || more == "false") return;
    if (text.data() != joined_.data()) joined_ = text;
    joined_.append(joined_.empty() ? "" : gap).append(more);
    text = joined_;
  };
  if (text.empty()) {
    for (Field* part : {&method_, &path_, &status_}) add(" ", (*part)[row_]);
  }
  for (std::size_t column = 0; column < details_.column_count(); ++column) {
    add("\n", details_.at(column, row_));
  }
  return text;
}

void BatchEvents::find_source() {
  const std::string_view path = file_[row_];
  if (log_file_ == nullptr || log_file_->path != path) log_file_ = &files_.named(path);
  event.file_number = log_file_->number;
  event.service = service_[row_];
  if (!event.service.empty() && is_place_in_code(event.service)) event.service = {};
  const std::string_view host = host_[row_];
  // What syslog calls a tag, and the reader a logger, is the program.
  const bool is_syslog = !host.empty() && (event.level.empty() || !facility_[row_].empty());
  if (event.service.empty() && is_syslog) event.service = event.logger;
  source_key =
      event.service.empty() ? log_file_->key : key_of(event.service, log_file_->folder_key);
  for (const std::string_view part : {host, process_[row_]}) {
    if (!part.empty()) source_key = key_of(part, source_key);
  }
}

void BatchEvents::judge() {
  is_judged_by_words = false;
  if (!event.level.empty()) {
    is_error = is_error_level(event.level);
  } else if (const std::string_view status = status_[row_];
             !status.empty() && is_status(status, status[0])) {
    is_error = status[0] == '5';
  } else {
    is_judged_by_words = true;
    is_error = speaks_of_failure(event.headline());
  }
  event.code = is_error ? code_[row_] : "";
  if (!is_error || !event.code.empty()) return;
  const std::string_view status = status_[row_];
  if (is_status(status, '4') || is_status(status, '5')) event.code = status;
}

std::string_view BatchEvents::request() {
  return event.trace_id.empty() ? without_placeholder(request_[row_]) : event.trace_id;
}

void BatchEvents::add_laps(std::vector<Lap>& laps) const {
  for (std::int64_t column = 0; column < std::ssize(columns_.durations); ++column) {
    const auto add = [&](bool has_unit, double value) {
      if (value >= 0 && std::isfinite(value)) {
        laps.push_back({2 * column + (has_unit ? 1 : 0), std::fabs(value)});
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
      const std::string_view text = texts[row];
      double number = 0;
      if (text.empty()) continue;
      if (std::from_chars(text.begin(), text.end(), number).ptr == text.end()) {
        add(false, number);
      } else if (const std::optional<double> milliseconds = milliseconds_in(text, "")) {
        add(true, *milliseconds);
      }
    }
  }
}

}  // namespace cleave::incidents

#include "sql/spark.h"

#include <fmt/format.h>

#include <optional>

#include "column/time_format.h"
#include "column/time_zone.h"
#include "core/strings.h"

namespace cleave::sql {
namespace {

using duck::api;

constexpr std::int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;

// The planner drops the branches for other types. Overloads by type would fail on aggregates.
// `{0}` is the type of a timestamp: an instant if a time zone was given, as it is in reading.
constexpr std::string_view kMacros[] = {
    R"(to_date(x) AS CASE WHEN {is_time} THEN TRY_CAST(x AS DATE)
         ELSE cleave_date(x::VARCHAR, '') END,
       (x, format) AS CASE WHEN {is_time} THEN TRY_CAST(x AS DATE)
         ELSE cleave_timestamp(x::VARCHAR, format)::DATE END)",
    R"(to_timestamp(x) AS CASE WHEN {is_time} THEN TRY_CAST(x AS {0})
         WHEN typeof(x) = 'VARCHAR' THEN cleave_timestamp(x::VARCHAR, '')
         ELSE system.main.to_timestamp(TRY_CAST(x AS DOUBLE))::{0} END,
       (x, format) AS CASE WHEN {is_time} THEN TRY_CAST(x AS {0})
         ELSE cleave_timestamp(x::VARCHAR, format) END)",
    R"(spark_concat(x) AS x || '')",
};
constexpr std::string_view kIsTime = "typeof(x) SIMILAR TO 'DATE|TIMESTAMP.*'";

// A cast of kind `{0}` to the integer type `{1}` that drops the fraction.
constexpr std::string_view kCastMacro = R"(CREATE MACRO IF NOT EXISTS {0}_{1}(x) AS CASE
    WHEN typeof(x) SIMILAR TO 'DOUBLE|FLOAT' THEN {0}(trunc(TRY_CAST(x AS DOUBLE)) AS {1})
    WHEN typeof(x) SIMILAR TO 'DECIMAL.*|VARCHAR'
      THEN {0}(regexp_replace(x::VARCHAR, '\.\d+\s*$', '.0') AS {1})
    ELSE {0}(x AS {1}) END)";

std::string_view without_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// Spark's cast: yyyy[-M[-d[( |T)H[:m[:s[.S]]][offset]]]]. A date ignores what follows the day.
std::optional<TimeText> parse_as_spark(std::string_view text, bool date_only) {
  text = without_space(text);
  const std::size_t date_end = text.find_first_of(" T");
  TimeCursor cursor(date_only ? text.substr(0, date_end) : text);
  cursor.time.parts[kMonth].value = cursor.time.parts[kDay].value = 1;
  bool is_valid = cursor.take_number(kYear, 4, 4);
  const auto take_after = [&](std::string_view mark, TimeField field) {
    if (!is_valid || !cursor.take(mark)) return false;
    is_valid = cursor.take_number(field, 1, 2);
    return is_valid;
  };
  const bool has_day = take_after("-", kMonth) && take_after("-", kDay);
  if (!has_day && date_end != std::string_view::npos) return std::nullopt;
  if (take_after(" ", kHour) || take_after("T", kHour)) {
    if (take_after(":", kMinute) && take_after(":", kSecond) && cursor.take(".")) {
      is_valid = cursor.take_fraction();
    }
    cursor.take(" ");
    cursor.take_offset();
  }
  return is_valid ? cursor.finish() : std::nullopt;
}

// Reads the text of each row, by its format unless that is empty.
class TimeReader {
 public:
  explicit TimeReader(const TimeZone* zone) : zone_(zone) {}

  static std::optional<std::int32_t> date(std::string_view text, std::string_view /*format*/) {
    const auto time = parse_as_spark(text, true);
    const auto micros = time ? time->micros() : std::nullopt;
    return micros ? std::optional(static_cast<std::int32_t>(*micros / kMicrosPerDay))
                  : std::nullopt;
  }

  std::optional<std::int64_t> timestamp(std::string_view text, std::string_view format) {
    if (!format.empty() && (!format_ || format_->pattern() != format)) format_.emplace(format);
    const auto time = format.empty() ? parse_as_spark(text, false) : format_->parse(text);
    const auto micros = time ? time->micros() : std::nullopt;
    if (!micros || time->has_offset || zone_ == nullptr) return micros;
    const auto utc = zone_->to_utc(*micros);
    return utc ? utc : zone_->to_utc(*micros + kMicrosPerHour);  // The clocks skipped it.
  }

 private:
  const TimeZone* zone_;
  std::optional<TimeFormat> format_;
};

class TextArgument {
 public:
  TextArgument(duck::Chunk arguments, duck::Index number)
      : vector_(api().data_chunk_get_vector(arguments, number)),
        values_(static_cast<duck::String*>(api().vector_get_data(vector_))),
        validity_(api().vector_get_validity(vector_)) {}

  [[nodiscard]] std::optional<std::string_view> at(duck::Index row) const {
    if (!api().validity_row_is_valid(validity_, row)) return std::nullopt;
    return std::string_view(api().string_t_data(&values_[row]),
                            api().string_t_length(values_[row]));
  }

 private:
  duck::Vector vector_;
  duck::String* values_;
  std::uint64_t* validity_;
};

template <typename Value>
void read_times(duck::CallInfo info, duck::Chunk arguments, duck::Vector out) {
  try {
    TimeReader reader(static_cast<const TimeZone*>(api().scalar_function_get_extra_info(info)));
    const TextArgument texts(arguments, 0);
    const TextArgument formats(arguments, 1);
    api().vector_ensure_validity_writable(out);
    auto* values = static_cast<Value*>(api().vector_get_data(out));
    for (duck::Index row = 0, count = api().data_chunk_get_size(arguments); row < count; ++row) {
      std::optional<Value> value;
      if (const auto text = texts.at(row), format = formats.at(row); text && format) {
        if constexpr (sizeof(Value) == 4) {
          value = TimeReader::date(*text, *format);
        } else {
          value = reader.timestamp(*text, *format);
        }
      }
      values[row] = value.value_or(0);
      if (!value) api().validity_set_row_invalid(api().vector_get_validity(out), row);
    }
  } catch (const std::exception& fault) {
    api().scalar_function_set_error(info, fault.what());
  }
}

template <typename Value>
void define_reader(Connection& connection, const char* name, int type) {
  const duck::Owned<duck::ScalarFunction, &duck::Api::destroy_scalar_function> function(
      api().create_scalar_function());
  const duck::OwnedType text(api().create_logical_type(duck::kVarcharType));
  const duck::OwnedType result(api().create_logical_type(type));
  api().scalar_function_set_name(function.get(), name);
  api().scalar_function_add_parameter(function.get(), text.get());
  api().scalar_function_add_parameter(function.get(), text.get());
  api().scalar_function_set_return_type(function.get(), result.get());
  api().scalar_function_set_function(function.get(), read_times<Value>);
  if (type == duck::kTimestampZonedType) {
    api().scalar_function_set_extra_info(
        function.get(),
        std::make_unique<TimeZone>(connection.database().settings().timezone).release(),
        duck::delete_as<TimeZone>);
  }
  if (api().register_scalar_function(connection.handle(), function.get()) != 0) {
    throw Error(ErrorKind::kIo, fmt::format("cannot give DuckDB the function {}", name));
  }
}

}  // namespace

std::string as_re2_rewrite(std::string_view replacement) {
  std::string rewrite;
  for (std::size_t at = 0; at < replacement.size(); ++at) {
    const char c = replacement[at];
    const char next = at + 1 < replacement.size() ? replacement[at + 1] : '\0';
    if ((c == '$' || c == '\\') && is_digit(next)) {
      rewrite += '\\';
    } else if (c == '\\') {
      rewrite += next == '$' ? "$" : "\\\\";
      if (next == '$' || next == '\\') ++at;
    } else {
      rewrite += c;
    }
  }
  return rewrite;
}

std::string truncating_cast(Connection& connection, std::string_view type, bool is_try) {
  const std::string_view kind = is_try ? "TRY_CAST" : "CAST";
  connection.execute(fmt::format(kCastMacro, kind, type));
  return lower_case(fmt::format("{}_{}", kind, type));
}

void define_spark_functions(Connection& connection) {
  const bool is_zoned = !connection.database().settings().timezone.empty();
  define_reader<std::int32_t>(connection, "cleave_date", duck::kDateType);
  define_reader<std::int64_t>(connection, "cleave_timestamp",
                              is_zoned ? duck::kTimestampZonedType : duck::kTimestampType);
  for (const std::string_view macro : kMacros) {
    connection.execute("CREATE MACRO " + fmt::format(fmt::runtime(macro),
                                                     is_zoned ? "TIMESTAMPTZ" : "TIMESTAMP",
                                                     fmt::arg("is_time", kIsTime)));
  }
}

}  // namespace cleave::sql

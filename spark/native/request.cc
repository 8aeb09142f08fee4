#include "native/request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <map>
#include <span>

#include "api/option_scope.h"
#include "core/error.h"
#include "core/setting.h"
#include "core/strings.h"

namespace cleave::spark {
namespace {

/// One option as the job spelled it.
struct GivenOption {
  const std::string& name;
  const std::string& value;

  [[nodiscard]] bool flag() const {
    const bool is_true = equals_ignoring_case(value, "true");
    if (!is_true && !equals_ignoring_case(value, "false")) refuse("takes true or false");
    return is_true;
  }

  /// Spark turns a quote, an escape or a comment off with an empty string or NUL.
  [[nodiscard]] bool is_off() const { return value.empty() || value == std::string(1, '\0'); }

  [[noreturn]] void refuse(std::string_view why) const {
    throw Error(ErrorKind::kUsage,
                fmt::format("the option {} {}, not '{}'", visible(name), why, visible(value)));
  }
};

/// One of Spark's options that cleave accepts only with the value that describes what it does.
struct FixedOption {
  std::string_view name;
  std::string_view value;
};

// These take any value. Listing.java applies pathGlobFilter, and as in Spark, the options for
// quoting do nothing in reading. INSERT gets a table's reading options along with the others.
constexpr std::string_view kIgnoredInReading =
    "pathGlobFilter quoteAll escapeQuotes multiLine samplingRatio maxColumns maxCharsPerColumn "
    "compression";
constexpr std::string_view kIgnoredInWriting = "multiLine inferSchema enforceSchema mode rejects";

constexpr FixedOption kFixedInReading[] = {{"emptyValue", ""},
                                           {"nanValue", "NaN"},
                                           {"positiveInf", "Inf"},
                                           {"negativeInf", "-Inf"},
                                           {"preferDate", "true"},
                                           {"locale", "en-US"},
                                           {"unescapedQuoteHandling", "RAISE_ERROR"},
                                           {"ignoreCorruptFiles", "false"},
                                           {"ignoreMissingFiles", "false"}};
constexpr FixedOption kFixedInWriting[] = {{"quoteAll", "false"},
                                           {"escapeQuotes", "true"},
                                           {"emptyValue", "\"\""},
                                           {"ignoreLeadingWhiteSpace", "false"},
                                           {"ignoreTrailingWhiteSpace", "false"}};

constexpr std::string_view kEscapeOfEscape = "chartoescapequoteescaping";

/// Lower case, without `_` and `-`. Spark keeps one value for each name, so the repeatable option
/// `null` takes any suffix after a point.
std::string normalized(std::string_view name) {
  std::string key = lower_case(name.starts_with("null.") ? "null" : name);
  std::erase_if(key, [](char c) { return c == '_' || c == '-'; });
  return key;
}

std::string standard_key(const std::string& name) {
  static const std::map<std::string, std::string> synonyms = {
      {"charset", "encoding"}, {"codec", "compression"}, {"badrecordspath", "rejects"}};
  const auto found = synonyms.find(normalized(name));
  return found == synonyms.end() ? normalized(name) : found->second;
}

/// Spark's spellings of a dialect, which are the same for reading and writing.
bool set_dialect(DialectOptions& dialect, const std::string& key, const GivenOption& given) {
  if (key == "sep") {
    dialect.delimiter =
        unescape_option(fmt::to_string(fmt::join(split(given.value, "\\\\"), "\\x5c")));
  } else if (key == "linesep") {
    dialect.record_end = unescape_option(given.value);
  } else if (key == "header") {
    dialect.header_rows = given.flag() ? 1 : 0;
  } else if (key == "nullvalue") {
    dialect.nulls.push_back(given.value);
    dialect.nulls_may_be_quoted = true;
  } else if (given.is_off() && (key == "quote" || key == "escape" || key == "comment")) {
    (key == "quote" ? dialect.quote : key == "escape" ? dialect.escape : dialect.comment) = "";
  } else {
    return key == kEscapeOfEscape;
  }
  return true;
}

/// Gives `escape` Spark's meaning, unless one of cleave's own options says where it counts.
void resolve_escape(DialectOptions& dialect, const Pairs& options) {
  const std::string escape = dialect.escape.value_or("");
  if (!escape.empty() && escape != dialect.quote.value_or("\"") && dialect.preset.empty() &&
      dialect.newlines.empty()) {
    dialect.preset = "spark";
  }
  for (const auto& [name, value] : options) {
    if (normalized(name) != kEscapeOfEscape || value.empty()) continue;
    if (value == dialect.expanded().escape) continue;
    GivenOption{name, value}.refuse("can only be the character that the option escape gives");
  }
}

void set_declared(Options& options, OptionScope scope, std::span<const FixedOption> fixed,
                  const std::string& key, const GivenOption& given) {
  std::vector<std::string> known{"sep", "header", "nullValue", "lineSep"};
  if (scope == OptionScope::kReading) {
    known.insert(known.end(), {"inferSchema", "mode", "badRecordsPath", "enforceSchema", "basePath",
                               "recursiveFileLookup", "maxFilesPerTrigger", "readyMarker",
                               "quietFor", "onChanged"});
  }
  for (const OptionSpec& spec : option_specs()) {
    if (!in_scope(spec, scope)) continue;
    known.emplace_back(spec.name);
    if (normalized(spec.name) != key && normalized(spec.name) != "out" + key) continue;
    options.set(spec.name, given.value);
    return;
  }
  for (const std::string_view name :
       split(scope == OptionScope::kReading ? kIgnoredInReading : kIgnoredInWriting, " ")) {
    known.emplace_back(name);
    if (normalized(name) == key) return;
  }
  for (const auto& [name, value] : fixed) {
    known.emplace_back(name);
    if (normalized(name) != key) continue;
    if (equals_ignoring_case(value, given.value)) return;
    given.refuse(fmt::format("can only be '{}' in cleave", value));
  }
  throw Error(ErrorKind::kUsage, fmt::format("cleave has no {} option '{}'; the nearest is '{}'",
                                             scope == OptionScope::kReading ? "reading" : "writing",
                                             visible(given.name), nearest(given.name, known)));
}

Mode parse_mode(const GivenOption& given) {
  const std::string word = lower_case(given.value);
  if (word == "permissive") return Mode::kPermissive;
  if (word == "dropmalformed") return Mode::kDropMalformed;
  if (word != "failfast") given.refuse("takes PERMISSIVE, DROPMALFORMED or FAILFAST");
  return Mode::kFailFast;
}

bool set_spark_only(ReadSettings& settings, const std::string& key, const GivenOption& given) {
  if (key == "mode") {
    settings.mode = parse_mode(given);
  } else if (key == "columnnameofcorruptrecord") {
    settings.corrupt_column = given.value;
  } else if (key == "inferschema") {
    if (!given.flag()) settings.options.all_text = true;
  } else if (key == "enforceschema") {
    settings.is_by_position = given.flag();
  } else if (key == "ignoreleadingwhitespace") {
    settings.trims_front = settings.options.in.allows_padded_quotes = given.flag();
  } else if (key == "ignoretrailingwhitespace") {
    settings.trims_back = given.flag();
  } else if (key == "recursivefilelookup") {
    settings.ignores_folders = given.flag();
  } else if (key == "basepath") {
    settings.base_path = given.value;
  } else if (key == "timestampntzformat") {
    settings.zoneless_format = given.value;
  } else {
    return false;
  }
  return true;
}

bool set_stream(ReadSettings& settings, const std::string& key, const GivenOption& given) {
  StreamSettings stream = settings.stream.value_or(StreamSettings());
  const std::string& value = given.value;
  if (key == "maxfilespertrigger") {
    const char* end = value.data() + value.size();
    std::int32_t count = 0;
    if (std::from_chars(value.data(), end, count).ptr != end || count <= 0) {
      given.refuse("takes a positive number");
    }
    stream.most_files = count;
  } else if (key == "readymarker") {
    stream.marker = value;
  } else if (key == "quietfor") {
    const auto time = parse_duration(value);
    if (!time) given.refuse("takes a time such as 30s or 2m");
    stream.quiet_for = *time;
  } else if (key == "onchanged") {
    stream.ignores_changes = equals_ignoring_case(value, "ignore");
    if (!stream.ignores_changes && !equals_ignoring_case(value, "refuse")) {
      given.refuse("takes refuse or ignore");
    }
  } else {
    return false;
  }
  settings.stream = std::move(stream);
  return true;
}

}  // namespace

ReadSettings read_settings(const Pairs& options) {
  ReadSettings settings;
  for (const auto& [name, value] : options) {
    const GivenOption given{name, value};
    const std::string key = standard_key(name);
    if (key == "header") settings.numbers_like_spark = !given.flag();
    if (set_dialect(settings.options.in, key, given) || set_spark_only(settings, key, given) ||
        set_stream(settings, key, given)) {
      continue;
    }
    set_declared(settings.options, OptionScope::kReading, kFixedInReading, key, given);
  }
  resolve_escape(settings.options.in, options);
  if (settings.options.trim) settings.trims_front = settings.trims_back = true;
  settings.options.trim = settings.trims_front || settings.trims_back;
  if (settings.mode == Mode::kFailFast && !settings.options.rejects.empty()) {
    throw Error(ErrorKind::kUsage,
                "mode FAILFAST stops at a bad record, and badRecordsPath goes on; choose one");
  }
  return settings;
}

Options write_settings(const Pairs& options) {
  Options settings{.to = "csv", .threads = 1};
  for (const auto& [name, value] : options) {
    const GivenOption given{name, value};
    const std::string key = standard_key(name);
    if (key == "compression" && equals_ignoring_case(value, "uncompressed")) continue;
    if (key != "comment" && set_dialect(settings.out, key, given)) continue;
    set_declared(settings, OptionScope::kWriting, kFixedInWriting, key, given);
  }
  if (settings.max_file_size) {
    throw Error(ErrorKind::kUsage,
                "on Spark, each task writes one file; repartition the rows instead of setting "
                "max_file_size");
  }
  resolve_escape(settings.out, options);
  return settings;
}

}  // namespace cleave::spark

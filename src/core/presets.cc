// What `--dialect` and `--newlines` stand for, in reading and in writing.
#include "core/options.h"

namespace cleave {
namespace {

struct Preset {
  DialectOptions implied;
  std::string_view escape_letters;
};

Preset find_preset(std::string_view name) {
  const auto database_text = [](const char* delimiter) {
    return DialectOptions{.delimiter = delimiter,
                          .record_end = "\n",
                          .quote = "",
                          .escape = "\\",
                          .header_rows = 0,
                          .nulls = {"\\N"}};
  };
  // Excel's delimiter depends on the locale and Spark's on the job, so the sniffer finds them.
  if (name == "excel") return {{.quote = "\"", .escape = ""}};
  if (name == "spark") {
    return {{.quote = "\"",
             .escape = "\\",
             .escapes_only_in_quotes = true,
             .nulls_may_be_quoted = true}};
  }
  if (name == "mysql") return {database_text("\t"), "0bnrtZ"};
  if (name == "postgres") return {database_text("\t"), "bfnrtv"};
  if (name == "hive") {
    Preset hive{database_text("\x01")};
    hive.implied.escape = "";  // Hive escapes only in a table declared with ESCAPED BY.
    hive.implied.item_delimiter = "\x02";
    hive.implied.key_delimiter = "\x03";
    return hive;
  }
  return {};
}

}  // namespace

DialectOptions DialectOptions::expanded() const {
  DialectOptions all = *this;
  if (newlines == "escape" && !all.escape) all.escape = "\\";
  const DialectOptions implied = find_preset(preset).implied;
  for (const auto part :
       {&DialectOptions::delimiter, &DialectOptions::record_end, &DialectOptions::quote,
        &DialectOptions::escape, &DialectOptions::item_delimiter, &DialectOptions::key_delimiter}) {
    if (!(all.*part)) all.*part = implied.*part;
  }
  if (!all.header_rows) all.header_rows = implied.header_rows;
  if (all.nulls.empty()) all.nulls = implied.nulls;
  all.nulls_may_be_quoted |= implied.nulls_may_be_quoted;
  all.escapes_only_in_quotes |= implied.escapes_only_in_quotes;
  // An escaped line break needs no quotes.
  if (newlines == "escape") all.escapes_only_in_quotes = false;
  return all;
}

Dialect DialectOptions::over(Dialect guess) const {
  const DialectOptions all = expanded();
  guess.delimiter = all.delimiter.value_or(guess.delimiter);
  guess.record_end = all.record_end.value_or(guess.record_end);
  guess.quote = all.quote.value_or(guess.quote);
  guess.comment = all.comment.value_or(guess.comment);
  guess.allows_padded_quotes = all.allows_padded_quotes;
  if (all.escape) {
    guess.escape = *all.escape;
    guess.escapes_only_in_quotes = all.escapes_only_in_quotes;
    guess.escape_letters = find_preset(preset).escape_letters;
    if (newlines == "escape" && guess.escape_letters.empty()) guess.escape_letters = "nr";
  }
  // Naming the quote as the escape is how other tools say that quotes are doubled.
  if (guess.escape == guess.quote) guess.escape.clear();
  if (guess.escapes_only_in_quotes && guess.quote.empty()) guess.escape.clear();
  if (guess.escape.empty()) {
    guess.escape_letters.clear();
    guess.escapes_only_in_quotes = false;
  }
  return guess;
}

}  // namespace cleave

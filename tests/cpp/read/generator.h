#pragma once

#include <fmt/format.h>

#include <random>
#include <string>
#include <vector>

#include "read/outcome.h"

namespace cleave {

/// Makes a dialect and options from a seed, and damaged files in that dialect.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    using std::string_literals::operator""s;
    DialectOptions& in = options.in;
    in.delimiter = pick(
        {",", "\t", "||", "|||", "~|~", "[SEP]", "\0\1"s, "|", "，", "abab", std::string(64, '=')});
    in.record_end = pick({"", "", "", "\n", "\r", "\r\n", "<EOL>", "|\n", "~~", "ba"});
    in.quote = pick({"\"", "\"", "'", "þ", ""});
    in.escape = pick({"", "", "\\"});
    if (one_in(6)) in.comment = "#";
    if (one_in(8) && in.escape == "\\") in.newlines = "escape";
    if (one_in(2) && in.escape == "\\") in.preset = "spark";
    // The reader then watches for Spark's escapes, unless the sample rules them out.
    if (one_in(3) && in.escape->empty()) in.escape.reset();
    in.allows_padded_quotes = one_in(6);
    in.header_rows = 1;
    options.skip = 0;
    options.provenance = true;
    options.pad = one_in(5);
    options.rejoin = one_in(5);
    options.keep_empty_rows = one_in(5);
    options.trim = one_in(8);
    if (one_in(3)) options.absorb = pick({"auto", "c0", "c1"});
    if (one_in(4)) options.schema = "c1:int";
    if (one_in(10)) options.max_record_size = 400;
    columns_ = 2 + random_() % 4;
    damage_ = one_in(3) ? 6 : 60;
  }

  std::string file() {
    std::string text;
    for (std::size_t column = 0; column < columns_; ++column) {
      text += fmt::format("{}c{}", column == 0 ? "" : *options.in.delimiter, column);
    }
    const std::string header = text += record_end();
    for (std::size_t rows = random_() % 80; rows > 0; --rows) {
      if (one_in(60)) text += header;
      for (std::size_t column = 0; column < columns_; ++column) {
        text += (column == 0 ? "" : *options.in.delimiter) + field(column);
        if (one_in(damage_)) text += hostile();
      }
      if (rows > 1 || one_in(2)) text += record_end();
    }
    return text;
  }

  Cuts cuts() {
    return {static_cast<unsigned>(1 + random_() % 3), 1 + random_() % (one_in(2) ? 100 : 2000),
            one_in(3) ? 0 : 1 + random_() % 700, one_in(2) ? 0 : 1 + random_() % 60};
  }

  bool one_in(unsigned count) { return random_() % count == 0; }

  Options options;

 private:
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  std::string record_end() {
    return options.in.record_end->empty() ? pick({"\n", "\r\n"}) : *options.in.record_end;
  }

  std::string hostile() {
    const std::string& delimiter = *options.in.delimiter;
    return pick({delimiter, delimiter, delimiter.substr(0, 1), record_end(), record_end(),
                 *options.in.quote, *options.in.quote, "\\", "\\\\", "\r", "\n", "#", " ", "\xff",
                 "n", "林", std::string(random_() % 70, 'x')});
  }

  std::string field(std::size_t column) {
    if (one_in(5)) return pick({"", "", "\\N"});
    if (column % 2 == 1) return fmt::format("{}{}", random_() % 5000, one_in(90) ? ".5" : "");
    const std::string& quote = *options.in.quote;
    const bool is_spark = options.in.preset == "spark" || !options.in.escape;
    if (is_spark && one_in(6)) return pick({R"(C:\dir\)", R"(\\host\w)", "w\\" + quote});
    if (quote.empty() || one_in(2)) return std::string(random_() % 12, 'w');
    std::string text = quote;
    for (std::size_t pieces = random_() % 6; pieces > 0; --pieces) {
      const std::string piece = hostile();
      if (piece == quote || piece == "\\") text += is_spark && !one_in(damage_) ? "\\" : piece;
      if (piece != "\xff") text += piece;
    }
    const bool is_padded = options.in.allows_padded_quotes && one_in(3);
    return is_padded ? pick({" ", "  "}) + text + quote + pick({"", " "}) : text + quote;
  }

  std::mt19937 random_;
  std::size_t columns_;
  unsigned damage_;
};

}  // namespace cleave


#include <arrow/type.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/strings.h"
#include "sql/native/java_regex.h"
#include "sql/spark/functions.h"
#include "sql/spark/parser.h"

namespace cleave::sql::spark {
namespace {

struct Advice {
  std::string_view names;
  std::string_view text;
  std::size_t arguments = 0;  // The advice applies only to calls with so many.
};

constexpr std::string_view kOneRowAtATime =
    "an expression sees one row at a time, so it cannot hold an aggregate, a window or a subquery; "
    "see the rules `unique`, `row_count` and `change`";

// clang-format off
constexpr Advice kForeignSyntax[] = {
    {"select over", kOneRowAtATime},
    {"^", "^ is a power in some SQL and XOR in Spark; write pow(a, b), or (a | b) - (a & b) for XOR"},
    {"**", "write pow(a, b) for a ** b"},
    {"//", "write a DIV b for a // b"},
    {"<< >>", "write a shift as a product or as DIV"},
    {"-> ->>", "write get_json_object(x, '$.key') to read JSON; functions take no lambda"},
    {"~ similar glob", "write x RLIKE r'^...$' to match a whole text"},
    {"[", "write array(a, b) for [a, b]"},
    {"{", "write named_struct('a', x) for {a: x}"},
    {":", "write substr(x, start, length) for x[a:b]"},
    {"at", "write from_utc_timestamp(x, zone) or to_utc_timestamp(x, zone) for AT TIME ZONE"},
    {"isnull notnull", "write IS NULL or IS NOT NULL"},
};

constexpr Advice kUnknownFunctions[] = {
    {"sum count avg min max row_number rank lag lead first last", kOneRowAtATime},
    {"dayofweek", "dayofweek counts Sunday as 1 in Spark and as 0 elsewhere; write extract(DOW_ISO FROM x) % 7 + 1 for Spark's, and leave out + 1 for the other"},
    {"weekday", "weekday counts from Monday in Spark and from Sunday elsewhere; write extract(DOW_ISO FROM x) - 1 for Spark's, and extract(DOW_ISO FROM x) % 7 for the other"},
    {"isodow", "write extract(DOW_ISO FROM x)"},
    {"week", "write weekofyear(x)"},
    {"dayname monthname strftime to_char", "write date_format(x, 'yyyy-MM-dd'), with Spark's letters"},
    {"strptime try_strptime", "write to_timestamp(x, 'yyyy-MM-dd HH:mm:ss'), with Spark's letters"},
    {"epoch", "write unix_timestamp(x)"},
    {"epoch_ms", "write timestamp_millis(n) for a number, and unix_millis(x) for a timestamp"},
    {"today", "write current_date()"},
    {"sha256", "write sha2(x, 256)"},
    {"xxhash64", "write hash(x) for a number, or sha2(x, 256) for text; their values differ from this function's"},
    {"input_file_name", "write _source_file"},
    {"try_add try_subtract try_multiply", "write TRY(a + b) and its like"},
    {"make_interval make_dt_interval", "write timestampadd(HOUR, n, x), with the unit that you need"},
    {"from_json json_tuple", "write get_json_object(x, '$.key')"},
    {"struct", "write named_struct('a', a, 'b', b)"},
    {"any all some", "write x LIKE a OR x LIKE b for LIKE ANY (a, b), and AND for ALL"},
    {"strlen", "write octet_length(x)"},
    {"strpos", "write instr(x, part)"},
    {"starts_with prefix", "write startswith(x, part)"},
    {"ends_with suffix", "write endswith(x, part)"},
    {"regexp_matches", "write x RLIKE r'...'"},
    {"regexp_full_match", "write x RLIKE r'^(?:...)\\z'"},
    {"string_split str_split string_to_array", "write split(x, r'...'), which takes a pattern: r'\\|' for a bar"},
    {"regexp_split_to_array string_split_regex", "write split(x, r'...')"},
    {"json_extract json_extract_string json_value", "write get_json_object(x, '$.key')"},
    {"array_length", "write size(x)"},
    {"list_contains list_has", "write array_contains(x, item)"},
    {"list_extract list_element", "write try_element_at(x, n)"},
    {"array_to_string", "write array_join(x, separator)"},
    {"printf format format_string", "write concat(...), with lpad(x, 5, '0') for leading zeros"},
};

constexpr Advice kAmbiguousCalls[] = {
    {"log", "log(x) has base e in Spark and base 10 elsewhere; write ln(x) or log10(x)", 1},
    {"regexp_extract", "regexp_extract(x, p) gives group 1 in Spark and the whole match elsewhere; add the group: 1, or 0 for the whole match", 2},
    {"regexp_extract_all", "regexp_extract_all(x, p) gives group 1 in Spark and the whole match elsewhere; add the group: 1, or 0 for the whole match", 2},
    {"trim ltrim rtrim", "with two arguments, Spark takes the characters first and other SQL the text; write trim(BOTH 'x' FROM text), or LEADING or TRAILING", 2},
    {"datediff date_diff date_sub", "write datediff(end, start) for days of the calendar, or timestampdiff(HOUR, start, end) for whole units that have passed", 3},
    {"dateadd date_add", "write date_add(x, days), or timestampadd(HOUR, n, x) for other units", 3},
    {"regexp_replace", "regexp_replace takes three arguments and replaces every match; for flags, start the pattern with (?i)", 4},
    {"trunc", "trunc(x, unit) is for dates; write CAST(x AS BIGINT) to drop a fraction", 1},
};
// clang-format on

void refuse_if_listed(std::span<const Advice> list, std::string_view name,
                      std::size_t arguments = 0) {
  for (const Advice& advice : list) {
    if (advice.arguments == arguments && is_among(name, advice.names)) {
      refuse(std::string(advice.text));
    }
  }
}

bool is_text(const Node& node) { return node.kind == Node::kText || node.kind == Node::kRawText; }

void refuse_ambiguous_arguments(const Node& call) {
  const std::vector<Node>& arguments = call.arguments;
  if (call.text == "split" && arguments.size() == 2 && arguments[1].kind != Node::kRawText &&
      !(is_text(arguments[1]) && native::is_plain_text(arguments[1].text))) {
    refuse(
        R"(the separator of split is a pattern in Spark and plain text elsewhere; write it as a )"
        R"(pattern in r'...', such as r'\|' for a bar, or add a third argument, -1)");
  }
  if (call.text == "regexp_replace" && is_text(arguments[2]) &&
      RE2::PartialMatch(arguments[2].text, R"((^|[^\\])(\\\\)*\\\d)")) {
    refuse(R"(in a replacement, Spark reads \1 as the digit; write $1 for the group)");
  }
  if (is_among(call.text, "to_date to_timestamp try_to_date try_to_timestamp") &&
      is_text(arguments[0]) &&
      is_among(lower_case(arguments[0].text), "epoch now today yesterday tomorrow")) {
    refuse("write current_date() - 1, now() or DATE '1970-01-01' in place of a word for a time");
  }
  int code = 0;
  if (is_among(call.text, "chr char") && RE2::FullMatch(arguments[0].text, R"((\d+))", &code) &&
      code > 255) {
    refuse("Spark's chr knows only the codes up to 255; write the character itself");
  }
}

}  // namespace

void refuse_foreign_syntax(std::string_view word) { refuse_if_listed(kForeignSyntax, word); }

void refuse_unknown_function(std::string_view name) {
  refuse_if_listed(kUnknownFunctions, name);
  const std::vector<std::string> names = function_names();
  if (std::ranges::count(names, name) > 0) return;
  refuse(
      fmt::format("contracts have no function {}; the nearest is {}, and docs/expressions.md "
                  "lists them all",
                  visible(name), nearest(name, names)));
}

void refuse_wrong_calls(const Node& tree) {
  if (tree.kind == Node::kCall) {
    refuse_if_listed(kAmbiguousCalls, tree.text, tree.arguments.size());
    if (find_function(tree.text, tree.arguments.size()) == nullptr) {
      refuse(fmt::format("{} cannot have {}; write {}", tree.text,
                         counted(tree.arguments.size(), "argument"), ways_to_call(tree.text)));
    }
    refuse_ambiguous_arguments(tree);
  }
  std::ranges::for_each(tree.arguments, refuse_wrong_calls);
}

}  // namespace cleave::sql::spark

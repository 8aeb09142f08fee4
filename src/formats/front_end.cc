#include "formats/front_end.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "io/decode/encoding.h"

namespace cleave {
namespace {

/// Throws if one of `options`, each a name and whether it was given, would be ignored by `format`.
void refuse_beside(std::string_view format,
                   std::initializer_list<std::pair<std::string_view, bool>> options) {
  for (const auto& [name, is_given] : options) {
    if (!is_given) continue;
    throw Error(ErrorKind::kUsage, fmt::format("--{} cannot be used with {}", name, format));
  }
}

void refuse_delimited_options(std::string_view format, const Options& options) {
  const DialectOptions& in = options.in;
  refuse_beside(format, {{"dialect", !in.preset.empty()},
                         {"quote", !in.quote.value_or("").empty()},
                         {"escape", !in.escape.value_or("").empty()},
                         {"newlines", !in.newlines.empty()},
                         {"absorb", !options.absorb.empty()},
                         {"rejoin", options.rejoin}});
}

}  // namespace

void Strip::forget_records() {
  rows.clear();
  repaired.clear();
  flaws.clear();
  skipped = {};
  skipped_starts.clear();
  item_cells = 0;
}

void Strip::list_starts(std::vector<std::uint32_t>& starts) const {
  starts = skipped_starts;
  for (const Flaw& flaw : flaws) starts.push_back(flaw.begin);
  std::ranges::sort(starts);
  const auto others = std::ssize(starts);
  for (const Row& row : rows) starts.push_back(row.begin);
  std::ranges::inplace_merge(starts, starts.begin() + others);
}

Flaw oversize_flaw(std::uint64_t limit) {
  return {.reason = fmt::format("the record is longer than {}", counted(limit, "byte")),
          .advice =
              "If records end with something other than a line break, use --record-end; "
              "if they are that long, raise --max-record-size."};
}

Flaw invalid_text_flaw(std::string_view what, std::string_view encoding) {
  return {.reason = fmt::format("{} has bytes that are not valid {}", what,
                                encoding.empty() ? "UTF-8" : encoding),
          .advice = "Name the file's encoding with --encoding, such as gbk, cp1252 or latin1."};
}

InputFormat input_format(const Options& options) {
  const DialectOptions& in = options.in;
  if (options.from == "framed") {
    refuse_delimited_options("--from framed", options);
    const bool decodes = !in.encoding.empty() && standard_encoding_name(in.encoding) != "UTF-8";
    refuse_beside("--from framed", {{"regex", !options.regex.empty()},
                                    {"widths", !options.widths.empty()},
                                    {"encoding", decodes},
                                    {"record-end", in.record_end.has_value()},
                                    {"comment", in.comment.has_value()},
                                    {"header-rows", in.header_rows > 0},
                                    {"skip", options.skip > 0},
                                    {"skip-footer", options.skip_footer > 0},
                                    {"pad", options.pad}});
    return framed_format(options);
  }
  if (!options.length_prefix.empty()) {
    throw Error(ErrorKind::kUsage, "--length-prefix needs --from framed");
  }
  if (options.from == "jsonl") {
    refuse_delimited_options("--from jsonl", options);
    refuse_beside("--from jsonl", {{"regex", !options.regex.empty()},
                                   {"widths", !options.widths.empty()},
                                   {"layout", !options.layout.empty()},
                                   {"delimiter", in.delimiter.has_value()},
                                   {"header-rows", in.header_rows > 0},
                                   {"pad", options.pad}});
  }
  if (options.from == "log" || !options.layout.empty()) {
    const std::string_view format = options.layout.empty() ? "--from log" : "--layout";
    refuse_delimited_options(format, options);
    refuse_beside(format, {{"regex", !options.regex.empty()},
                           {"widths", !options.widths.empty()},
                           {"from csv", options.from == "csv"},
                           {"delimiter", in.delimiter.has_value()},
                           {"header-rows", in.header_rows > 0},
                           {"pad", options.pad}});
  }
  if (!options.regex.empty()) {
    refuse_delimited_options("--regex", options);
    refuse_beside("--regex", {{"widths", !options.widths.empty()},
                              {"delimiter", in.delimiter.has_value()},
                              {"pad", options.pad}});
    return regex_format(options);
  }
  if (!options.widths.empty()) {
    refuse_delimited_options("--widths", options);
    refuse_beside("--widths", {{"delimiter", in.delimiter.has_value()}});
    return fixed_width_format(options);
  }
  return detected_format();
}

}  // namespace cleave

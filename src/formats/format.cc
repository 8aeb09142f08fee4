#include "formats/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/pipeline.h"
#include "core/strings.h"
#include "formats/plan.h"
#include "io/archive/archive.h"
#include "io/decode/encoding.h"

namespace cleave {

Layout Format::find_source_layout(const Plan& plan, const Source& /*source*/, Text& text,
                                  std::uint64_t end) {
  return find_layout(text, end, plan.job.options);
}

Layout Format::find_message_layout(Text& text, const Options& options) const {
  return find_layout(text, text.size().value_or(0), options);
}

void Format::pin_layout(const Layout& layout, Options& options) const {
  if (!needs_options && !is_binary) options.from = format_name(layout);
}

void Format::name_fields(const Plan& plan, const Source& source) const {
  Layout& layout = source.shape->layout;
  if (plan.job.rename && !layout.names.empty()) plan.job.rename(*source.input, layout);
}

Layout Format::layout_to_inspect(const Plan& /*plan*/, const Source& source) const {
  return source.shape->layout;
}

std::vector<std::string> Plan::look_ahead(std::span<const std::size_t> numbers) const {
  if (surveyor != nullptr) return surveyor->look_ahead(*this, numbers);
  std::vector<std::string> findings(numbers.size());
  parallel_for(job.options.thread_count(), numbers.size(), [&](std::size_t at) {
    const Source& source = sources[numbers[at]];
    findings[at] = source.shape->format().look_ahead(*this, source);
  });
  return findings;
}

std::unique_ptr<Text> open_input(const Formats& formats, Input& input, const Options& options,
                                 const Control* control) {
  const auto require_no_archive = [&] {
    if (is_archive(input, control)) throw FoundArchive(input.name());
  };
  if (formats.back()->is_binary) require_no_archive();
  try {
    return input.open({options.in.encoding, formats.back()->is_binary, true, control});
  } catch (const Error& error) {
    // Opening refuses what is plainly not text. To look at the bytes first would open each text
    // twice.
    if (error.kind() != ErrorKind::kData) throw;
    require_no_archive();
    auto bytes = input.open({.binary = true, .control = control});
    for (const auto& format : formats) {
      if (format->is_binary && format->recognises(*bytes, UINT64_MAX, options)) return bytes;
    }
    for (const auto& format : formats) {
      if (auto text = format->extract_text(input, options, control)) return text;
    }
    throw;
  }
}

const std::shared_ptr<Format>& recognise(const Formats& formats, Text& text, std::uint64_t end,
                                         const Options& options) {
  return *std::find_if(formats.begin(), formats.end() - 1,
                       [&](const auto& format) { return format->recognises(text, end, options); });
}

bool is_sheet(const Formats& formats, Text& text, const Options& options) {
  return std::ranges::any_of(formats, [&](const auto& format) {
    return format->is_sheet && format->recognises(text, UINT64_MAX, options);
  });
}

bool asks_for_log(const Options& options) {
  return options.from == "log" || !options.layout.empty();
}

bool leaves_format_open(const Options& options) {
  const DialectOptions& in = options.in;
  return options.from.empty() && options.layout.empty() && in.preset.empty() && !in.delimiter &&
         !in.quote && !in.escape && in.newlines.empty() && !in.header_rows &&
         options.absorb.empty() && !options.rejoin && !options.pad;
}

void refuse_options(const Options& options, std::string_view asked_by, std::string_view names) {
  const DialectOptions& in = options.in;
  // A value that changes nothing, such as `--quote none`, does not count as given.
  const std::map<std::string_view, bool> is_given = {
      {"absorb", !options.absorb.empty()},
      {"comment", in.comment.has_value()},
      {"delimiter", in.delimiter.has_value()},
      {"dialect", !in.preset.empty()},
      {"encoding", !in.encoding.empty() && standard_encoding_name(in.encoding) != "UTF-8"},
      {"escape", !in.escape.value_or("").empty()},
      {"header-rows", in.header_rows > 0},
      {"layout", !options.layout.empty()},
      {"newlines", !in.newlines.empty()},
      {"pad", options.pad},
      {"quote", !in.quote.value_or("").empty()},
      {"record-end", in.record_end.has_value()},
      {"regex", !options.regex.empty()},
      {"rejoin", options.rejoin},
      {"skip", options.skip > 0},
      {"skip-footer", options.skip_footer > 0},
      {"widths", !options.widths.empty()}};
  const std::string all = fmt::format("dialect quote escape newlines absorb rejoin {}", names);
  for (const std::string_view name : split(all, " ")) {
    if (!is_given.at(name)) continue;
    throw Error(ErrorKind::kUsage, fmt::format("--{} cannot be used with {}", name, asked_by));
  }
}

std::string dialect_name(const Layout& layout, const Options& options) {
  // The sniffer asks about layouts that have not been given their format yet.
  if (layout.format && !layout.format->dialect.empty()) return std::string(layout.format->dialect);
  if (layout.names.size() == 1 && !options.in.expanded().delimiter) return "none";
  std::string name;
  for (const char byte : layout.dialect.delimiter) name += fmt::format("{:02x}", byte & 0xff);
  return name;
}

std::string advice_on_change(std::string_view setting) {
  return fmt::format(
      "Ask the sender to correct the file. If the feed has changed for good, load any older files "
      "first, and then this one alone with `format: {{{}}}`, which holds for all columns. The "
      "table keeps its rows and remembers the change, so later loads need no setting.",
      setting);
}

}  // namespace cleave

// Tells each input's syntax by its content: `detected_format` of front_end.h.
#include "formats/front_end.h"
#include "formats/json/json_format.h"
#include "formats/log/text_log.h"

namespace cleave {
namespace {

bool describes_delimited_text(const Options& options) {
  const DialectOptions& in = options.in;
  return options.from == "csv" || !in.preset.empty() || in.delimiter || in.quote || in.escape ||
         !in.newlines.empty() || in.header_rows || !options.absorb.empty() || options.rejoin ||
         options.pad;
}

InputFormat format_for(Syntax syntax, const Options& /*options*/) {
  if (syntax == Syntax::kTextLog) return text_log_format();
  return syntax == Syntax::kFields ? delimited_format() : json_format();
}

}  // namespace

Syntax detect_syntax(Text& text, std::uint64_t end, const Options& options) {
  if (options.from == "jsonl") return Syntax::kJson;
  if (!options.layout.empty()) return Syntax::kTextLog;
  if (options.from != "log" && describes_delimited_text(options)) return Syntax::kFields;
  if (is_json(text, end, options)) return Syntax::kJson;
  return options.from == "log" || is_plainly_log(text, end, options) ? Syntax::kTextLog
                                                                     : Syntax::kFields;
}

InputFormat detected_format() {
  return {.is_sniffed = true,
          .find_layout =
              [](Text& text, std::uint64_t end, const Options& options) {
                const Syntax syntax = detect_syntax(text, end, options);
                return format_for(syntax, options).find_layout(text, end, options);
              },
          .open =
              [](const FrontEndSetup& setup) {
                return format_for(setup.layout.syntax, setup.options).open(setup);
              }};
}

}  // namespace cleave

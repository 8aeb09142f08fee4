#include "cleave/cleave.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace cleave::cli {
namespace {

int run_convert(const Arguments& arguments, Control& control) {
  const std::optional<std::string> output = arguments.value("output");
  if (!output) {
    throw Error(ErrorKind::kUsage, "say where to write: -o FILE.parquet, or -o - for stdout");
  }
  Summary summary;
  {
    const Progress progress(control, *output);
    summary = convert(arguments.operands, *output, arguments.options, &control);
  }
  if (!arguments.has("quiet")) eprint(summary.describe());
  return 0;
}

}  // namespace

Command convert_command() {
  return {
      .name = "convert",
      .usage = "INPUT... -o OUT",
      .summary = "Turn files, globs, folders or - into Parquet, ORC, Arrow, CSV or JSON Lines.",
      .examples = {"cleave convert bank.txt -o bank.parquet",
                   "cleave convert 'inbox/*.csv.gz' -o all.orc --encoding gbk --rejects bad.jsonl",
                   "cleave convert people.txt --absorb NAME -o people.csv",
                   "cat feed.txt | cleave convert - --delimiter '\\x01' -o - --to jsonl"},
      .flags = {{"output", 'o', "OUT", "The file to write, or - for stdout."},
                {"quiet", 'q', "", "Leave out the closing summary."}},
      .options = OptionScope::kAll,
      .run = run_convert,
  };
}

}  // namespace cleave::cli

#include "cleave/cleave.h"
#include "cli/command.h"
#include "cli/grid.h"
#include "cli/terminal.h"

namespace cleave::cli {
namespace {

constexpr std::uint64_t kHeadRows = 10;

int run_head(const Arguments& arguments, Control& control) {
  Options options = arguments.options;
  options.limit = arguments.count("rows").value_or(options.limit.value_or(kHeadRows));
  const ReadResult result = read(arguments.operands, options, &control);
  print_grid(*result.table);
  eprint(result.summary.describe());
  return 0;
}

}  // namespace

Command head_command() {
  return {
      .name = "head",
      .usage = "INPUT...",
      .summary = "Show the first rows and their types.",
      .examples = {"cleave head bank.txt", "cleave head export.csv.gz -n 50 --columns id,amount"},
      .flags = {{"rows", 'n', "N", "How many rows to show. Default: 10."}},
      .options = OptionScope::kReading,
      .run = run_head,
  };
}

}  // namespace cleave::cli

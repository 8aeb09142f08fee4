#include "cli/command.h"
#include "cli/terminal.h"
#include "table/table.h"

namespace cleave::cli {
namespace {

int run_rollback(const Arguments& arguments, Control& control) {
  const auto version = arguments.count("to");
  const RunRecord record =
      open_existing_table(arguments.operands.front(), &control)->rollback(version);
  if (arguments.has("json")) print(json_text(record));
  eprint(record.describe());
  eprint(
      "note: the next run loads a withdrawn input again, unless it is corrected or taken away\n");
  return 0;
}

}  // namespace

Command rollback_command() {
  return {
      .name = "rollback",
      .usage = "TABLE",
      .summary = "Take a table back by one version.",
      .examples = {"cleave rollback warehouse/events", "cleave rollback warehouse/events --to 12"},
      .most_operands = 1,
      .flags = {{"to", 0, "N", "Restore this version, even one that was rolled back. 0 is empty."},
                {"json", 0, "", "Print the rollback's record."}},
      .run = run_rollback,
  };
}

}  // namespace cleave::cli

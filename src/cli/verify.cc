#include <fmt/format.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/strings.h"
#include "table/table.h"

namespace cleave::cli {
namespace {

int run_verify(const Arguments& arguments, Control& control) {
  const Verification result = open_existing_table(arguments.operands.front(), &control)->verify();
  if (arguments.has("json")) print(json_text(result));
  for (const std::string& fault : result.faults) eprint(fault + '\n');
  const bool intact = result.faults.empty();
  eprint(fmt::format("version {} {}: checked {} ({})\n", result.version,
                     intact ? "is intact" : "has " + counted(result.faults.size(), "fault"),
                     counted(result.files, "file"), size_text(result.bytes)));
  return intact ? 0 : exit_status(ErrorKind::kData);
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .usage = "TABLE",
      .summary = "Find damaged, missing and foreign files in a table.",
      .examples = {"cleave verify warehouse/events"},
      .most_operands = 1,
      .flags = {{"json", 0, "", "Print the result."}},
      .run = run_verify,
  };
}

}  // namespace cleave::cli

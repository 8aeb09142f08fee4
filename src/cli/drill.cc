#include "contract/drill/drill.h"

#include "cli/command.h"
#include "cli/contract_flags.h"
#include "cli/terminal.h"

namespace cleave::cli {
namespace {

int run_drill_command(const Arguments& arguments, Control& control) {
  DrillReport report;
  {
    const Progress progress(control);
    report = run_drill(run_job_from(arguments, control), arguments.count("seed").value_or(1));
  }
  print(arguments.has("json") ? report.json() : report.describe());
  return 0;
}

}  // namespace

Command drill_command() {
  return {
      .name = "drill",
      .usage = "CONTRACT [INPUT...]",
      .summary = "Damage 1% of a copy of the input, and show what the contract would catch.",
      .examples = {"cleave drill events.yaml",
                   "cleave drill events.yaml sample.txt --seed 7 --json"},
      .flags = with_contract_flags({
          {"json", 0, "", "Print the outcome as JSON."},
          {"seed", 0, "N", "Damage other records and columns. Default: 1."},
      }),
      .options = OptionScope::kResources,
      .run = run_drill_command,
  };
}

}  // namespace cleave::cli

#include "cli/command.h"
#include "cli/contract_flags.h"
#include "cli/terminal.h"

namespace cleave::cli {
namespace {

int run_run(const Arguments& arguments, Control& control) {
  RunJob job = run_job_from(arguments, control);
  job.dry_run = arguments.has("dry-run");
  job.report = arguments.value("report").value_or("");
  job.options.provenance = arguments.has("provenance");
  if (const auto time = arguments.value("timeout")) {
    job.contract.settings.push_back("limits.time=" + *time);
  }
  RunRecord record;
  {
    const Progress progress(control);
    record = run_contract(contract_for(job), job);
  }
  if (arguments.has("json")) print(json_text(record));
  tell(record.describe());
  return record.status == RunStatus::kRefused ? exit_status(ErrorKind::kRefused) : 0;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .usage = "CONTRACT [INPUT...]",
      .summary = "Read, clean and check a feed by its contract, and publish it as a table.",
      .examples = {"cleave run events.yaml", "cleave run events.yaml inbox/today.txt --dry-run",
                   "cleave run events.yaml --set gates.min_loaded=0.9 --json",
                   "cleave run 'http://localhost:8500/v1/kv/feeds/events?raw'"},
      .flags = with_contract_flags({
          {"json", 0, "", "Print the run's record."},
          {"dry-run", 0, "", "Read and check, but change nothing and alert nobody."},
          {"report", 0, "FILE", "Write the HTML report here too."},
          {"provenance", 0, "", "Store each row's file and line as _source_file and _source_line."},
          {"timeout", 0, "TIME", "Stop after this long, such as 90s or 15m."},
      }),
      .options = OptionScope::kResources,
      .run = run_run,
  };
}

}  // namespace cleave::cli

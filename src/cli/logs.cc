#include "cli/command.h"
#include "cli/terminal.h"
#include "incidents/analysis.h"
#include "io/locations.h"

namespace cleave::cli {
namespace {

int run_logs(const Arguments& arguments, Control& control) {
  incidents::LogsJob job{.inputs = find_inputs(arguments.operands, &control),
                         .locations = arguments.operands,
                         .options = arguments.options,
                         .rule_files = arguments.values("rules"),
                         .window = arguments.value("window").value_or(""),
                         .most_events = arguments.count("max-events"),
                         .top = arguments.count("top"),
                         .json_is_stdout = arguments.has("json"),
                         .incidents_path = arguments.value("output").value_or(""),
                         .events_path = arguments.value("events").value_or(""),
                         .report_path = arguments.value("report").value_or(""),
                         .control = &control};
  if (job.json_is_stdout) job.write_json = print;
  const bool is_stdout_taken = job.json_is_stdout || job.incidents_path == "-" ||
                               job.events_path == "-" || job.report_path == "-" ||
                               job.options.rejects == "-";
  incidents::LogsResult result;
  {
    const Progress progress(control, is_stdout_taken ? "-" : "");
    result = incidents::analyse_logs(job);
  }
  if (!arguments.has("quiet")) eprint(result.summary.describe());
  if (!is_stdout_taken) print(result.findings);
  return 0;
}

}  // namespace

Command logs_command() {
  return {
      .name = "logs",
      .usage = "INPUT...",
      .summary = "Show the errors in logs, what led up to each, and its likely cause.",
      .examples = {"cleave logs /var/log/shop --report incidents.html",
                   "cleave logs 'app.log*' --rules ours.yaml --window 30s --json",
                   "cleave logs logs/ -o incidents.parquet --events events.parquet"},
      .flags = {{"json", 0, "", "Print the counts and every incident as JSON."},
                {"output", 'o', "OUT", "Write a table with a row for each incident."},
                {"events", 0, "OUT", "Write a table with the events of each incident."},
                {"report", 0, "FILE", "Write an HTML page with a timeline and the incidents."},
                {"rules", 0, "FILE", "Add or override rules for causes, in YAML. Repeatable."},
                {"window", 0, "TIME", "How far from an error its events lie. Default: 10s."},
                {"max-events", 0, "N",
                 "The most events that an incident lists. Default: 1000, and 5 in a storm."},
                {"top", 0, "N", "How many top errors to list. Default: 10, and 1000 in JSON."},
                {"quiet", 'q', "", "Leave out the summary of the reading."}},
      .options = OptionScope::kReading,
      .run = run_logs,
  };
}

}  // namespace cleave::cli

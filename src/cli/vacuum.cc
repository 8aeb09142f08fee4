#include <fmt/format.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/strings.h"
#include "table/table.h"

namespace cleave::cli {
namespace {

int run_vacuum(const Arguments& arguments, Control& control) {
  const VacuumPlan plan{.keep = arguments.count("keep").value_or(0),
                        .dry_run = arguments.has("dry-run")};
  const VacuumResult freed =
      open_existing_table(arguments.operands.front(), &control)->vacuum(plan);
  if (arguments.has("json")) print(json_text(freed));
  eprint(fmt::format("{} {} of old versions ({})\n", plan.dry_run ? "would delete" : "deleted",
                     counted(freed.files, "file"), size_text(freed.bytes)));
  for (const std::string& note : freed.notes) eprint(fmt::format("note: {}\n", visible(note)));
  return 0;
}

}  // namespace

Command vacuum_command() {
  return {
      .name = "vacuum",
      .usage = "TABLE",
      .summary = "Delete the data that only old versions of a table need.",
      .examples = {"cleave vacuum warehouse/events --keep 7"},
      .most_operands = 1,
      .flags = {{"keep", 0, "N", "Keep N versions before the current one restorable. Default: 0."},
                {"dry-run", 0, "", "Say what would go, and delete nothing."},
                {"json", 0, "", "Print the counts."}},
      .run = run_vacuum,
  };
}

}  // namespace cleave::cli

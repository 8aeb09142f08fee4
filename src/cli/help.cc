#include <fmt/format.h>

#include "cli/command.h"
#include "core/strings.h"

namespace cleave::cli {
namespace {

constexpr std::size_t kHelpWidth = 80;
constexpr std::size_t kHelpIndent = 26;

/// `term`, and beside it `text` wrapped into a column.
std::string definition(std::string_view term, std::string_view text, std::size_t indent) {
  std::string done;
  std::string line = fmt::format("  {}", term);
  const auto break_line = [&] { done += std::exchange(line, "") + '\n'; };
  if (line.size() >= indent) break_line();
  for (const std::string_view word : split(text, " ")) {
    if (line.size() > indent && line.size() + 1 + word.size() > kHelpWidth) break_line();
    line = fmt::format("{:<{}} {}", line, indent, word);
  }
  break_line();
  return done;
}

std::string synopsis(const Flag& flag) {
  std::string text = fmt::format("--{}", flag.name);
  if (flag.letter != 0) text = fmt::format("-{}, {}", flag.letter, text);
  return flag.value_name.empty() ? text : fmt::format("{} {}", text, flag.value_name);
}

}  // namespace

std::string command_help(const Command& command) {
  std::string text = fmt::format("{}\n\nUsage: cleave {} {} [OPTIONS]\n\nExamples:\n",
                                 command.summary, command.name, command.usage);
  for (const std::string_view example : command.examples) text += fmt::format("  {}\n", example);
  for (const FlagGroup& group : flag_groups(command)) {
    text += fmt::format("\n{}:\n", group.heading);
    for (const Flag& flag : group.flags) text += definition(synopsis(flag), flag.help, kHelpIndent);
  }
  if (command.options > OptionScope::kResources)
    text += "\nS and C take \\t, \\r, \\n and \\xNN.\n";
  return text;
}

std::string general_help(std::span<const Command> commands) {
  std::string text =
      "cleave turns delimited text, as other systems send it, into typed and checked tables.\n\n"
      "Usage: cleave COMMAND [ARGUMENTS]\n\nCommands:\n";
  for (const Command& command : commands) text += definition(command.name, command.summary, 12);
  text += "\nExamples:\n";
  for (const Command& command : commands) text += fmt::format("  {}\n", command.examples.front());
  return text +
         "\n`cleave COMMAND --help` lists a command's options; `cleave --version` the version.\n"
         "Exit status: 0 done, 1 bad data or failed I/O, 2 a wrong call, 3 refused by a check.\n";
}

}  // namespace cleave::cli

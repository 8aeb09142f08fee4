#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/option_scope.h"
#include "core/control.h"
#include "core/error.h"
#include "core/options.h"

namespace cleave::cli {

/// An option of one command only. It hides a shared option of the same name.
struct Flag {
  std::string_view name;
  char letter = 0;
  std::string_view value_name;  ///< Empty for a switch.
  std::string_view help;
};

/// A command line, parsed.
struct Arguments {
  std::vector<std::string> operands;
  Options options;
  std::map<std::string_view, std::vector<std::string>> flags;

  [[nodiscard]] bool has(std::string_view flag) const { return flags.contains(flag); }
  [[nodiscard]] std::vector<std::string> values(std::string_view flag) const;
  /// The last value, if the flag was given.
  [[nodiscard]] std::optional<std::string> value(std::string_view flag) const;
  [[nodiscard]] std::optional<std::uint64_t> count(std::string_view flag) const;
};

/// A subcommand. Each has a file with a function that returns this, which main.cc lists.
struct Command {
  std::string_view name;
  std::string_view usage;    ///< What follows the name: "INPUT... -o OUT".
  std::string_view summary;  ///< One sentence.
  std::vector<std::string_view> examples;
  std::size_t most_operands = SIZE_MAX;  ///< Every command needs at least one.
  std::vector<Flag> flags;
  OptionScope options = OptionScope::kNone;
  /// Returns the exit status, or throws an Error. Ctrl-C cancels `control`.
  int (*run)(const Arguments& arguments, Control& control) = nullptr;
};

std::vector<Command> all_commands();

constexpr int exit_status(ErrorKind kind) {
  if (kind == ErrorKind::kUsage) return 2;
  return kind == ErrorKind::kRefused ? 3 : 1;
}

/// The command's own flags, `--help` and the shared options that it takes, under their headings.
struct FlagGroup {
  std::string_view heading;
  std::vector<Flag> flags;
};
std::vector<FlagGroup> flag_groups(const Command& command);
std::vector<Flag> every_flag(const Command& command);

/// `words` starts with the command's name. Throws a usage error.
Arguments parse_arguments(const Command& command, std::span<char*> words);

std::string command_help(const Command& command);
std::string general_help(std::span<const Command> commands);

}  // namespace cleave::cli

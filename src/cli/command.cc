#include "cli/command.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>

#include "core/strings.h"

namespace cleave::cli {
namespace {

constexpr int kOperandCode = 1;      // What getopt returns for a word that is no option.
constexpr int kFirstFlagCode = 256;  // Above every letter.

/// A command's flags in the form that getopt takes.
struct FlagTable {
  explicit FlagTable(const Command& command) : flags(every_flag(command)) {
    for (const Flag& flag : flags) names.emplace_back(flag.name);
    for (const Flag& flag : flags) {
      const bool takes_value = !flag.value_name.empty();
      const int code =
          flag.letter != 0 ? flag.letter : kFirstFlagCode + static_cast<int>(entries.size());
      const int argument = takes_value ? required_argument : no_argument;
      entries.push_back({names[entries.size()].c_str(), argument, nullptr, code});
      if (flag.letter != 0) letters += fmt::format("{}{}", flag.letter, takes_value ? ":" : "");
    }
    entries.emplace_back();
  }

  std::vector<Flag> flags;
  std::vector<std::string> names;
  std::vector<option> entries;
  std::string letters = "-:";  // Operands in order, and no messages from getopt itself.
};

[[noreturn]] void refuse_call(const Command& command, std::string_view fault) {
  throw Error(ErrorKind::kUsage, fmt::format("{}\nusage: cleave {} {}   (see cleave {} --help)",
                                             fault, command.name, command.usage, command.name));
}

/// Says why getopt did not take `word`.
std::string explain_bad_option(std::string_view word, bool lacks_value, const FlagTable& table) {
  if (lacks_value) return fmt::format("{} needs a value", visible(word));
  if (!word.starts_with("--")) return fmt::format("there is no option {}", visible(word));
  const std::string_view name = split(word.substr(2), "=").front();
  const std::string closest = nearest(name, table.names);
  if (closest == name) return fmt::format("--{} takes no value", name);
  return fmt::format("there is no option --{}; the nearest is --{}", visible(name), closest);
}

}  // namespace

std::vector<std::string> Arguments::values(std::string_view flag) const {
  return has(flag) ? flags.at(flag) : std::vector<std::string>();
}

std::optional<std::string> Arguments::value(std::string_view flag) const {
  if (!has(flag)) return std::nullopt;
  return flags.at(flag).back();
}

std::optional<std::uint64_t> Arguments::count(std::string_view flag) const {
  if (!has(flag)) return std::nullopt;
  return parse_count(flags.at(flag).back(), fmt::format("--{}", flag));
}

std::vector<FlagGroup> flag_groups(const Command& command) {
  std::vector<FlagGroup> groups{{"Options", command.flags}};
  groups.front().flags.push_back({"help", 'h', "", "Show this help."});
  for (const OptionSpec& spec : option_specs()) {
    if (!in_scope(spec, command.options)) continue;
    if (std::ranges::count(command.flags, spec.name, &Flag::name) > 0) continue;
    if (groups.back().heading != spec.group) groups.push_back({.heading = spec.group});
    groups.back().flags.push_back({spec.name, 0, spec.value_name, spec.help});
  }
  return groups;
}

std::vector<Flag> every_flag(const Command& command) {
  std::vector<Flag> flags;
  for (const FlagGroup& group : flag_groups(command)) {
    flags.insert(flags.end(), group.flags.begin(), group.flags.end());
  }
  return flags;
}

Arguments parse_arguments(const Command& command, std::span<char*> words) {
  const FlagTable table(command);
  const std::size_t own_flags = command.flags.size() + 1;  // With --help.
  const int size = static_cast<int>(words.size());
  Arguments arguments;
  while (true) {
    const int word = optind;
    const int code =
        getopt_long(size, words.data(), table.letters.c_str(), table.entries.data(), nullptr);
    if (code == -1) break;
    if (code == '?' || code == ':')
      refuse_call(command, explain_bad_option(words[word], code == ':', table));
    const char* value = optarg != nullptr ? optarg : "true";
    const std::size_t at =
        std::ranges::find(table.entries, code, &option::val) - table.entries.begin();
    if (code == kOperandCode) {
      arguments.operands.emplace_back(value);
    } else if (at < own_flags) {
      arguments.flags[table.flags[at].name].emplace_back(value);
    } else {
      arguments.options.set(table.flags[at].name, value);
    }
  }
  arguments.operands.insert(arguments.operands.end(), words.begin() + optind, words.end());
  if (arguments.has("help")) return arguments;
  const std::vector<std::string>& operands = arguments.operands;
  if (operands.empty()) refuse_call(command, "an argument is missing");
  if (operands.size() > command.most_operands) {
    refuse_call(command, fmt::format("'{}' is one argument too many",
                                     visible(operands[command.most_operands])));
  }
  return arguments;
}

}  // namespace cleave::cli

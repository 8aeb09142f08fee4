#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "core/strings.h"

namespace cleave::cli {
namespace {

/// The completions for a value. In a synopsis such as "COLUMN|auto", capitals are placeholders.
struct Candidates {
  explicit Candidates(const Command& command) : Candidates(split(command.usage, " ").front()) {}
  explicit Candidates(std::string_view synopsis) {
    std::vector<std::string_view> literals;
    for (const std::string_view part : split(synopsis, "|")) {
      if (!part.empty() && lower_case(part) == part) literals.push_back(part);
      for (const std::string_view path :
           {"FILE", "FOLDER", "DIR", "OUT", "INPUT", "CONTRACT", "TABLE"}) {
        has_files = has_files || part.starts_with(path);
      }
    }
    words = fmt::to_string(fmt::join(literals, " "));
  }

  std::string words;
  bool has_files = false;
};

std::vector<std::string> flag_words(const Flag& flag) {
  std::vector<std::string> words = {fmt::format("--{}", flag.name)};
  if (flag.letter != 0) words.push_back(fmt::format("-{}", flag.letter));
  return words;
}

std::string command_words(std::span<const Command> commands) {
  std::string words = "help";
  for (const Command& command : commands) words += fmt::format(" {}", command.name);
  return words;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string done;
  for (const char c : text) {
    if (c == '\\' || special.find(c) != std::string_view::npos) done += '\\';
    done += c;
  }
  return done;
}

std::string_view first_sentence(std::string_view help) {
  help = split(help, ". ").front();
  return help.ends_with('.') ? help.substr(0, help.size() - 1) : help;
}

constexpr std::string_view kBashScript = R"bash(_cleave() {{
  local word=$2 previous=$3 command=${{COMP_WORDS[1]}} words= files=
  # Bash splits --to=csv at the equals sign.
  [[ $word != = ]] || word=
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  if ((COMP_CWORD == 1)); then
    words='{0} --help --version'
  else
    case "$command $previous ${{word:0:1}}" in
      'help help '*) words='{0}' ;;
{1}    esac
  fi
  [[ ! $files ]] || compopt -o default
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -F _cleave cleave
)bash";

std::string bash_script(std::span<const Command> commands) {
  std::string cases;
  const auto add = [&](std::string_view pattern, std::string_view words, bool has_files) {
    cases +=
        fmt::format("      {}) words='{}'{} ;;\n", pattern, words, has_files ? " files=1" : "");
  };
  for (const Command& command : commands) {
    std::vector<std::string> names;
    for (const Flag& flag : every_flag(command)) {
      names.push_back(flag_words(flag).front());
      if (flag.value_name.empty()) continue;
      const Candidates candidates(flag.value_name);
      for (const std::string& word : flag_words(flag)) {
        add(fmt::format("'{} {} '*", command.name, word), candidates.words, candidates.has_files);
      }
    }
    add(fmt::format("'{} '*-", command.name), fmt::to_string(fmt::join(names, " ")), false);
    const Candidates operand(command);
    add(fmt::format("'{} '*", command.name), operand.words, operand.has_files);
  }
  return fmt::format(kBashScript, command_words(commands), cases);
}

// It works both as a file on $fpath and when sourced.
constexpr std::string_view kZshScript = R"zsh(#compdef cleave
_cleave() {{
  local -a subcommands=({0})
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{1}  esac
}}
if [[ $funcstack[1] == _cleave ]]; then _cleave "$@"; else compdef _cleave cleave; fi
)zsh";

std::string zsh_word(std::string_view text) {
  return fmt::format("'{}'", fmt::join(split(text, "'"), "'\\''"));
}

std::string zsh_value(std::string_view name, const Candidates& candidates) {
  const std::string words = fmt::format("({})", candidates.words);
  return fmt::format(":{}:{}", with_backslashes(name, ":"),
                     candidates.has_files ? "_files" : words);
}

std::string zsh_script(std::span<const Command> commands) {
  std::string summaries;
  std::string cases;
  for (const Command& command : commands) {
    summaries += "\n    " + zsh_word(fmt::format("{}:{}", command.name, command.summary));
    cases += fmt::format("    {}) _arguments -S", command.name);
    for (const Flag& flag : every_flag(command)) {
      const std::string help = with_backslashes(first_sentence(flag.help), "[]");
      for (const std::string& word : flag_words(flag)) {
        const bool takes_value = !flag.value_name.empty();
        const char* joint = word.starts_with("--") ? "=" : "+";
        const std::string value = zsh_value(flag.value_name, Candidates(flag.value_name));
        cases += " \\\n      " + zsh_word(fmt::format("*{}{}[{}]{}", word, takes_value ? joint : "",
                                                      help, takes_value ? value : ""));
      }
    }
    cases += fmt::format(" \\\n      {} ;;\n",
                         zsh_word("*" + zsh_value(command.usage, Candidates(command))));
  }
  return fmt::format(kZshScript, summaries, cases);
}

std::string fish_script(std::span<const Command> commands) {
  std::string script = fmt::format(
      "function __cleave_is\n  set -l words (commandline -opc)\n"
      "  test \"$words[2]\" = \"$argv\"\nend\n"
      "complete -c cleave -f\ncomplete -c cleave -n '__cleave_is help' -a '{}'\n",
      command_words(commands));
  const auto add = [&](std::string_view command, std::string_view what, std::string_view help) {
    script += fmt::format("complete -c cleave -n '__cleave_is {}' {} -d '{}'\n", command, what,
                          with_backslashes(first_sentence(help), "'"));
  };
  const auto arguments_for = [](const Candidates& candidates) {
    return fmt::format("{} -a '{}'", candidates.has_files ? "-F" : "-f", candidates.words);
  };
  for (const Command& command : commands) {
    add("", fmt::format("-a {}", command.name), command.summary);
    add(command.name, arguments_for(Candidates(command)), "");
    for (const Flag& flag : every_flag(command)) {
      std::string what = fmt::format("-l {}", flag.name);
      if (flag.letter != 0) what += fmt::format(" -s {}", flag.letter);
      if (!flag.value_name.empty()) what += " -r " + arguments_for(Candidates(flag.value_name));
      add(command.name, what, flag.help);
    }
  }
  return script;
}

int run_completion(const Arguments& arguments, Control& /*control*/) {
  const std::string& shell = arguments.operands.front();
  const std::vector<Command> commands = all_commands();
  if (shell == "bash") {
    print(bash_script(commands));
  } else if (shell == "zsh") {
    print(zsh_script(commands));
  } else if (shell == "fish") {
    print(fish_script(commands));
  } else {
    throw Error(ErrorKind::kUsage,
                fmt::format("completion takes bash, zsh or fish, not '{}'", visible(shell)));
  }
  return 0;
}

}  // namespace

Command completion_command() {
  return {
      .name = "completion",
      .usage = "bash|zsh|fish",
      .summary = "Print a script that completes commands and options in a shell.",
      .examples = {"cleave completion bash > ~/.local/share/bash-completion/completions/cleave",
                   "cleave completion fish > ~/.config/fish/completions/cleave.fish"},
      .most_operands = 1,
      .run = run_completion,
  };
}

}  // namespace cleave::cli

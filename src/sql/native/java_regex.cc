#include "sql/native/java_regex.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>

#include "core/strings.h"
#include "sql/native/function.h"

namespace cleave::sql::native {
namespace {

constexpr std::size_t kMostJitStackBytes = 64 << 20;

// Java's line ends are not one of the sets that PCRE2 offers, so they are spelled out.
#define CLEAVE_LINE_END R"(\n\r\x{85}\x{2028}\x{2029})"
constexpr Text kNoLineEnd = "[^" CLEAVE_LINE_END "]";
constexpr Text kEndOfText = R"((?:(?=(?:\r\n|[)" CLEAVE_LINE_END R"(])?\z)(?!(?<=\r)\n)))";
constexpr Text kEndOfLine = "(?:(?=[" CLEAVE_LINE_END R"(]|\z)(?!(?<=\r)\n)))";
constexpr Text kStartOfLine = "(?:(?<![^" CLEAVE_LINE_END R"(])(?!(?<=\r)\n|\z)))";
#undef CLEAVE_LINE_END

/// Translates a Java pattern for PCRE2, and refuses what the two would read differently.
class RegexTranslator {
 public:
  explicit RegexTranslator(Text pattern) : pattern_(pattern), rest_(pattern) {}

  std::string translate() {
    static const RE2 leading_flags(R"(\(\?([imsu]+)\))");
    while (RE2::Consume(&rest_, leading_flags, &taken_)) flags_ += taken_;
    if (has_flag('i')) add_caseless("(?i)");
    while (!rest_.empty()) {
      if (rest_.starts_with('\\')) {
        add_escape();
      } else if (is_in_class_) {
        add_class_member();
      } else {
        add_outside_class();
      }
    }
    if (is_caseless_ && has_other_case_ && !has_flag('u')) {
      refuse("(?i) covers only A to Z; start with (?iu) for other letters");
    }
    return out_;
  }

  [[nodiscard]] bool has_flag(char flag) const { return flags_.find(flag) != std::string::npos; }

  [[noreturn]] void refuse(Text why) const {
    fail(fmt::format("cannot use the pattern '{}': {}", visible(pattern_), why));
  }

 private:
  void add_caseless(Text text) {
    is_caseless_ = true;
    out_ += text;
  }

  void copy_byte() {
    // In UTF-8, a letter that has two cases takes two bytes, or starts with E1, E2 or EF.
    const auto byte = static_cast<unsigned char>(rest_[0]);
    has_other_case_ |= (byte >= 0xC2 && byte <= 0xE2) || byte == 0xEF;
    out_ += rest_[0];
    rest_.remove_prefix(1);
  }

  void add_escape() {
    static const RE2 quoted(R"((?s)\\Q(.*?)(?:\\E|$))");
    static const RE2 code(R"(\\(?:u([[:xdigit:]]{4})|x([[:xdigit:]]{2})|x\{([[:xdigit:]]+)\}))");
    static const RE2 octal(R"(\\0([0-3][0-7]{2}|[0-7]{1,2}))");
    static const RE2 property(R"(\\([pP])(?:([A-Z])|\{([\w=]+)\}))");
    static const RE2 same(R"(\\([dDsSwWhHvVtnrfae]|[^[:alnum:]]))");
    static const RE2 same_outside_class(R"(\\([bBAzRG]|[1-9]|k<\w+>))");
    std::array<std::string, 3> parts;
    if (RE2::Consume(&rest_, quoted, &taken_)) {
      out_ += RE2::QuoteMeta(taken_);
    } else if (RE2::Consume(&rest_, code, &parts[0], &parts[1], &parts[2])) {
      out_ += fmt::format(R"(\x{{{}{}{}}})", parts[0], parts[1], parts[2]);
    } else if (RE2::Consume(&rest_, octal, &taken_)) {
      out_ += fmt::format(R"(\o{{{}}})", taken_);
    } else if (RE2::Consume(&rest_, property, &parts[0], &parts[1], &parts[2])) {
      add_property(parts[0][0], parts[1] + parts[2]);
    } else if (RE2::Consume(&rest_, same, &taken_)) {
      out_.append("\\").append(taken_);
      // Java reads the hyphen in [\w-.] as itself.
      const bool is_set = Text("dDsSwWhHvV").find(taken_) != Text::npos;
      if (is_in_class_ && is_set && rest_.starts_with('-')) out_ += '\\';
    } else if (!is_in_class_ && RE2::Consume(&rest_, same_outside_class, &taken_)) {
      out_.append("\\").append(taken_);
    } else if (!is_in_class_ && rest_.starts_with("\\Z")) {
      out_ += kEndOfText;
      rest_.remove_prefix(2);
    } else {
      refuse("it has an escape that is wrong or not supported");
    }
  }

  void add_property(char letter, const std::string& name) {
    static const RE2 posix(
        "Lower|Upper|ASCII|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space");
    static const RE2 category("(?:Is|gc=)?([LMNPSZC][a-z]?)");
    static const RE2 script("(?:Is|sc=|script=)([A-Z][a-z_]+)");
    if (RE2::FullMatch(name, posix)) {
      const auto set = fmt::format("[:{}{}:]", letter == 'P' ? "^" : "", lower_case(name));
      out_ += is_in_class_ ? set : "[" + set + "]";
    } else if (RE2::FullMatch(name, category, &taken_)) {
      out_ += fmt::format("\\{}{{{}}}", letter, taken_);
    } else if (RE2::FullMatch(name, script, &taken_)) {
      out_ += fmt::format("\\{}{{sc={}}}", letter, taken_);
    } else {
      refuse(R"(write a class as \p{L} or \p{Alpha}, and a script as \p{IsHan})");
    }
  }

  void add_class_member() {
    if (rest_.starts_with("[:")) refuse(R"(write [:alpha:] and its like as \p{Alpha})");
    if (rest_.starts_with('[') || rest_.starts_with("&&")) {
      refuse(R"(classes cannot be nested or joined by &&; write \[ for a bracket)");
    }
    is_in_class_ = !rest_.starts_with(']');
    copy_byte();
  }

  void add_outside_class() {
    static const RE2 class_start(R"((\[\^?\]?)([:.=]?))");
    static const RE2 caseless(R"((\(\?-?i[:)]))");
    static const RE2 group(R"((\(\?(?:[:=!>]|<[=!]|<[a-zA-Z][a-zA-Z0-9]*>)))");
    static const RE2 count(R"((\{\d+(?:,\d*)?\}))");
    std::string mark;
    if (RE2::Consume(&rest_, class_start, &taken_, &mark)) {
      out_ += taken_ + (mark.empty() ? "" : "\\" + mark);  // PCRE2 would take [:a:] for a name.
      is_in_class_ = true;
    } else if (RE2::Consume(&rest_, caseless, &taken_)) {
      add_caseless(taken_);
    } else if (RE2::Consume(&rest_, group, &taken_) || RE2::Consume(&rest_, count, &taken_)) {
      out_ += taken_;
    } else if (rest_.starts_with("(?") || rest_.starts_with("(*")) {
      refuse("name a group as (?<name>...), and put the flags (?imsu) at the start");
    } else if (rest_.starts_with('{')) {
      refuse(R"(write a count as {1,3}, and \{ for a brace)");
    } else if (const Text spelling = spelling_of(rest_[0]); !spelling.empty()) {
      out_ += spelling;
      rest_.remove_prefix(1);
    } else {
      copy_byte();
    }
  }

  [[nodiscard]] Text spelling_of(char c) const {
    if (c == '.') return has_flag('s') ? "." : kNoLineEnd;
    if (c == '$') return has_flag('m') ? kEndOfLine : kEndOfText;
    return c == '^' && has_flag('m') ? kStartOfLine : "";
  }

  Text pattern_;
  Text rest_;
  std::string flags_;
  std::string taken_;
  std::string out_;
  bool is_in_class_ = false;
  bool is_caseless_ = false;
  bool has_other_case_ = false;
};

}  // namespace

JavaRegex::JavaRegex(const std::string& pattern) {
  if (is_plain_text(pattern)) plain_ = pattern;
  RegexTranslator translator(pattern);
  const std::string source = translator.translate();
  const PcreOwner<pcre2_compile_context> context(pcre2_compile_context_create(nullptr),
                                                 pcre2_compile_context_free);
  if (!translator.has_flag('u')) {
    pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_CASELESS_RESTRICT);
  }
  int fault = 0;
  std::size_t offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                            PCRE2_UTF | PCRE2_DOTALL, &fault, &offset, context.get()));
  if (!code_) translator.refuse(pcre2_message(fault));
  pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  match_.reset(pcre2_match_data_create_from_pattern(code_.get(), nullptr));
  bounds_ = pcre2_get_ovector_pointer(match_.get());
  group_count_ = pcre2_get_ovector_count(match_.get()) - 1;
}

bool JavaRegex::find(Text text, std::size_t from) {
  if (!plain_.empty()) {
    bounds_[0] = text.find(plain_, from);
    bounds_[1] = bounds_[0] + plain_.size();
    return bounds_[0] != Text::npos;
  }
  const int result =
      pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                  PCRE2_NO_UTF_CHECK, match_.get(), context_.get());
  if (result == PCRE2_ERROR_JIT_STACKLIMIT && !stack_) {
    stack_.reset(pcre2_jit_stack_create(1 << 20, kMostJitStackBytes, nullptr));
    pcre2_jit_stack_assign(context_.get(), nullptr, stack_.get());
    if (stack_) return find(text, from);
  }
  if (result < PCRE2_ERROR_NOMATCH) fail("a pattern takes too many steps on this text");
  return result > 0;
}

bool JavaRegex::find_next(Text text) {
  std::size_t from = end();
  if (begin() == end()) {
    for (++from; from < text.size() && continues_character(text[from]);) ++from;
  }
  return from <= text.size() && find(text, from);
}

std::size_t JavaRegex::group_named(const std::string& name) const {
  const int number =
      pcre2_substring_number_from_name(code_.get(), reinterpret_cast<PCRE2_SPTR>(name.c_str()));
  if (number < 0) fail(fmt::format("the pattern has no group called '{}'", visible(name)));
  return number;
}

Text JavaRegex::group(Text text, std::size_t number) const {
  const std::size_t start = bounds_[2 * number];
  return start == PCRE2_UNSET ? "" : text.substr(start, bounds_[2 * number + 1] - start);
}

}  // namespace cleave::sql::native

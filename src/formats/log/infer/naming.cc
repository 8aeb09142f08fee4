// Chooses the column of each field of a header, by what its values look like.
#include <fmt/format.h>
#include <re2/re2.h>

#include <set>

#include "formats/log/infer/draft.h"

namespace cleave::log_draft {
namespace {

constexpr double kDottedShare = 0.6;       // Some loggers have a plain name, such as `root`.
constexpr double kThreadNameShare = 0.4;   // Many threads have a name that says nothing.
constexpr double kRequestPartShare = 0.6;  // A server logs a bad request as it came.
// In a longer header, such as Apache's with its `[core:error]`, a leftover field is no thread.
constexpr std::size_t kMostPartsToGuessThread = 5;

bool is_address(std::string_view word) {
  return std::ranges::count(word, '.') == 3 && contains_only(word, "0123456789.:");
}

bool is_thread_name(std::string_view name) {
  static const RE2 words("main|thread|exec|pool|worker|nio|handler|schedul|task|conn", RE2::Latin1);
  return RE2::PartialMatch(lower_case(name), words) && !is_dotted_name(name);
}

bool is_context(std::string_view value) {
  return is_among('=', value.substr(0, value.find('['))) ||
         (!is_trace_id(value) && !find_trace_id(value).empty()) || value.ends_with(",,") ||
         value == ",";
}

bool is_decimal(std::string_view word) {
  return std::ranges::count(word, '.') == 1 && to_milliseconds(word, "s") && is_digit(word.back());
}

class Namer {
 public:
  explicit Namer(std::vector<Part>& parts) : parts_(parts) {
    for (Part& part : parts_) {
      std::erase_if(part.values,
                    [](std::string_view value) { return value.empty() || value == "-"; });
      if (part.is(Kind::kStamp)) part.name = "timestamp";
      if (part.is(Kind::kLevel)) part.name = "level";
      if (part.is(Kind::kPriority)) part.name = "facility";
      if (part.is(Kind::kTag)) part.name = "pid";
    }
  }

  // From the surest evidence to the weakest. Each name goes to the first unnamed part that passes.
  void name_header() {
    for (Part& part : parts_) name_by_key(part);
    give("trace_id", [](const Part& part) { return part.mostly(is_trace_id); });
    for (Part& part : parts_) {
      const bool may_be_context = part.values.empty() || part.mostly(is_context, kHalf);
      if (!part.name.empty() || part.opener == 0 || !may_be_context) continue;
      part.name = "context";
      part.step.value = LogStep::Value::kContext;
    }
    give("caller", [](const Part& part) { return part.mostly(is_caller); });
    give("host", [](const Part& part) { return part.mostly(is_address); });
    give("logger", is_logger_name);
    give("thread", [](const Part& part) { return part.mostly(is_thread_name, kThreadNameShare); });
    const auto has_digits = [](const Part& part) { return part.mostly(is_number); };
    give("pid", has_digits);
    give("thread", has_digits);
    // Of two names in brackets, one that never changes is the service's.
    const auto is_enclosed = [](const Part& part) { return part.name.empty() && part.opener != 0; };
    if (is_given("logger") &&
        std::ranges::count_if(parts_, is_enclosed) + (is_given("thread") ? 1 : 0) > 1) {
      give(kServiceColumn, [&](const Part& part) {
        return is_enclosed(part) && part.is_constant() && !is_digit(part.values[0].back());
      });
    }
    const auto has_no_digit = [](std::string_view value) {
      return !std::ranges::any_of(value, is_digit);
    };
    const auto is_numbered = [&](const Part& part) {
      return is_enclosed(part) && !part.mostly(has_no_digit);
    };
    give("thread", is_numbered);
    if (is_given("logger")) give("thread", is_enclosed);
    // Docker Compose puts the service first: `web-1 | `.
    const auto is_prefix = [&](const Part& part) {
      return &part == parts_.data() && part.opener == 0;
    };
    give(kServiceColumn,
         [&](const Part& part) { return is_prefix(part) && part.step.after.starts_with('|'); });
    give("logger", [&](const Part& part) { return part.mostly(has_no_digit) && !is_prefix(part); });
    give("trace_id", [&](const Part& part) {
      return is_numbered(part) && !part.is_constant() && !part.mostly(is_number) &&
             part.mostly(is_key_text);
    });
    if (is_given("logger") && parts_.size() <= kMostPartsToGuessThread)
      give("thread", [&](const Part& part) { return !part.values.empty() && !is_prefix(part); });
  }

  void name_access(std::size_t request) {
    const std::size_t stamp = std::ranges::find(parts_, "timestamp", &Part::name) - parts_.begin();
    constexpr std::array kBeforeStamp = {"user", "ident", "client", "host"};
    for (std::size_t back = 0; back < std::min(stamp, kBeforeStamp.size()); ++back) {
      parts_[stamp - 1 - back].name =
          stamp < 3 && back + 1 == stamp ? "client" : kBeforeStamp[back];
    }
    parts_[request].name = "method";
    parts_[request].step.value = LogStep::Value::kRequest;
    for (std::size_t at = request + 1; at < parts_.size(); ++at) {
      Part& part = parts_[at];
      const bool has_digits = part.opener == 0 && (part.values.empty() || part.mostly(is_number));
      name_by_key(part);
      if (has_digits && at <= request + 2) part.name = at == request + 1 ? "status" : "bytes";
      const bool is_seconds =
          part.step.key == "rt=" || (part.name.empty() && part.mostly(is_decimal));
      if (is_seconds && !is_given(kDurationColumn)) {
        part.name = kDurationColumn;
        part.step.value = LogStep::Value::kSeconds;
      }
    }
    const auto is_quoted = [&](const Part& part) {
      return part.opener == '"' && &part > &parts_[request];
    };
    if (std::ranges::count_if(parts_, is_quoted) > 1) give("referer", is_quoted);
    give("user_agent", is_quoted);
    give("forwarded_for", [&](const Part& part) {
      return is_quoted(part) && (part.values.empty() || is_digit(part.values[0][0]));
    });
    give("trace_id",
         [&](const Part& part) { return &part > &parts_[request] && part.mostly(is_trace_id); });
    if (!is_given(kDurationColumn) && parts_.back().name.empty() &&
        parts_.back().mostly(is_number)) {
      parts_.back().name = "duration";
    }
  }

 private:
  [[nodiscard]] bool is_given(std::string_view name) const {
    return std::ranges::any_of(parts_, [&](const Part& part) {
      return part.name == name || (name == "logger" && part.is(Kind::kTag));
    });
  }

  void give(std::string_view name, const auto& test) {
    const auto found = std::ranges::find_if(
        parts_, [&](const Part& part) { return part.name.empty() && test(part); });
    if (found != parts_.end() && !is_given(name)) found->name = name;
  }

  void name_by_key(Part& part) const {
    if (!part.name.empty()) return;
    part.step.key = common_key(part);
    if (part.step.key.empty()) return;
    part.name = part.step.key.substr(0, part.step.key.size() - 1);
    const std::optional<LogSpelling> spelling = log_column_for(part.name);
    const bool is_anchor =
        spelling && (spelling->column == "timestamp" || spelling->column == "level" ||
                     spelling->column == "message");
    if (is_anchor) part.name += "_2";
    if (spelling && !is_anchor && !is_given(spelling->column)) part.name = spelling->column;
  }

  std::vector<Part>& parts_;
};

}  // namespace

bool is_dotted_name(std::string_view word) {
  const std::size_t dot = std::min(word.find('.'), word.find("::"));
  const auto starts_number = [](char a, char b) { return a == '.' && is_digit(b); };
  const bool has_numbered_part = std::ranges::adjacent_find(word, starts_number) != word.end();
  return dot > 0 && dot < word.size() - 1 && (is_letter(word[0]) || word[0] == '_') &&
         !is_among(' ', word) && !is_among('=', word) && !word.ends_with('.') &&
         !has_numbered_part && !is_among('/', word.substr(0, dot));
}

bool is_logger_name(const Part& part) { return part.mostly(is_dotted_name, kDottedShare); }

bool is_exception_name(std::string_view word) {
  return word.ends_with("Exception") || word.ends_with("Error");
}

bool is_caller(std::string_view word) {
  const std::size_t colon = word.rfind(':');
  const std::size_t dot = word.rfind('.');
  return colon != std::string_view::npos && dot < colon &&
         colon - dot <= std::string_view(".scala").size() && is_number(word.substr(colon + 1)) &&
         !is_among(' ', word) && is_letter(word[dot + 1]) && !is_upper(word[dot + 1]);
}

bool is_request(std::string_view text) {
  const std::size_t space = text.find(' ');
  return space >= 3 && space < text.size() - 1 && is_capitals(text.substr(0, space)) &&
         (text[space + 1] == '/' || contains(text, " HTTP/"));
}

std::string common_key(const Part& part) {
  const auto first = std::ranges::find_if_not(part.values, &std::string_view::empty);
  if (first == part.values.end() || !is_letter((*first)[0])) return {};
  const std::size_t size = std::ranges::find_if_not(*first, is_key_byte) - first->begin();
  if (size == first->size()) return {};
  const std::string_view key = first->substr(0, size + 1);
  const std::string_view name = key.substr(0, size);
  const bool is_key =
      key.back() == '=' || (key.back() == ':' && log_column_for(name)) ||
      (key.back() == ' ' && (name == "pid" || name == "client" || name == "remote"));
  const auto has_it = [&](std::string_view value) {
    return value.empty() || (value.starts_with(key) && !is_among('=', value.substr(key.size())) &&
                             !value.substr(key.size()).starts_with('"'));
  };
  return is_key && part.mostly(has_it, kAll) ? std::string(key) : "";
}

void add_header(Draft draft, LogGrammar& grammar) {
  std::vector<Part>& parts = draft.parts;
  LogHeader& header = grammar.headers.emplace_back();
  const auto request = std::ranges::find_if(parts, [](const Part& part) {
    return part.opener == '"' && part.mostly(is_request, kRequestPartShare);
  });
  Namer namer(parts);
  const bool is_access = grammar.body == LogGrammar::Body::kNothing && request != parts.end();
  is_access ? namer.name_access(request - parts.begin()) : namer.name_header();
  std::set<std::size_t> taken;
  std::size_t unnamed = 0;
  for (Part& part : parts) {
    if (part.name.empty()) part.name = fmt::format("field_{}", ++unnamed);
    part.step.column = grammar.column(part.name);
    for (int number = 2; !taken.insert(part.step.column).second; ++number) {
      part.step.column = grammar.column(fmt::format("{}_{}", part.name, number));
    }
    if (part.step.value == LogStep::Value::kRequest) {
      grammar.column("path");
      grammar.column("protocol");
    }
    if (part.is(Kind::kLevel)) {
      header.takes_letters =
          part.mostly([](std::string_view level) { return level.size() == 1; }, kHalf);
    }
    header.steps.push_back(std::move(part.step));
  }
}

}  // namespace cleave::log_draft

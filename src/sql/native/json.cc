// Spark's `get_json_object`.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <simdjson.h>

#include "core/strings.h"
#include "sql/native/function.h"

namespace cleave::sql::native {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

// Spark also takes single quotes and bare control characters, and ignores what follows the value.
std::string as_strict_json(Text text) {
  std::string strict;
  char quote = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : 0;
      strict += '"';
    } else if (quote == 0) {
      strict += c;
      if (c == '{' || c == '[') ++depth;
      if ((c == '}' || c == ']') && --depth == 0) break;
    } else if (c == '\\' && at + 1 < text.size()) {
      if (text[++at] != '\'') strict += '\\';
      strict += text[at];
    } else if (c == '"' || static_cast<unsigned char>(c) < ' ') {
      strict += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      strict += c;
    }
  }
  return strict;
}

// Quotes as Spark's JSON library does, which writes a character beyond U+FFFF as two surrogates.
void append_quoted(std::string& out, Text text) {
  constexpr Text kShort = "\"\\\b\f\n\r\t";
  out += '"';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned byte = static_cast<unsigned char>(text[at]);
    if (const std::size_t found = kShort.find(text[at]); found != Text::npos) {
      out += {'\\', R"("\bfnrt)"[found]};
    } else if (byte < ' ') {
      out += fmt::format("\\u{:04X}", byte);
    } else if (byte >= 0xF0) {
      unsigned code = byte & 7;
      for (int more = 0; more < 3; ++more) code = code << 6 | (text[++at] & 0x3F);
      out += fmt::format("\\u{:04X}\\u{:04X}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    } else {
      out += text[at];
    }
  }
  out += '"';
}

void append_json(std::string& out, element value) {
  const auto close = [&](char bracket) {
    if (out.back() == ',') out.pop_back();
    out += bracket;
  };
  switch (value.type()) {
    case element_type::OBJECT:
      out += '{';
      for (const auto [key, member] : simdjson::dom::object(value)) {
        append_quoted(out, key);
        append_json(out += ':', member);
        out += ',';
      }
      return close('}');
    case element_type::ARRAY:
      out += '[';
      for (const element item : simdjson::dom::array(value)) {
        append_json(out, item);
        out += ',';
      }
      return close(']');
    case element_type::STRING:
      return append_quoted(out, Text(value));
    case element_type::DOUBLE:
      out += java_text(double(value));
      return;
    default:
      out += simdjson::minify(value);
  }
}

class JsonPath {
 public:
  explicit JsonPath(const std::string& path) {
    static const RE2 step(R"(\.([^.\[*][^.\[]*)|\['([^'?]+)'\]|\[(\d{1,9}|\*)\])");
    Text rest = Text(path).substr(path.starts_with('$') ? 1 : 0);
    for (std::string name, quoted, index; RE2::Consume(&rest, step, &name, &quoted, &index);) {
      if (index == "*" && !wildcard_) wildcard_ = steps_.size();
      steps_.push_back({name + quoted, index.empty() || index == "*" ? 0 : std::stoul(index)});
    }
    if (!path.starts_with('$') || !rest.empty() || path.find("[*]") != path.rfind("[*]")) {
      fail(fmt::format("'{}' is no JSON path such as $.items[0].id, with at most one [*]",
                       visible(path)));
    }
  }

  [[nodiscard]] std::optional<std::string> text_in(element root) const {
    const auto found = follow(root, 0, wildcard_.value_or(steps_.size()));
    if (!found) return std::nullopt;
    if (wildcard_) return text_of_each(*found);
    if (found->is_string()) return std::string(Text(*found));
    std::string json;
    append_json(json, *found);
    return json;
  }

 private:
  struct Step {
    std::string key;  // Empty for an item of an array.
    std::size_t index;
  };

  [[nodiscard]] std::optional<element> follow(element value, std::size_t first,
                                              std::size_t end) const {
    if (first == end) return value;
    const Step& step = steps_[first];
    if (step.key.empty()) {
      element item;
      return value.at(step.index).get(item) ? std::nullopt : follow(item, first + 1, end);
    }
    if (!value.is_object()) return std::nullopt;
    for (const auto [key, member] : simdjson::dom::object(value)) {
      if (key != step.key || member.is_null()) continue;
      if (const auto found = follow(member, first + 1, end)) return found;
    }
    return std::nullopt;
  }

  // A single match has no brackets, unless an index stands before the [*].
  [[nodiscard]] std::optional<std::string> text_of_each(element array) const {
    if (!array.is_array()) return std::nullopt;
    std::vector<std::string> matches;
    for (const element item : simdjson::dom::array(array)) {
      const auto found = follow(item, *wildcard_ + 1, steps_.size());
      if (found) append_json(matches.emplace_back(), *found);
    }
    if (matches.empty()) return std::nullopt;
    const bool follows_index = *wildcard_ > 0 && steps_[*wildcard_ - 1].key.empty();
    if (matches.size() == 1 && !follows_index) return matches[0];
    return fmt::format("[{}]", fmt::join(matches, ","));
  }

  std::vector<Step> steps_;
  std::optional<std::size_t> wildcard_;  // Which step is [*].
};

std::optional<std::string> json_at(Text text, Text path) {
  const auto& steps = cached<JsonPath>(path);
  thread_local simdjson::dom::parser parser;
  parser.number_as_string(true);
  element root;
  if (parser.parse(text.data(), text.size()).get(root) &&
      parser.parse(as_strict_json(text)).get(root)) {
    return std::nullopt;
  }
  return steps.text_in(root);
}

}  // namespace

std::span<const Function> json_functions() {
  static const Function all[] = {function<json_at>("spark_get_json_object")};
  return all;
}

}  // namespace cleave::sql::native

// Checks a contract against the declared keys, and writes those as a JSON Schema for editors.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "contract/spec/keys.h"
#include "core/json.h"
#include "core/strings.h"

namespace cleave {
namespace {

bool is_number_up_to(std::string_view text, double most) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number >= 0 && number <= most;
}

// Describes the values that `key` takes if `text` is not one of them. Otherwise empty.
std::string expected_values(const std::string& text, const Key& key) {
  switch (key.kind) {
    case Key::Kind::kFlag:
      return text == "true" || text == "false" ? "" : "true or false";
    case Key::Kind::kCount:
      return !text.empty() && std::ranges::all_of(text, is_digit) ? "" : "a whole number";
    case Key::Kind::kRatio:
      return is_number_up_to(text, HUGE_VAL) ? "" : "a number from 0";
    case Key::Kind::kShare:
      return is_number_up_to(text, 1) ? "" : "a number from 0 to 1";
    case Key::Kind::kChoice: {
      const auto choices = split(key.choices, "|");
      if (std::ranges::count(choices, text) > 0) return "";
      return fmt::format("one of {}", fmt::join(choices, ", "));
    }
    default:
      return "";
  }
}

void conform_scalar(Setting& setting, const Key& key, Secrets& secrets) {
  if (setting.kind != Setting::Kind::kScalar) {
    setting.refuse("this takes a single value; put one that starts with [ or { in quotes");
  }
  setting.written = setting.text;
  setting.locate_errors(
      [&] { setting.text = secrets.substitute(setting.written, key.kind != Key::Kind::kText); });
  if (key.kind == Key::Kind::kFlag || key.kind == Key::Kind::kChoice) {
    setting.text = lower_case(setting.text);
  }
  if (const std::string wanted = expected_values(setting.text, key); !wanted.empty()) {
    setting.refuse(fmt::format("this takes {}, not '{}'", wanted, visible(setting.written)));
  }
}

const Key& key_for(const Setting& entry, const Key& map) {
  if (map.kind == Key::Kind::kDictionary) return map.children[0];
  std::vector<std::string> known;
  for (const Key& key : map.children) known.push_back(key.name);
  entry.require_key_among(known);
  return *std::ranges::find(map.children, entry.key, &Key::name);
}

void name_child(const Setting& parent, Setting& child, std::string_view step) {
  child.path = parent.path.empty() ? std::string(step) : fmt::format("{}.{}", parent.path, step);
}

void conform_map(Setting& map, const Key& key, Secrets& secrets) {
  if (map.kind != Setting::Kind::kMap) map.refuse("this takes keys and values, as in `key: value`");
  for (Setting& entry : map.children) {
    entry.path = map.path;
    const Key& declared = key_for(entry, key);
    name_child(map, entry, entry.key);
    if (key.kind == Key::Kind::kDictionary && !entry) entry.refuse("this needs a value");
    if (entry) conform(entry, declared, secrets);
  }
  for (const Key& declared : key.children) {
    if (declared.required && !map[declared.name]) {
      map.refuse(fmt::format("the key '{}' is missing", declared.name));
    }
  }
}

void conform_list(Setting& list, const Key& key, Secrets& secrets) {
  if (list.kind != Setting::Kind::kList) {
    Setting item = list;
    list.kind = Setting::Kind::kList;
    list.children.assign(1, item);
  }
  for (std::size_t at = 0; at < list.children.size(); ++at) {
    Setting& item = list.children[at];
    name_child(list, item, item["name"].text_or(std::to_string(at)));
    conform(item, key.children[0], secrets);
  }
}

Json or_variable(Json literal) {
  return {{"anyOf", {std::move(literal), {{"type", "string"}, {"pattern", R"(\$\{)"}}}}};
}

Json schema_of(const Key& key);

Json schema_of_value(const Key& key) {
  switch (key.kind) {
    case Key::Kind::kFlag:
      return or_variable({{"type", "boolean"}});
    case Key::Kind::kCount:
      return or_variable({{"type", "integer"}, {"minimum", 0}});
    case Key::Kind::kRatio:
      return or_variable({{"type", "number"}, {"minimum", 0}});
    case Key::Kind::kShare:
      return or_variable({{"type", "number"}, {"minimum", 0}, {"maximum", 1}});
    case Key::Kind::kChoice:
      return or_variable({{"enum", split(key.choices, "|")}});
    case Key::Kind::kList: {
      const Json item = schema_of(key.children[0]);
      const Json list{{"type", "array"}, {"items", item}};
      return key.children[0].kind == Key::Kind::kMap ? list : Json{{"anyOf", {list, item}}};
    }
    case Key::Kind::kDictionary:
      return {{"type", "object"}, {"additionalProperties", schema_of(key.children[0])}};
    case Key::Kind::kMap: {
      Json schema{{"type", "object"}, {"additionalProperties", false}};
      for (const Key& child : key.children) {
        schema["properties"][child.name] = schema_of(child);
        if (child.required) schema["required"].push_back(child.name);
      }
      return schema;
    }
    default:
      return {{"type", {"string", "number", "boolean", "null"}}};
  }
}

Json schema_of(const Key& key) {
  Json schema = Json::object();
  if (!key.help.empty()) schema["description"] = key.help;
  schema.update(schema_of_value(key));
  return schema;
}

}  // namespace

void conform(Setting& setting, const Key& key, Secrets& secrets) {
  const bool is_list = key.kind == Key::Kind::kList;
  if (!is_list && key.kind != Key::Kind::kMap && key.kind != Key::Kind::kDictionary) {
    conform_scalar(setting, key, secrets);
    return;
  }
  // Only here is it known whether `--set key=[a]` meant a list or that text.
  if (setting.line == 0 && (setting.text.starts_with('[') || setting.text.starts_with('{'))) {
    const std::string path = setting.path;
    lay_over(setting, parse_yaml(setting.text, setting.source));
    setting.path = path;
  }
  (is_list ? conform_list : conform_map)(setting, key, secrets);
}

std::string contract_json_schema() {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "cleave contract"}};
  schema.update(schema_of(contract_keys()));
  return schema.dump(1) + "\n";
}

}  // namespace cleave

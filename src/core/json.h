#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace cleave {

using Json = nlohmann::ordered_json;

/// One line, or indented by `indent`. Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <typename Items, typename Convert>
Json json_list(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace cleave

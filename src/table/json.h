#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "table/run_record.h"

namespace cleave {

using Json = nlohmann::ordered_json;

/// One line, or indented by `indent`. Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// A string, or a list of bytes if `name` is not UTF-8. An input's name that came back altered
/// would not be recognised, and the file would be loaded twice.
Json exact_name(const std::string& name);
std::string name_from(const Json& json);

void to_json(Json& json, const RecordCounts& counts);
void to_json(Json& json, const InputRecord& input);
void from_json(const Json& json, InputRecord& input);

}  // namespace cleave

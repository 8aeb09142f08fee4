#pragma once

#include <string>

#include "core/json.h"
#include "table/model/run_record.h"

namespace cleave {

/// A string, or a list of bytes if `name` is not UTF-8. An input's name that came back altered
/// would not be recognised, and the file would be loaded twice.
Json exact_name(const std::string& name);
std::string name_from(const Json& json);

void to_json(Json& json, const RecordCounts& counts);
void to_json(Json& json, const InputRecord& input);
void from_json(const Json& json, InputRecord& input);

}  // namespace cleave

#include "core/error.h"
#include "core/strings.h"
#include "table/change.h"
#include "table/json.h"

namespace cleave {
namespace {

template <typename Convert>
auto items_from(const Json& list, Convert convert) {
  std::vector<decltype(convert(list))> items;
  for (const Json& item : list.get_ref<const Json::array_t&>()) items.push_back(convert(item));
  return items;
}

Json shape_json(const TableShape& shape) {
  return {{"format", shape.format},
          {"columns", json_list(shape.columns,
                                [](const TableColumn& column) {
                                  return Json{{"name", exact_name(column.name)},
                                              {"type", column.type}};
                                })},
          {"partition_by", json_list(shape.partition_by, exact_name)}};
}

TableShape shape_from(const Json& json) {
  return {.format = json.at("format"),
          .columns = items_from(json.at("columns"),
                                [](const Json& column) {
                                  return TableColumn{name_from(column.at("name")),
                                                     column.at("type")};
                                }),
          .partition_by = items_from(json.at("partition_by"), name_from)};
}

Json file_json(const DataFile& file) {
  return {{"path", exact_name(file.path)}, {"size", file.size},
          {"checksum", file.checksum},     {"run", file.run},
          {"number", file.number},         {"input", exact_name(file.input)},
          {"empty", file.is_empty}};
}

DataFile file_from(const Json& json) {
  DataFile file{.path = name_from(json.at("path")),
                .size = json.at("size"),
                .checksum = json.at("checksum"),
                .run = json.at("run"),
                .number = json.at("number"),
                .input = name_from(json.at("input")),
                .is_empty = json.value("empty", false)};
  if (file.path.starts_with('/') || ('/' + file.path).find("/../") != std::string::npos) {
    throw Error(ErrorKind::kData, "a path leads out of the table");
  }
  return file;
}

Json input_json(const InputRecord& input) {
  Json json = input;
  json["name"] = exact_name(input.name);
  json["location"] = exact_name(input.location);
  return json;
}

InputRecord input_from(Json json) {
  for (const char* key : {"name", "location"}) json[key] = name_from(json.at(key));
  return json;
}

Json part_json(const LoadedPart& part) {
  return Json::array({part.size, part.hash, part.begin, part.end, part.records});
}

LoadedPart part_from(const Json& json) {
  return {json.at(0), json.at(1), json.at(2), json.at(3), json.at(4)};
}

}  // namespace

Json exact_name(const std::string& name) {
  return is_utf8(name) ? Json(name) : Json(std::vector<std::uint8_t>(name.begin(), name.end()));
}

std::string name_from(const Json& json) {
  if (json.is_string()) return json;
  const auto bytes = json.get<std::vector<std::uint8_t>>();
  return {bytes.begin(), bytes.end()};
}

void to_json(Json& json, const Change& change) {
  json = {{"kind", "none"}, {"run_id", change.run_id}, {"version", change.version}};
  if (change.kind == Change::Kind::kRollback) json["kind"] = "rollback";
  if (change.kind != Change::Kind::kLoad) return;
  json["kind"] = "load";
  json["base"] = change.base;
  json["clears"] = change.clears;
  json["shape"] = shape_json(change.shape);
  json["spellings"] = change.spellings;
  json["added"] = json_list(change.added, file_json);
  json["removed"] = json_list(change.removed, exact_name);
  json["withdrawn"] = change.withdrawn;
  json["overwritten"] = change.overwritten;
  json["inputs"] = json_list(change.inputs, input_json);
}

void from_json(const Json& json, Change& change) {
  change = {.run_id = json.at("run_id"), .version = json.at("version")};
  const std::string kind = json.at("kind");
  if (kind == "none") return;
  change.kind = Change::Kind::kRollback;
  if (kind == "rollback") return;
  if (kind != "load") throw Error(ErrorKind::kData, "unknown kind of change");
  change.kind = Change::Kind::kLoad;
  change.base = json.at("base");
  change.clears = json.at("clears");
  change.shape = shape_from(json.at("shape"));
  change.spellings = json.value("spellings", Spellings());
  change.added = items_from(json.at("added"), file_from);
  change.removed = items_from(json.at("removed"), name_from);
  json.at("withdrawn").get_to(change.withdrawn);
  json.at("overwritten").get_to(change.overwritten);
  change.inputs = items_from(json.at("inputs"), input_from);
}

void to_json(Json& json, const TableState& state) {
  json = {{"version", state.version}, {"shape", shape_json(state.shape)}};
  json["spellings"] = state.spellings;
  json["inputs"] = json_list(state.inputs, [](const LoadedInput& input) {
    return Json{{"last", input_json(input.last)},
                {"runs", input.runs},
                {"overwritten", input.overwritten},
                {"renamed", input.renamed},
                {"parts", json_list(input.parts, part_json)}};
  });
  json["files"] = json_list(state.files, [](const auto& entry) { return file_json(entry.second); });
}

void from_json(const Json& json, TableState& state) {
  state = {.version = json.at("version"), .shape = shape_from(json.at("shape"))};
  state.spellings = json.value("spellings", Spellings());
  for (const Json& entry : json.at("files")) {
    const DataFile file = file_from(entry);
    state.files.emplace_hint(state.files.end(), file.path, file);
  }
  state.inputs = items_from(json.at("inputs"), [](const Json& input) {
    return LoadedInput{input_from(input.at("last")), input.at("runs"), input.at("overwritten"),
                       input.at("renamed"), items_from(input.at("parts"), part_from)};
  });
}

}  // namespace cleave

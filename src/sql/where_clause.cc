#include "sql/where_clause.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/json.h"
#include "core/strings.h"
#include "sql/quote.h"

namespace cleave::sql {
namespace {

Json tree_of(Connection& connection, const std::string& query) {
  return Json::parse(
      connection.text_of(fmt::format("SELECT json_serialize_sql({})::VARCHAR", literal(query))));
}

void find_objects_in(const Json& node, std::vector<const Json*>& objects) {
  if (!node.is_structured()) return;
  if (node.is_object()) objects.push_back(&node);
  for (const Json& child : node) find_objects_in(child, objects);
}

std::vector<const Json*> objects_in(const Json& tree) {
  std::vector<const Json*> objects;
  find_objects_in(tree, objects);
  return objects;
}

std::string text_at(const Json& object, const char* key) {
  return object.contains(key) && object.at(key).is_string() ? object.at(key).get<std::string>()
                                                            : "";
}

/// Whether all rows that agree in `columns` give `condition` the same value.
bool depends_only_on(const Json& condition, const std::vector<std::string>& columns) {
  static const RE2 plain("|CONSTANT|CAST|COMPARISON|CONJUNCTION|OPERATOR|BETWEEN|CASE|FUNCTION");
  static const RE2 changing("rand|uuid|nextval");
  return std::ranges::all_of(objects_in(condition), [&](const Json* node) {
    if (text_at(*node, "class") != "COLUMN_REF") {
      return RE2::FullMatch(text_at(*node, "class"), plain) &&
             !RE2::PartialMatch(text_at(*node, "function_name"), changing);
    }
    const std::string name = lower_case(node->at("column_names").back().get<std::string>());
    return name == "current_date" || name == "current_timestamp" ||
           std::ranges::count(columns, name, lower_case) > 0;
  });
}

}  // namespace

std::string with_conditions_of(Connection& connection, const std::string& probe,
                               const std::string& query, const std::string& view,
                               const std::vector<std::string>& columns) {
  const Json tree = tree_of(connection, query);
  const std::vector<const Json*> objects = objects_in(tree);
  const auto is_view = [&](const Json* node) { return text_at(*node, "table_name") == view; };
  const auto select = std::ranges::find_if(objects, [&](const Json* node) {
    return node->contains("from_table") && is_view(&node->at("from_table"));
  });
  if (select == objects.end() || std::ranges::count_if(objects, is_view) > 1) return "";
  const Json& table = (*select)->at("from_table");
  const Json& where = (*select)->at("where_clause");
  const bool is_sampled = !table.at("sample").is_null() || !(*select)->at("sample").is_null();
  if (where.is_null() || is_sampled || !table.at("column_name_alias").empty()) return "";

  Json conditions = Json::array();
  for (const Json& condition :
       text_at(where, "type") == "CONJUNCTION_AND" ? where.at("children") : Json::array({where})) {
    if (depends_only_on(condition, columns)) conditions.push_back(condition);
  }
  if (conditions.empty()) return "";
  Json probing = tree_of(connection, probe + " WHERE 1 AND 1");
  Json& node = probing["statements"][0]["node"];
  node["from_table"]["alias"] = table.at("alias");
  conditions.push_back(node["where_clause"]["children"][0]);  // An AND needs two.
  node["where_clause"]["children"] = std::move(conditions);
  return connection.text_of(
      fmt::format("SELECT json_deserialize_sql({})", literal(probing.dump())));
}

}  // namespace cleave::sql

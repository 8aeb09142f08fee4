// Arrays, maps and structs.
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"
#include "sql/quote.h"
#include "sql/spark/functions.h"

namespace cleave::sql::spark {
namespace {

bool is_array(const Value& value) { return value.type->id() == arrow::Type::LIST; }
bool is_map(const Value& value) { return value.type->id() == arrow::Type::MAP; }

const Type& item_type(const Call& call, const Value& array) {
  if (!is_array(array)) refuse_type(call.name, "an array", array);
  return array.type->field(0)->type();
}

const arrow::MapType& map_type(const Call& call, const Value& map) {
  if (!is_map(map)) refuse_type(call.name, "a map", map);
  return static_cast<const arrow::MapType&>(*map.type);
}

Value array_of(const Caster& caster, Values items) {
  items = caster.unified(std::move(items));
  return computed(fmt::format("[{}]", joined(items)),
                  arrow::list(items.empty() ? arrow::null() : items[0].type), items);
}

// The SQL of the key that a call looks for in its map.
std::string key_of(const Call& call) {
  const Type& type = map_type(call, call.arguments[0]).key_type();
  const Values both = call.caster.unified({{"NULL", type}, call.arguments[1]}, false);
  if (!both[0].type->Equals(type) || is_null(call.arguments[1].type)) {
    refuse_type(call.name, "a key of the map's own type", call.arguments[1]);
  }
  return both[1].sql;
}

Value value_of_key(const Call& call) {
  const Value& map = call.arguments[0];
  return computed(fmt::format("map_extract_value({}, {})", map.sql, key_of(call)),
                  map_type(call, map).item_type(), call.arguments);
}

// For an array of structs, this gives the array of that field of each.
Value field_of(const Call& call, const Value& holder, const std::string& name) {
  if (is_array(holder)) {
    const Value field = field_of(call, {"item", item_type(call, holder)}, name);
    return {fmt::format("list_transform({}, lambda item: {})", holder.sql, field.sql),
            arrow::list(field.type), holder.can_fail};
  }
  if (holder.type->id() != arrow::Type::STRUCT)
    refuse_type("a field's name", "a struct or a map", holder);
  const arrow::Schema fields(holder.type->fields());
  const int at = find_field(fields.fields(), name);
  if (at < 0) {
    refuse(fmt::format("the struct has no field '{}'; the nearest is '{}'", visible(name),
                       visible(nearest(name, fields.field_names()))));
  }
  return {fmt::format("struct_extract({}, {})", holder.sql, literal(fields.field(at)->name())),
          fields.field(at)->type(), holder.can_fail};
}

// `index` counts from 1. Its range is checked only if the item is null, so that the array is
// usually computed once.
Value item_of(const Call& call, const std::string& index, bool is_try) {
  const Value& array = call.arguments[0];
  return {fmt::format("coalesce(list_extract({0}, {1}), CASE WHEN spark_lacks_item({0}, {1}, {2}) "
                      "THEN NULL END)",
                      array.sql, index, is_try),
          item_type(call, array), true};
}

}  // namespace

Value build_array(Call& call) { return array_of(call.caster, call.arguments); }

Value build_map(Call& call) {
  if (call.arguments.size() % 2 != 0) refuse("map takes keys and values in turn");
  std::array<Values, 2> parts;
  for (std::size_t at = 0; at < call.arguments.size(); ++at)
    parts[at % 2].push_back(call.arguments[at]);
  const Value keys = array_of(call.caster, parts[0]);
  const Value values = array_of(call.caster, parts[1]);
  const Type& key_type = item_type(call, keys);
  if (!is_atomic(key_type) || is_null(key_type)) refuse_type("map", "plain keys", parts[0][0]);
  return {fmt::format("map({}, {})", keys.sql, values.sql),
          arrow::map(key_type, item_type(call, values)), true};
}

Value build_struct(Call& call) {
  const Values& all = call.arguments;
  arrow::FieldVector fields;
  Values members;
  for (std::size_t at = 0; at < all.size(); at += 2) {
    if (!all[at].text || at + 1 == all.size()) {
      refuse("named_struct takes names in quotes and values in turn");
    }
    if (all[at].text->empty() || find_field(fields, *all[at].text) >= 0) {
      refuse("each field of named_struct needs a name of its own");
    }
    fields.push_back(arrow::field(*all[at].text, all[at + 1].type));
    members.push_back({fmt::format("{} := {}", identifier(*all[at].text), all[at + 1].sql)});
  }
  return computed(fmt::format("struct_pack({})", joined(members)), arrow::struct_(fields), all);
}

Value build_subscript(Call& call) {
  const Value& holder = call.arguments[0];
  const Value& key = call.arguments[1];
  if (is_map(holder)) return value_of_key(call);
  if (key.text) return field_of(call, holder, *key.text);
  if (!is_array(holder)) refuse_type("[...]", "an array, a map or a struct", holder);
  if (key.integer != 0 || !is_integer(key.type)) {
    refuse(
        "list[1] is the second item in Spark and the first elsewhere; write get(list, n), which "
        "counts from 0, or try_element_at(list, n), which counts from 1");
  }
  return item_of(call, "1", false);
}

Value build_element_at(Call& call) {
  const Value& index = call.arguments[1];
  if (is_map(call.arguments[0]) && call.name != "get") return value_of_key(call);
  if (!is_integer(index.type) || (index.type->bit_width() > 32 && call.name != "get")) {
    refuse_type(call.name, "an int, such as CAST(n AS INT)", index);
  }
  const std::string place = call.caster.cast(index, arrow::int32()).sql;
  if (call.name != "get") return item_of(call, place, call.name == "try_element_at");
  return item_of(
      call, fmt::format("CASE WHEN {0} BETWEEN 0 AND 2147483646 THEN {0} + 1 END", place), true);
}

Value build_size(Call& call) {
  const Value& value = call.arguments[0];
  if (!is_array(value) && (!is_map(value) || call.name == "array_size")) {
    refuse_type(call.name, "an array or a map", value);
  }
  return computed(fmt::format("spark_size({})", value.sql), arrow::int32(), call.arguments);
}

Value build_array_contains(Call& call) {
  const Value& array = call.arguments[0];
  const Value& sought = call.arguments[1];
  if (!is_atomic(sought.type) || is_null(sought.type))
    refuse_type(call.name, "a plain item", sought);
  const Value item = call.caster.unified({{"NULL", item_type(call, array)}, sought}, false)[1];
  return computed(membership(call.caster.cast(array, arrow::list(item.type)).sql, item.sql),
                  arrow::boolean(), call.arguments);
}

Value build_of_array(Call& call) {
  const Value& array = call.arguments[0];
  const Type& item = item_type(call, array);
  if (!is_atomic(item)) refuse_type(call.name, "an array of plain items", array);
  if (call.name == "array_distinct") {  // DuckDB's list_distinct loses the order and the null.
    return computed(fmt::format("list_transform([{}], lambda items: list_filter(items, "
                                "lambda item, place: list_position(items, item) = place))[1]",
                                array.sql),
                    array.type, call.arguments);
  }
  if (call.name == "sort_array") {
    return computed(fmt::format("list_sort({}, 'ASC', 'NULLS FIRST')", array.sql), array.type,
                    call.arguments);
  }
  return computed(fmt::format("list_{}({})", call.name == "array_max" ? "max" : "min", array.sql),
                  item, call.arguments);
}

Value build_of_map(Call& call) {
  const Value& map = call.arguments[0];
  const arrow::MapType& type = map_type(call, map);
  if (call.name == "map_contains_key") {
    return computed(fmt::format("map_contains({}, {})", map.sql, key_of(call)), arrow::boolean(),
                    call.arguments);
  }
  return computed(fmt::format("{}({})", call.name, map.sql),
                  arrow::list(call.name == "map_keys" ? type.key_type() : type.item_type()),
                  call.arguments);
}

// Nulls are left out, also those in arrays.
Value build_concat_ws(Call& call) {
  Values& all = call.arguments;
  const bool has_array = std::ranges::any_of(all, is_array);
  const std::span parts = std::span(all).subspan(1);
  for (Value& part : parts) {
    if (is_array(part)) {
      part = call.caster.cast(part, arrow::list(arrow::utf8()));
      continue;
    }
    part = call.caster.cast(part, arrow::utf8());
    if (has_array) part.sql = fmt::format("[{}]", part.sql);
  }
  return computed(has_array
                      ? fmt::format("spark_join(flatten([{}]), {})", joined(parts), all[0].sql)
                      : fmt::format("concat_ws({})", joined(all)),
                  arrow::utf8(), all);
}

}  // namespace cleave::sql::spark

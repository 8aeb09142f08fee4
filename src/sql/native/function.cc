#include "sql/native/function.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "types/types.h"

namespace cleave::sql::native {
namespace {

using duck::api;

duck::Type create_type(int type, bool is_zoned) {
  const duck::OwnedType text(api().create_logical_type(duck::kVarcharType));
  switch (type) {
    case kSparkTimestampType:
      return api().create_logical_type(is_zoned ? duck::kTimestampZonedType : duck::kTimestampType);
    case duck::kListType:
      return api().create_list_type(text.get());
    case duck::kMapType:
      return api().create_map_type(text.get(), text.get());
    case duck::kDecimalType:  // Any other type would change the argument's scale.
      return api().create_logical_type(duck::kAnyType);
    default:
      return api().create_logical_type(type);
  }
}

}  // namespace

void define_function(duck::Connection connection, const std::string& name, TimeZone& zone,
                     bool is_zoned) {
  static const RE2 with_scale(R"((\w+)_([12]?\d|3[0-8]))");
  std::string stem = name;
  int scale = 0;
  RE2::FullMatch(name, with_scale, &stem, &scale);
  for (const auto group : {json_functions(), number_functions(), pattern_functions(),
                           text_functions(), time_functions()}) {
    for (const Function& function : group) {
      if (function.name != stem) continue;
      const duck::Owned<duck::ScalarFunction, &duck::Api::destroy_scalar_function> made(
          api().create_scalar_function());
      api().scalar_function_set_name(made.get(), name.c_str());
      for (const int type : function.parameters) {
        const duck::OwnedType parameter(create_type(type, is_zoned));
        api().scalar_function_add_parameter(made.get(), parameter.get());
      }
      const duck::OwnedType result(function.result == duck::kDecimalType
                                       ? api().create_decimal_type(kMostDecimalDigits, scale)
                                       : create_type(function.result, is_zoned));
      api().scalar_function_set_return_type(made.get(), result.get());
      api().scalar_function_set_function(made.get(), function.run);
      api().scalar_function_set_extra_info(made.get(), &zone, nullptr);
      if (api().register_scalar_function(connection, made.get()) != 0) {
        throw Error(ErrorKind::kIo, fmt::format("cannot give DuckDB the function {}", name));
      }
    }
  }
}

void fail(const std::string& why) { throw Error(ErrorKind::kData, why); }

void fail_cast(Text text, Text type) { fail(fmt::format("'{}' is no {}", visible(text), type)); }

Vector::Vector(duck::Vector handle)
    : handle_(handle),
      data_(static_cast<char*>(api().vector_get_data(handle))),
      validity_(api().vector_get_validity(handle)) {}

template <>
Texts Vector::get<Texts>(duck::Index row) const {
  const auto [offset, size] = get<duck::ListEntry>(row);
  const Vector items(api().list_vector_get_child(handle_));
  Texts texts;
  for (duck::Index at = offset; at < offset + size; ++at) {
    if (!items.is_null(at)) texts.push_back(items.get<Text>(at));
  }
  return texts;
}

template <>
ItemCount Vector::get<ItemCount>(duck::Index row) const {
  const int type = api().get_type_id(duck::OwnedType(api().vector_get_column_type(handle_)).get());
  if (type != duck::kListType && type != duck::kMapType) fail("size takes an array or a map");
  return static_cast<ItemCount>(get<duck::ListEntry>(row).size);
}

void Vector::set(duck::Index row, Text text) {
  duck::String small{static_cast<std::uint32_t>(text.size()), {}};
  if (text.size() > sizeof small.bytes) {
    return api().vector_assign_string_element_len(handle_, row, text.data(), text.size());
  }
  std::ranges::copy(text, small.bytes);
  set(row, small);
}

duck::Index Vector::add_items(duck::Index row, duck::Index count) {
  const duck::Index first = api().list_vector_get_size(handle_);
  if (api().list_vector_reserve(handle_, first + count) != 0) fail("an array is too large");
  api().list_vector_set_size(handle_, first + count);
  set(row, duck::ListEntry{first, count});
  return first;
}

void Vector::set(duck::Index row, const Texts& texts) {
  duck::Index at = add_items(row, texts.size());
  Vector items(api().list_vector_get_child(handle_));
  for (const Text text : texts) items.set(at++, text);
}

void Vector::set(duck::Index row, const TextMap& entries) {
  duck::Index at = add_items(row, entries.size());
  const duck::Vector pairs = api().list_vector_get_child(handle_);
  Vector keys(api().struct_vector_get_child(pairs, 0));
  Vector values(api().struct_vector_get_child(pairs, 1));
  for (const auto& [key, value] : entries) {
    keys.set(at, key);
    values.set(at++, value);
  }
}

void Vector::set_null(duck::Index row) {
  if (validity_ == nullptr) {
    api().vector_ensure_validity_writable(handle_);
    validity_ = api().vector_get_validity(handle_);
  }
  api().validity_set_row_invalid(validity_, row);
}

}  // namespace cleave::sql::native

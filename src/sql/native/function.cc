#include "sql/native/function.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace cleave::sql::native {

using duck::api;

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

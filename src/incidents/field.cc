#include "incidents/field.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "write/text/value_text.h"

namespace cleave::incidents {
namespace {

void add_leaves(const arrow::FieldVector& fields, const Leaf& parent, std::vector<Leaf>& leaves) {
  for (int at = 0; at < std::ssize(fields); ++at) {
    Leaf leaf = parent;
    leaf.name += (parent.path.empty() ? "" : ".") + fields[at]->name();
    for (const char c : fields[at]->name()) {
      if (is_alnum(c)) leaf.key += to_lower(c);
    }
    leaf.path.push_back(at);
    leaf.type = fields[at]->type();
    if (leaf.type->id() == arrow::Type::STRUCT) {
      add_leaves(leaf.type->fields(), leaf, leaves);
    } else {
      leaves.push_back(std::move(leaf));
    }
  }
}

}  // namespace

std::shared_ptr<arrow::Array> Leaf::in(const arrow::RecordBatch& batch) const {
  std::shared_ptr<arrow::Array> array = batch.column(path.front());
  for (const int child : std::span(path).subspan(1)) {
    array = unwrap(static_cast<const arrow::StructArray&>(*array).GetFlattenedField(child));
  }
  return array;
}

std::vector<Leaf> leaves_of(const arrow::Schema& schema) {
  std::vector<Leaf> leaves;
  add_leaves(schema.fields(), {}, leaves);
  return leaves;
}

std::vector<Leaf> leaves_named(const std::vector<Leaf>& leaves, std::string_view keys) {
  std::vector<Leaf> named;
  for (const std::string_view key : split(keys, " ")) {
    std::ranges::copy_if(leaves, std::back_inserter(named),
                         [&](const Leaf& leaf) { return leaf.key == key; });
  }
  return named;
}

Field::Field(const std::vector<Leaf>& leaves, const arrow::RecordBatch& batch) {
  for (const Leaf& leaf : leaves) {
    std::shared_ptr<arrow::Array> array = leaf.in(batch);
    if (array->null_count() == array->length()) continue;
    Column column{array, array->null_count() > 0};
    const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(array.get());
    if (coded != nullptr && coded->indices()->type_id() == arrow::Type::INT32) {
      column.codes = array->data()->GetValues<std::int32_t>(1);
      array = coded->dictionary();
    }
    column.texts = dynamic_cast<const arrow::StringArray*>(array.get());
    columns_.push_back(std::move(column));
  }
}

std::string_view Field::to_text(const arrow::Array& array, std::int64_t row) {
  if (array.type_id() == arrow::Type::INT64) {
    const fmt::format_int digits(static_cast<const arrow::Int64Array&>(array).Value(row));
    return text_.assign(digits.data(), digits.size());
  }
  return text_ = value_text(array, row);
}

}  // namespace cleave::incidents

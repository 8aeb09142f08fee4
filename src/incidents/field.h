#pragma once

#include <arrow/array/array_binary.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::incidents {

/// A column of a log, or a field at any depth of a struct column.
struct Leaf {
  std::string name;  ///< With dots: "http.response.status_code".
  std::string key;   ///< `name` in lower case, with only its letters and digits.
  std::vector<int> path;
  std::shared_ptr<arrow::DataType> type;

  [[nodiscard]] std::shared_ptr<arrow::Array> in(const arrow::RecordBatch& batch) const;
};

std::vector<Leaf> leaves_of(const arrow::Schema& schema);

/// The leaves whose key is among the space-separated `keys`, in the order of `keys`.
std::vector<Leaf> leaves_named(const std::vector<Leaf>& leaves, std::string_view keys);

/// One field of a batch, as text. Files name it differently, so it may lie in several columns.
class Field {
 public:
  Field() = default;
  Field(const std::vector<Leaf>& leaves, const arrow::RecordBatch& batch);

  /// The first column's value that is neither null nor empty. It lasts until the next call.
  std::string_view operator[](std::int64_t row) {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (const std::string_view text = at(column, row); !text.empty()) return text;
    }
    return {};
  }

  [[nodiscard]] std::size_t column_count() const { return columns_.size(); }

  std::string_view at(std::size_t column, std::int64_t row) {
    const Column& values = columns_[column];
    if (values.has_nulls && values.array->IsNull(row)) return {};
    if (values.texts == nullptr) return to_text(*values.array, row);
    return values.texts->GetView(values.codes != nullptr ? values.codes[row] : row);
  }

 private:
  struct Column {
    std::shared_ptr<arrow::Array> array;
    bool has_nulls = false;
    const arrow::StringArray* texts = nullptr;  ///< The array or its dictionary, if it is one.
    const std::int32_t* codes = nullptr;        ///< Into that dictionary.
  };

  std::string_view to_text(const arrow::Array& array, std::int64_t row);

  std::vector<Column> columns_;
  std::string text_;
};

}  // namespace cleave::incidents

// DuckDB sorts and groups the store's rows. They go in, and results come out, as 64-bit integers.

#pragma once

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <cstring>

#include "core/options.h"
#include "core/strings.h"
#include "incidents/store.h"
#include "sql/database.h"
#include "sql/scan.h"

namespace cleave::incidents {

/// Streams the result of a query whose columns are all BIGINT, and never null.
class NumberRows {
 public:
  NumberRows(sql::Connection& connection, const std::string& query);

  /// Empty at the end. It lasts until the next call.
  std::span<const std::int64_t> next();

 private:
  sql::Statement statement_;
  sql::Rows rows_;
  std::vector<std::int64_t> numbers_;
  std::size_t width_;
  std::size_t taken_ = 0;
};

/// Shows a list of rows to DuckDB as a table, with a BIGINT column for every eight bytes of `Row`.
template <typename Row, typename Transform>
class RowRelation final : public sql::Relation {
 public:
  RowRelation(const Store& store, const BlockList<Row>& list, Transform transform)
      : store_(store), list_(list), transform_(transform) {
    for (const std::string_view name : split(Row::kColumns, " ")) {
      fields_.push_back(arrow::field(std::string(name), arrow::int64()));
    }
    schema = arrow::schema(fields_);
    piece_count = list.blocks.size();
    row_estimate = list.rows;
  }

  std::shared_ptr<arrow::RecordBatch> read(std::size_t piece,
                                           const std::vector<int>& columns) override {
    std::vector<Row> rows = store_.read(list_, piece);
    transform_(rows);
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const std::size_t column : columns) {
      std::vector<std::int64_t> values(rows.size());
      for (std::size_t row = 0; row < rows.size(); ++row) {
        std::memcpy(&values[row], reinterpret_cast<const char*>(&rows[row]) + 8 * column, 8);
      }
      fields.push_back(fields_[column]);
      arrays.push_back(std::make_shared<arrow::Int64Array>(
          rows.size(), arrow::Buffer::FromVector(std::move(values))));
    }
    return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(rows), std::move(arrays));
  }

 private:
  const Store& store_;
  const BlockList<Row>& list_;
  Transform transform_;
  arrow::FieldVector fields_;
};

/// Queries the rows of a store. It takes two fifths of `options.memory`, and spills into `folder`.
class StoreDatabase {
 public:
  StoreDatabase(const Store& source, const Options& options, const std::string& folder,
                const Control* control);

  /// Returns a subquery for `list`. Any thread may call `transform`, with each block as it is read.
  template <typename Row, typename Transform>
  std::string table(const BlockList<Row>& list, Transform transform) {
    return scans_.add(std::make_shared<RowRelation<Row, Transform>>(store, list, transform));
  }
  std::string table(const auto& list) {
    return table(list, [](auto& /*block*/) {});
  }

  NumberRows query(const std::string& text) { return {connection_, text}; }
  [[nodiscard]] unsigned threads() const { return database_.settings().threads; }

  const Store& store;

 private:
  sql::Database database_;
  sql::Scans scans_{database_};
  sql::Connection connection_{database_};
};

}  // namespace cleave::incidents

// Rows of 64-bit numbers, on their way into and out of DuckDB.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "incidents/store.h"
#include "sql/database.h"
#include "sql/scan.h"

namespace cleave::incidents {

/// A block's rows, one after the other. Called from any thread.
using NumberBlocks = std::function<std::vector<std::int64_t>(std::size_t block)>;

/// Returns a subquery with a BIGINT column for each of `names`, which are joined by spaces.
std::string scan_numbers(sql::Scans& scans, std::string_view names, std::size_t block_count,
                         std::uint64_t row_estimate, NumberBlocks blocks);

/// The same for the rows of `shelf`, after `sift` has had its way with each block.
template <typename Row>
std::string scan_shelf(sql::Scans& scans, const Store& store, const Shelf<Row>& shelf,
                       std::string_view names, std::function<void(std::vector<Row>&)> sift = {}) {
  return scan_numbers(scans, names, shelf.blocks.size(), shelf.rows,
                      [&store, &shelf, sift](std::size_t block) {
                        std::vector<Row> rows = store.read(shelf, block);
                        if (sift) sift(rows);
                        std::vector<std::int64_t> numbers(rows.size() * (sizeof(Row) / 8));
                        if (!rows.empty())
                          std::memcpy(numbers.data(), rows.data(), numbers.size() * 8);
                        return numbers;
                      });
}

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

}  // namespace cleave::incidents

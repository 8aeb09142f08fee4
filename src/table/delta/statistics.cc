#include "table/delta/statistics.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "core/serialization.h"
#include "table/delta/values.h"

namespace cleave::delta {
namespace {

/// Each value is JSON, or empty if it is unknown. A struct has only `fields`.
struct ColumnStatistics {
  std::string name;
  std::string nulls;
  std::string least;
  std::string most;
  std::vector<ColumnStatistics> fields;
};

void each_member(auto& visit, ColumnStatistics& column) {
  visit(column.name, column.nulls, column.least, column.most, column.fields);
}

struct FileStatistics {
  std::int64_t rows = 0;
  std::vector<ColumnStatistics> columns;
};

void each_member(auto& visit, FileStatistics& file) { visit(file.rows, file.columns); }

void add_values(const parquet::FileMetaData& footer, int index, ColumnStatistics& column) {
  std::vector<std::shared_ptr<parquet::Statistics>> chunks;
  std::int64_t nulls = 0;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto& chunk =
        chunks.emplace_back(footer.RowGroup(group)->ColumnChunk(index)->statistics());
    if (!chunk || !chunk->HasNullCount()) return;
    nulls += chunk->null_count();
  }
  column.nulls = fmt::to_string(nulls);
  if (const auto [least, most] = bounds_of(*footer.schema()->Column(index), chunks);
      least && most) {
    column.least = *least;
    column.most = *most;
  }
}

std::vector<ColumnStatistics> statistics_within(const parquet::schema::GroupNode& group,
                                                const parquet::FileMetaData& footer) {
  std::vector<ColumnStatistics> columns(group.field_count());
  for (int at = 0; at < group.field_count(); ++at) {
    const parquet::schema::Node& node = *group.field(at);
    columns[at].name = node.name();
    if (node.is_primitive()) {
      add_values(footer, footer.schema()->ColumnIndex(node), columns[at]);
    } else if (!node.logical_type()->is_list() && !node.logical_type()->is_map()) {
      columns[at].fields =
          statistics_within(static_cast<const parquet::schema::GroupNode&>(node), footer);
    }
  }
  return columns;
}

/// Spells one kind of statistic for the indexed columns, nested as they are.
struct StatisticsSpeller {
  const IndexedColumns& indexed;
  std::string ColumnStatistics::* kind;
  ColumnPath path = {};
  std::size_t place = 0;

  std::string members(const std::vector<ColumnStatistics>& columns) {
    std::vector<std::string> spelled;
    for (const ColumnStatistics& column : columns) {
      path.push_back(column.name);
      if (const std::string value = value_of(column); !value.empty()) {
        spelled.push_back(dump(column.name) + ':' + value);
      }
      path.pop_back();
    }
    return fmt::to_string(fmt::join(spelled, ","));
  }

  std::string value_of(const ColumnStatistics& column) {
    if (column.fields.empty()) return indexed.includes(path, place++) ? column.*kind : "";
    const std::string inner = members(column.fields);
    return inner.empty() ? "" : '{' + inner + '}';
  }
};

}  // namespace

std::string statistics_of(const std::string& path) {
  const auto footer = parquet::ParquetFileReader::OpenFile(path)->metadata();
  return pack(FileStatistics{footer->num_rows(),
                             statistics_within(*footer->schema()->group_node(), *footer)});
}

// Put together as text, since a decimal is a JSON number of up to 38 digits.
std::string statistics_json(std::string_view packed, const IndexedColumns& indexed) {
  const auto file = unpack<FileStatistics>(packed);
  const auto object_of = [&](std::string ColumnStatistics::* kind) {
    return StatisticsSpeller{indexed, kind}.members(file.columns);
  };
  return fmt::format(
      R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})", file.rows,
      object_of(&ColumnStatistics::least), object_of(&ColumnStatistics::most),
      object_of(&ColumnStatistics::nulls));
}

}  // namespace cleave::delta

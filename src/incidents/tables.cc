#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "core/arrow_check.h"
#include "incidents/views.h"

namespace cleave::incidents {
namespace {

struct TableRow {
  const Incident* incident;
  const Event* event;
  Incident::Role role;
};

class TableColumns {
 public:
  explicit TableColumns(std::vector<TableRow> rows) : rows_(std::move(rows)) {}

  /// Empty text is null.
  template <typename Get>
  void texts(const char* name, Get get) {
    std::int64_t bytes = 0;
    for (const TableRow& row : rows_) bytes += std::ssize(get(row));
    arrow::StringBuilder builder;
    check(builder.Reserve(std::ssize(rows_)));
    check(builder.ReserveData(bytes));
    for (const TableRow& row : rows_) {
      const std::string_view text = get(row);
      text.empty() ? builder.UnsafeAppendNull() : builder.UnsafeAppend(text);
    }
    add(name, builder);
  }

  void texts(const char* name, std::string_view Event::* member) {
    texts(name, [member](const TableRow& row) { return row.event->*member; });
  }

  template <typename Get>
  void counts(const char* name, Get get) {
    arrow::Int64Builder builder;
    check(builder.Reserve(std::ssize(rows_)));
    for (const TableRow& row : rows_) builder.UnsafeAppend(static_cast<std::int64_t>(get(row)));
    add(name, builder);
  }

  void times(const char* name, bool is_utc) {
    arrow::TimestampBuilder builder(arrow::timestamp(arrow::TimeUnit::MICRO, is_utc ? "UTC" : ""),
                                    arrow::default_memory_pool());
    for (const TableRow& row : rows_) {
      check(row.event->time == kNoTime ? builder.AppendNull() : builder.Append(row.event->time));
    }
    add(name, builder);
  }

  [[nodiscard]] std::shared_ptr<arrow::RecordBatch> batch() const {
    return arrow::RecordBatch::Make(arrow::schema(fields_), std::ssize(rows_), arrays_);
  }

 private:
  void add(const char* name, arrow::ArrayBuilder& builder) {
    fields_.push_back(arrow::field(name, builder.type()));
    arrays_.push_back(unwrap(builder.Finish()));
  }

  std::vector<TableRow> rows_;
  arrow::FieldVector fields_;
  arrow::ArrayVector arrays_;
};

}  // namespace

TableWriter::TableWriter(Sink& sink, Grain grain, bool is_utc)
    : sink_(sink), grain_(grain), is_utc_(is_utc) {
  sink_.start(rows_of({})->schema());
}

std::shared_ptr<arrow::RecordBatch> TableWriter::rows_of(std::span<const Incident> batch) const {
  std::vector<TableRow> rows;
  for (const Incident& incident : batch) {
    if (grain_ == kIncidents) {
      rows.push_back({&incident, &incident.error, Incident::Role::kError});
      continue;
    }
    for (const auto& [event, role] : incident.all_lines()) rows.push_back({&incident, event, role});
  }
  TableColumns columns(std::move(rows));
  columns.counts("incident", [](const TableRow& row) { return row.incident->number; });
  columns.times("timestamp", is_utc_);
  if (grain_ == kIncidents) {
    columns.texts("cause", [](const TableRow& row) {
      return row.incident->cause != nullptr ? std::string_view(row.incident->cause->name) : "";
    });
    columns.texts("template", [](const TableRow& row) {
      return std::string_view(row.incident->error_template);
    });
    columns.texts("code", &Event::code);
    columns.counts("events", [](const TableRow& row) { return row.incident->events.size(); });
    columns.counts("events_omitted",
                   [](const TableRow& row) { return row.incident->events_omitted; });
  } else {
    columns.texts("role", [](const TableRow& row) { return name_of(row.role); });
  }
  columns.texts("level", &Event::level);
  columns.texts("source", &Event::source);
  columns.texts("logger", &Event::logger);
  columns.texts("thread", &Event::thread);
  columns.texts("trace_id", &Event::trace_id);
  columns.texts("file", &Event::file);
  columns.counts("line", [](const TableRow& row) { return row.event->line; });
  columns.texts("message", &Event::message);
  return columns.batch();
}

std::function<void()> TableWriter::take(std::span<const Incident> batch) {
  const std::shared_ptr<Part> part = sink_.new_part();
  part->append(rows_of(batch));
  part->seal();
  return [part] {
    part->commit();
    part->store();
  };
}

}  // namespace cleave::incidents

#pragma once

#include <arrow/record_batch.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "core/control.h"
#include "core/error.h"
#include "core/ticker.h"
#include "sql/duckdb_api.h"
#include "types/time_zone.h"

namespace cleave::sql {

struct Settings {
  unsigned threads = 1;  ///< With one, a query runs on the thread that asks for it.
  std::optional<std::uint64_t> memory;
  std::string timezone;      ///< The session's zone. Empty for UTC.
  std::string spill_folder;  ///< If empty, queries may not read or write any file.
  const Control* control = nullptr;
  bool is_bare = false;  ///< Skips the slow setup of the time zone and the calendar.
};

/// An error that DuckDB raised, with its own classification.
struct DuckDbError : Error {
  DuckDbError(ErrorKind kind, const std::string& message, duck::ErrorType duckdb_type)
      : Error(kind, message), type(duckdb_type) {}

  duck::ErrorType type;
};

/// An empty DuckDB in memory that has Spark's functions and never loads an extension.
class Database {
 public:
  explicit Database(Settings settings);

  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  friend class Connection;
  friend class Statement;

  /// Defines the `spark_` functions that `statement` calls, if they are not defined yet.
  void define_functions(duck::Connection connection, std::string_view statement);

  Settings settings_;
  std::optional<TimeZone> zone_;
  std::set<std::string> defined_;
  duck::Owned<duck::Database, &duck::Api::close> handle_;
  std::mutex mutex_;
  std::set<duck::Connection> connections_;
  std::optional<Ticker> interrupter_;
};

/// Runs one statement at a time. The database must outlive it.
class Connection {
 public:
  explicit Connection(Database& database);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] duck::Connection handle() const { return handle_.get(); }
  [[nodiscard]] Database& database() const { return database_; }

  void execute(const std::string& statement);

  /// The first value of a query that gives text.
  std::string text_of(const std::string& query);

 private:
  Database& database_;
  duck::Owned<duck::Connection, &duck::Api::disconnect> handle_;
};

/// A statement that is planned once and run any number of times.
class Statement {
 public:
  /// Throws a usage error if `text` is wrong.
  Statement(Connection& connection, const std::string& text);

 private:
  friend class Rows;

  Connection& connection_;
  duck::Owned<duck::Prepared, &duck::Api::destroy_prepare> handle_;
};

/// One run of a statement. A value that cannot be computed is a data error.
class Rows final : public arrow::RecordBatchReader {
 public:
  enum Delivery : std::uint8_t { kAtOnce, kStreamed };

  explicit Rows(Statement& statement, Delivery delivery = kAtOnce);

  /// Instants are labelled UTC, whatever the database's time zone.
  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override;

  /// The next rows as one batch: `enough` or a few more, if there are as many. Null at the end.
  std::shared_ptr<arrow::RecordBatch> next(std::int64_t enough = INT64_MAX);

 private:
  void throw_if_failed();

  Statement& statement_;
  Delivery delivery_;
  const Control* control_;
  duck::OwnedResult result_;
  duck::Owned<duck::ArrowOptions, &duck::Api::destroy_arrow_options> arrow_options_;
  std::shared_ptr<arrow::Schema> schema_;
  bool ended_ = false;
};

}  // namespace cleave::sql

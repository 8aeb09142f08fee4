#include "sql/database.h"

#include <arrow/array/array_binary.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/type.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <deque>
#include <vector>

#include "core/arrow_check.h"
#include "core/strings.h"
#include "sql/native/function.h"
#include "sql/quote.h"
#include "types/types.h"

namespace cleave::sql {
namespace {

using duck::api;

constexpr std::chrono::milliseconds kInterruptPeriod{20};
constexpr std::int64_t kResultBatchRows = 32 << 10;
constexpr std::size_t kMostMessageCharacters = 600;

// DuckDB's message on one line, without its echo of a statement that the user did not write.
std::string tidy_message(std::string_view message) {
  constexpr std::string_view kOwnFunction = "Invalid Input Error: ";
  if (message.starts_with(kOwnFunction)) message.remove_prefix(kOwnFunction.size());
  std::string line;
  for (const std::string_view piece : split(message.substr(0, message.find("\n\nLINE ")), "\n")) {
    if (trim(piece).empty()) continue;
    line += line.empty() ? "" : " ";
    line += trim(piece);
  }
  return visible(line, kMostMessageCharacters);
}

std::string icu_zone(const std::string& name) {
  const std::string zone = name.empty() ? "UTC" : canonical_zone(name);
  return zone.starts_with('+') || zone.starts_with('-') ? "GMT" + zone : zone;
}

std::shared_ptr<arrow::Schema> labelled_utc(const arrow::Schema& schema) {
  const auto in_utc = [](const TypePointer& instant) {
    return arrow::timestamp(static_cast<const arrow::TimestampType&>(*instant).unit(), "UTC");
  };
  return arrow::schema(
      replace_kind(arrow::struct_(schema.fields()), ColumnKind::kInstant, in_utc)->fields());
}

}  // namespace

Database::Database(Settings settings) : settings_(std::move(settings)), handle_((api(), nullptr)) {
  duck::Owned<duck::Config, &duck::Api::destroy_config> config;
  api().create_config(config.address());
  const auto set = [&](const char* name, const std::string& value) {
    if (api().set_config(config.get(), name, value.c_str()) != 0) {
      throw Error(ErrorKind::kIo, fmt::format("DuckDB refuses {} = {}", name, value));
    }
  };
  set("autoinstall_known_extensions", "false");
  set("autoload_known_extensions", "false");
  set("threads", std::to_string(settings_.threads));
  set("temp_directory", settings_.spill_folder);
  if (settings_.spill_folder.empty()) set("enable_external_access", "false");
  if (settings_.memory) set("memory_limit", fmt::format("{}B", *settings_.memory));

  char* fault = nullptr;
  if (api().open_ext(nullptr, handle_.address(), config.get(), &fault) != 0) {
    const std::unique_ptr<char, duck::Deleter> owned(fault, api().free);
    throw Error(ErrorKind::kIo, "cannot start DuckDB: " + tidy_message(fault));
  }
  if (!settings_.is_bare) {
    Connection connection(*this);
    connection.execute("SET GLOBAL TimeZone = " + literal(icu_zone(settings_.timezone)));
    connection.execute("SET GLOBAL Calendar = 'gregorian'");
  }

  if (settings_.control == nullptr) return;
  interrupter_.emplace(kInterruptPeriod, [this] {
    if (!settings_.control->cancelled) return;
    const std::scoped_lock lock(mutex_);
    for (const duck::Connection open : connections_) api().interrupt(open);
  });
}

void Database::define_functions(duck::Connection connection, std::string_view statement) {
  static const RE2 call(R"(\b(spark_\w+)\()", RE2::Latin1);
  const std::scoped_lock lock(mutex_);
  for (std::string name; RE2::FindAndConsume(&statement, call, &name);) {
    if (!zone_) zone_.emplace(settings_.timezone.empty() ? "Z" : settings_.timezone);
    if (!defined_.insert(name).second) continue;
    native::define_function(connection, name, *zone_, !settings_.timezone.empty());
  }
}

Connection::Connection(Database& database) : database_(database) {
  if (api().connect(database.handle_.get(), handle_.address()) != 0) {
    throw Error(ErrorKind::kIo, "cannot connect to DuckDB");
  }
  const std::scoped_lock lock(database_.mutex_);
  database_.connections_.insert(handle());
}

Connection::~Connection() {
  const std::scoped_lock lock(database_.mutex_);
  database_.connections_.erase(handle());
}

void Connection::execute(const std::string& statement) {
  Statement prepared(*this, statement);
  const Rows done(prepared);
}

std::string Connection::text_of(const std::string& query) {
  Statement prepared(*this, query);
  return static_cast<const arrow::StringArray&>(*Rows(prepared).next()->column(0)).GetString(0);
}

Statement::Statement(Connection& connection, const std::string& text) : connection_(connection) {
  connection.database().define_functions(connection.handle(), text);
  if (api().prepare(connection.handle(), text.c_str(), handle_.address()) == 0) return;
  if (const Control* control = connection.database().settings().control) {
    control->throw_if_cancelled();
  }
  // A prepared statement has only the text of its error. A result has the type too, so the
  // statement is planned once more, without running it.
  duck::OwnedResult explained;
  api().query(connection.handle(), ("EXPLAIN " + text).c_str(), explained.address());
  const duck::ErrorType type = api().result_error_type(explained.address());
  throw DuckDbError(type == duck::ErrorType::kIo ? ErrorKind::kIo : ErrorKind::kUsage,
                    tidy_message(api().prepare_error(handle_.get())), type);
}

Rows::Rows(Statement& statement, Delivery delivery)
    : statement_(statement),
      delivery_(delivery),
      control_(statement.connection_.database().settings().control) {
  const auto execute =
      delivery == kStreamed ? api().execute_prepared_streaming : api().execute_prepared;
  execute(statement.handle_.get(), result_.address());
  throw_if_failed();

  std::deque<duck::OwnedType> owned;
  std::vector<duck::Type> types;
  std::vector<const char*> names;
  for (duck::Index column = 0; column < api().column_count(result_.address()); ++column) {
    types.push_back(owned.emplace_back(api().column_logical_type(result_.address(), column)).get());
    names.push_back(api().column_name(result_.address(), column));
  }
  api().connection_get_arrow_options(statement.connection_.handle(), arrow_options_.address());
  ArrowSchema exported{};
  duck::check(api().to_arrow_schema(arrow_options_.get(), types.data(), names.data(), types.size(),
                                    &exported));
  schema_ = labelled_utc(*unwrap(arrow::ImportSchema(&exported)));
}

void Rows::throw_if_failed() {
  const char* message = api().result_error(result_.address());
  if (message == nullptr) return;
  if (control_ != nullptr) control_->throw_if_cancelled();
  const duck::ErrorType type = api().result_error_type(result_.address());
  // When one thread of a streamed query fails, another may report only that it was interrupted.
  // Running the query again without streaming throws the real error.
  if (delivery_ == kStreamed && type == duck::ErrorType::kInterrupt) const Rows again(statement_);
  if (type == duck::ErrorType::kOutOfMemory) {
    throw Error(ErrorKind::kIo, "the query needs more memory than it may use; raise --memory");
  }
  throw DuckDbError(ErrorKind::kData, tidy_message(message), type);
}

arrow::Status Rows::ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) {
  *batch = next(kResultBatchRows);
  return arrow::Status::OK();
}

std::shared_ptr<arrow::RecordBatch> Rows::next(std::int64_t enough) {
  arrow::RecordBatchVector pieces;
  for (std::int64_t count = 0; !ended_ && count < enough;) {
    const duck::OwnedChunk chunk(api().fetch_chunk(result_.get()));
    ended_ = chunk.get() == nullptr;
    if (ended_) break;
    ArrowArray exported{};
    duck::check(api().data_chunk_to_arrow(arrow_options_.get(), chunk.get(), &exported));
    pieces.push_back(unwrap(arrow::ImportRecordBatch(&exported, schema_)));
    count += pieces.back()->num_rows();
  }
  throw_if_failed();
  if (pieces.empty()) return nullptr;
  return pieces.size() == 1 ? pieces[0] : unwrap(arrow::ConcatenateRecordBatches(pieces));
}

}  // namespace cleave::sql

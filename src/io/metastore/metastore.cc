#include "io/metastore/metastore.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "core/strings.h"
#include "io/metastore/session.h"
#include "io/metastore/structs.h"
#include "io/url.h"

namespace cleave::metastore {
namespace {

constexpr std::size_t kPartitionsInFetch = 300;  // As in Hive's own client.
constexpr std::int16_t kNoException = -1;

/// The exception with the id `expected` gives an absent value, and any other one an error.
Value returned_value(const Session& session, const char* method, const Value& reply,
                     std::int16_t expected) {
  for (const Value& field : reply.items()) {
    if (field.id() == 0 || field.id() == expected) continue;
    const std::string& message = field[1].text();  // A Java stack trace may follow its first line.
    throw Error(ErrorKind::kIo,
                fmt::format("the Metastore at {} refused {}: {}", session.url(), method,
                            visible(message.substr(0, message.find("\n\tat ")), 1000)));
  }
  return reply[0];
}

Value checked_call(Session& session, const char* method, const Value& arguments,
                   std::int16_t expected = kNoException) {
  return returned_value(session, method, session.call(method, arguments), expected);
}

// Most calls and requests start with these two fields.
Value naming(const Table& table, std::initializer_list<Value::Field> others = {}) {
  Value all =
      Value::of_struct({{1, Value::of_text(table.database)}, {2, Value::of_text(table.name)}});
  for (const auto& [id, field] : others) all.set(id, field);
  return all;
}

Value only_argument(Value argument) {
  Value all;
  all.set(1, std::move(argument));
  return all;
}

// Without this, the server would list the files and put its own statistics in place of ours.
Value keeping_statistics(Parameters context = {}) {
  context["DO_NOT_UPDATE_STATS"] = "true";
  return only_argument(Value::of_map(context));
}

std::vector<std::string> names_of(std::span<const Partition> partitions) {
  std::vector<std::string> names;
  for (const Partition& partition : partitions) names.push_back(partition.name);
  return names;
}

// Passes each partition that still exists, with its place among `names`.
void fetch_partitions(Session& session, const Table& table, std::span<const std::string> names,
                      const std::function<void(std::size_t, const Value&)>& take) {
  for (std::size_t first = 0; first < names.size(); first += kPartitionsInFetch) {
    const auto batch = names.subspan(first, std::min(kPartitionsInFetch, names.size() - first));
    std::map<std::vector<std::string>, std::size_t> places;
    for (std::size_t at = 0; at < batch.size(); ++at)
      places[values_in_name(batch[at])] = first + at;
    const Value found =
        checked_call(session, "get_partitions_by_names",
                     naming(table, {{3, Value::of_texts({batch.begin(), batch.end()})}}));
    for (const Value& stored : found.items()) {
      const auto place = places.find(partition_from(stored).values);
      if (place != places.end()) take(place->second, stored);
    }
  }
}

}  // namespace

std::vector<std::string> values_in_name(std::string_view name) {
  std::vector<std::string> values;
  for (const std::string_view part : split(name, "/"))
    values.push_back(percent_decoded(part.substr(part.find('=') + 1)));
  return values;
}

std::string Table::parameter(const std::string& key) const {
  const auto found = parameters.find(key);
  return found == parameters.end() ? "" : found->second;
}

Metastore::Metastore(const std::string& address, const Control* control)
    : session_(std::make_unique<Session>(resolve_address(address), control)) {}

Metastore::~Metastore() = default;

std::optional<Table> Metastore::find_table(const std::string& database, const std::string& name) {
  constexpr std::int16_t kNoSuchObject = 2;
  // Unless a client claims to know insert-only tables, the server does not even describe them.
  constexpr int kInsertOnlyTables = 2;
  const Value capabilities = only_argument(
      Value::of_list(TType::T_I32, {Value::of_number(TType::T_I32, kInsertOnlyTables)}));
  const Value request = naming({.database = database, .name = name}, {{3, capabilities}});
  const Value found =
      checked_call(*session_, "get_table_req", only_argument(request), kNoSuchObject);
  return found.is_present() ? std::optional(table_from(found[1])) : std::nullopt;
}

std::vector<Partition> Metastore::partitions(const Table& table) {
  const Value no_limit = Value::of_number(TType::T_I16, -1);
  const std::vector<std::string> names =
      checked_call(*session_, "get_partition_names", naming(table, {{3, no_limit}})).texts();
  std::vector<Partition> all;
  fetch_partitions(*session_, table, names, [&](std::size_t at, const Value& stored) {
    all.emplace_back(partition_from(stored)).name = names[at];
  });
  return all;
}

void Metastore::create_database(const std::string& name) {
  constexpr std::int16_t kNoSuchObject = 1;
  constexpr std::int16_t kAlreadyExists = 1;
  constexpr int kUser = 1;
  // A user who may not create databases would be refused even if this one exists.
  const Value named = only_argument(Value::of_text(name));
  if (checked_call(*session_, "get_database", named, kNoSuchObject).is_present()) return;
  const Value database = Value::of_struct({{1, Value::of_text(name)},
                                           {4, Value::of_map({})},
                                           {6, Value::of_text(session_->user())},
                                           {7, Value::of_number(TType::T_I32, kUser)}});
  checked_call(*session_, "create_database", only_argument(database), kAlreadyExists);
}

void Metastore::create_table(const Table& table) {
  constexpr std::int16_t kAlreadyExists = 1;
  constexpr std::int16_t kOwner = 3;
  Value made = table_struct(table);
  made.set(kOwner, Value::of_text(session_->user()));
  checked_call(*session_, "create_table", only_argument(std::move(made)), kAlreadyExists);
}

// The server compares types by their position, so by default it refuses even a new column between
// two others. Newer servers let a connection switch that check off for itself.
bool Metastore::alter_table(const Table& table, bool cascades) {
  constexpr const char* kMethod = "alter_table_with_environment_context";
  const Value context = keeping_statistics({{"CASCADE", cascades ? "true" : "false"}});
  const Value arguments = naming(table, {{3, table_struct(table)}, {4, context}});
  const Value reply = session_->call(kMethod, arguments);
  if (reply[1][1].text().find("types incompatible") == std::string::npos) {
    returned_value(*session_, kMethod, reply, kNoException);
    return true;
  }
  const Value setting = Value::of_struct(
      {{1, Value::of_text("hive.metastore.disallow.incompatible.col.type.changes")},
       {2, Value::of_text("false")}});
  if (!session_->call("setMetaConf", setting).items().empty()) return false;
  checked_call(*session_, kMethod, arguments);
  return true;
}

void Metastore::drop_table(const Table& table) {
  constexpr std::int16_t kNoSuchObject = 1;
  const Value deletes_data = Value::of_flag(false);
  checked_call(*session_, "drop_table", naming(table, {{3, deletes_data}}), kNoSuchObject);
}

void Metastore::add_partitions(const Table& table, std::span<const Partition> added) {
  if (added.empty()) return;
  const Value parent = table_struct(table);
  const Value skips_existing = Value::of_flag(true);
  const Value needs_result = Value::of_flag(false);
  Value request = naming(table, {{4, skips_existing}, {5, needs_result}});
  std::vector<Value> structs;
  for (const Partition& partition : added)
    structs.push_back(new_partition_struct(parent, partition).encoded());
  request.set(3, Value::of_list(TType::T_STRUCT, std::move(structs)));
  checked_call(*session_, "add_partitions_req", only_argument(std::move(request)));
}

void Metastore::alter_partitions(const Table& table, std::span<const Partition> altered) {
  if (altered.empty()) return;
  std::vector<Value> structs;
  fetch_partitions(*session_, table, names_of(altered), [&](std::size_t at, const Value& stored) {
    structs.push_back(partition_struct(stored, altered[at], table.columns).encoded());
  });
  if (structs.size() < altered.size()) {
    throw Error(ErrorKind::kIo, fmt::format("somebody dropped a partition of {}.{} meanwhile",
                                            visible(table.database), visible(table.name)));
  }
  Value arguments = naming(table, {{4, keeping_statistics()}});
  arguments.set(3, Value::of_list(TType::T_STRUCT, std::move(structs)));
  checked_call(*session_, "alter_partitions_with_environment_context", arguments);
}

void Metastore::drop_partitions(const Table& table, std::span<const Partition> dropped) {
  if (dropped.empty()) return;
  const Value deletes_data = Value::of_flag(false);
  const Value skips_missing = Value::of_flag(true);
  const Value needs_result = Value::of_flag(false);
  const Value request = naming(table, {{3, only_argument(Value::of_texts(names_of(dropped)))},
                                       {4, deletes_data},
                                       {5, skips_missing},
                                       {8, needs_result}});
  checked_call(*session_, "drop_partitions_req", only_argument(request));
}

}  // namespace cleave::metastore

// A client of Hive's Metastore. It uses only calls that Hive 2.3, 3.1 and 4.0 share.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/control.h"

namespace cleave::metastore {

class Session;
class Value;

using Parameters = std::map<std::string, std::string>;

inline constexpr const char* kExternalTable = "EXTERNAL_TABLE";

struct Column {
  std::string name;  ///< The Metastore keeps it in lower case.
  std::string type;  ///< As Hive spells it: `bigint`, `decimal(12,2)`, `struct<a:int>`.

  bool operator==(const Column&) const = default;
};

/// The classes that read and write a table's files.
struct FileFormat {
  std::string input;
  std::string output;
  std::string serde;

  bool operator==(const FileFormat&) const = default;
};

struct Table {
  std::string database;
  std::string name;
  std::string type = kExternalTable;  ///< Or MANAGED_TABLE, VIRTUAL_VIEW or MATERIALIZED_VIEW.
  Parameters parameters;
  std::vector<Column> columns;  ///< Without the partition keys.
  std::vector<Column> partition_keys;
  std::string location;  ///< A Hadoop path, such as `file:/a b`. It has no URL escapes.
  FileFormat format;
  Parameters serde_parameters;

  // These are only read.
  std::vector<std::string> bucket_columns;
  std::vector<std::string> skewed_columns;
  bool has_skew_folders = false;  ///< It is `STORED AS DIRECTORIES`.

  /// All that the server sent. `alter_table` sends back whatever is not a member above.
  std::shared_ptr<const Value> stored;

  /// Empty if the table has no such parameter.
  [[nodiscard]] std::string parameter(const std::string& key) const;
};

struct Partition {
  std::vector<std::string> values;  ///< Not escaped. Null is `kNullPartition`.
  std::string location;
  FileFormat format;
  Parameters parameters;
  std::string name;  ///< `a=1/b=2`, as the server escapes it. Only `partitions` sets it.
};

/// The values in a partition's name, or in that of its folder.
std::vector<std::string> values_in_name(std::string_view name);

/// One connection, for one thread. Each change is one call, which the server applies whole or not
/// at all, and none deletes data. Methods throw I/O errors.
class Metastore {
 public:
  /// `address` is as in address.h. Connects to the first of its servers that answers.
  explicit Metastore(const std::string& address, const Control* control = nullptr);
  ~Metastore();
  Metastore(const Metastore&) = delete;
  Metastore& operator=(const Metastore&) = delete;

  [[nodiscard]] std::optional<Table> find_table(const std::string& database,
                                                const std::string& name);

  /// All of them, fetched a few hundred at a time.
  [[nodiscard]] std::vector<Partition> partitions(const Table& table);

  /// These two do nothing if the name is taken.
  void create_database(const std::string& name);
  void create_table(const Table& table);

  /// `table` must come from `find_table`. With `cascades`, its partitions get its columns too. A
  /// column keeps its comment. Returns false if the server forbids the change of a column's type.
  bool alter_table(const Table& table, bool cascades);

  void drop_table(const Table& table);

  /// They take all but their location and parameters from `table`. Any that exists is skipped.
  void add_partitions(const Table& table, std::span<const Partition> added);

  /// These two take what `partitions` gave. This one stores their location, format and parameters,
  /// and gives them the columns of `table`.
  void alter_partitions(const Table& table, std::span<const Partition> altered);
  void drop_partitions(const Table& table, std::span<const Partition> dropped);

 private:
  std::unique_ptr<Session> session_;
};

}  // namespace cleave::metastore

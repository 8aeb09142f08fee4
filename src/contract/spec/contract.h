#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "contract/spec/privacy.h"
#include "core/control.h"
#include "core/options.h"
#include "core/secrets.h"
#include "core/setting.h"
#include "read/reader.h"
#include "report/monitoring.h"
#include "sql/evaluator.h"
#include "table/table.h"

namespace cleave {

enum class ExtraColumns : std::uint8_t { kRefuse, kKeep, kDrop };

enum class OnChanged : std::uint8_t { kRefuse, kAppend, kReplace };
enum class OnOverlap : std::uint8_t { kRefuse, kSkip, kLoad };

/// The keys that say how to treat the files of an inbox.
struct InboxPolicy {
  OnChanged on_changed = OnChanged::kRefuse;
  std::optional<OnOverlap> on_overlap;
  bool derives_from_name = false;  ///< If so, equal files give different rows.
  bool holds_bad_files = false;
  std::string marker;
  std::chrono::duration<double> quiet_for{5};

  [[nodiscard]] OnOverlap overlap_for(bool is_log) const {
    if (on_overlap) return *on_overlap;
    if (is_log) return OnOverlap::kSkip;
    return derives_from_name ? OnOverlap::kLoad : OnOverlap::kRefuse;
  }
};

/// One of `quality_rules`.
struct Rule {
  enum class Kind : std::uint8_t { kRows, kUnique, kRowCount, kChange };

  std::string name;
  Kind kind = Kind::kRows;
  Severity severity = Severity::kError;
  double threshold = 1;
  std::string wording;    ///< The rule as the run's record shows it, without secrets.
  Setting terms;          ///< The value of the key that names its kind, such as `range`.
  std::size_t check = 0;  ///< For `kRows`: its place in `Program::checks`.
};

/// Which rows a key is compared with.
enum class KeyScope : std::uint8_t { kRun, kTable };

/// The key of `deduplicate`, or of a `unique` rule.
struct KeySet {
  Setting columns;
  std::optional<KeyScope> scope;
  std::optional<std::size_t> rule;  ///< Its place in `Contract::rules`.
};

class Trailer;
struct LookupTable;

/// One of `lookup`.
struct Lookup {
  Setting setting;
  std::string location;  ///< May hold a password.
  Options reading;
  std::vector<std::string> our_key;
  std::vector<std::string> their_key;
  std::vector<std::string> their_taken;
  std::vector<std::string> our_taken;
  std::shared_ptr<const LookupTable> table;  ///< Set by a run that has records to read.
};

struct Contract {
  Setting settings;  ///< Checked, and with variables filled in.
  Secrets secrets;
  std::string hash;
  std::filesystem::path folder;  ///< The folder of its file; empty for a URL.
  std::string source_id;

  std::vector<std::string> sources;
  InboxPolicy inbox;
  Options reading;  ///< With the limits on memory and threads.
  std::vector<ColumnRules> columns;
  ExtraColumns extra_columns = ExtraColumns::kRefuse;
  std::shared_ptr<const Trailer> trailer;  ///< Null without that key.

  std::vector<Lookup> lookups;
  sql::Program program;
  std::vector<Rule> rules;
  std::vector<KeySet> key_sets;            ///< That of `deduplicate` is the first.
  std::optional<std::size_t> delete_when;  ///< Its place in `Program::checks`.
  std::vector<Setting> column_uses;        ///< Every column name given outside SQL, to be checked.
  Privacy privacy;

  std::string table_path;
  std::string metastore;  ///< Its address, as io/metastore/address.h takes it, or empty.
  LoadPlan plan;
  std::vector<TableColumn> table_columns;  ///< Set by a run that adds to a table's rows.
  Spellings table_spellings;               ///< Likewise.
  std::vector<FixedColumn> fixed_columns;  ///< Set by a run into an existing Hive table.
  std::vector<std::string> purged_inputs;  ///< Set by a run: sorted locations that a purge touched.
  std::string erased_rows;                 ///< Set by a run, for `ErasedRows`.
  std::optional<std::chrono::duration<double>> time_limit;
  Monitoring monitoring;

  [[nodiscard]] bool was_purged(std::string_view location) const {
    return std::ranges::binary_search(purged_inputs, location);
  }

  /// A path that the contract gives, taken relative to `folder`.
  [[nodiscard]] std::string resolve(const std::string& path, bool is_glob = false) const;

  /// `sources`. Throws a usage error if there are none.
  [[nodiscard]] const std::vector<std::string>& required_sources() const;

  /// `options` with the threads and the memory that the reader, or the writer, may use.
  [[nodiscard]] Options with_limits(Options options) const;

  /// Whether `drop` leaves this column out of the table.
  [[nodiscard]] bool drops(std::string_view column) const;

  /// Whether `lookup` or `derive` makes a column of this name, so that the feed need not have it.
  [[nodiscard]] bool computes(std::string_view column) const;

  [[nodiscard]] bool names_catalog_table() const {
    return settings["target"]["database"] && settings["target"]["table"];
  }
};

/// Where a contract and the changes to it come from.
struct ContractSource {
  std::string location;                ///< A file or a URL.
  std::vector<std::string> overrides;  ///< Files or URLs of YAML, laid over it in order.
  std::vector<std::string> settings;   ///< `key.key=value`, laid over those.
  std::vector<std::string> headers;    ///< `Name: value`, for fetching the URLs.
};

/// Throws a usage error with the line of the first mistake. Mistakes in SQL and in the names of
/// columns are found when a run starts, before it reads.
Contract load_contract(const ContractSource& source, const Control* control = nullptr);

/// The columns that the reader will give, as far as the contract declares them.
std::shared_ptr<arrow::Schema> declared_schema(const Contract& contract);

/// The contract's plan, with the writer's share of the limits.
LoadPlan storing_plan(const Contract& contract);

/// Fills in a contract from its checked `settings`. The functions below are among its steps,
/// and each needs those before it.
void interpret_settings(Contract& contract);
void add_columns(Contract& contract);
void add_trailer(Contract& contract);
void add_rules(Contract& contract);
void add_target(Contract& contract);
void add_key_sets(Contract& contract);
void add_lookups(Contract& contract);
void add_drop(Contract& contract);
void add_privacy(Contract& contract);

/// The reading options that a `format` key sets.
Options format_options(const Setting& format);

/// Applies a column's `cleaning_rules` in order. Throws a usage error if one is wrong.
std::shared_ptr<const Cleaner> make_cleaner(const Setting& rules);

/// The rules in words, for a report: "trim, replace '\s+' with ' '".
std::string describe_cleaning(const Setting& rules);

}  // namespace cleave
